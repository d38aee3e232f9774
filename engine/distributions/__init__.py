"""Populations, exact distributions and histograms."""
