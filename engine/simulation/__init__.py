"""The generic machinery of a run: scenarios, experiments, random streams, totals and result tables."""
