"""Plot primitives. Views pass data coordinates; only this package computes pixels."""
