"""Scenario files and exported results."""
