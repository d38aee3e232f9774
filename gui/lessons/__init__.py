"""The lesson dock, and lesson handouts as PDFs."""
