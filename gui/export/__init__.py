"""Rendering of figures and documents to PNG, SVG and PDF."""
