"""Foundations with no statistics: arrays, errors, files, number formatting and validated parameters."""
