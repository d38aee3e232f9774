"""One view for each experiment, named as in engine/experiments."""
