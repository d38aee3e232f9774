"""The application model and its storage. It contains no widgets."""
