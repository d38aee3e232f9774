"""Confidence intervals and rules that compare models."""
