"""Input fields that are generated from parameter declarations."""
