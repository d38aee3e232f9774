"""Detection of equally spaced values, such as counts or rounded measurements."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Array


class Lattice(NamedTuple):
    step: float
    """The greatest common divisor of the gaps between the values, or 0 if they have none."""
    gap_count: int
    """The number of gaps that exceed rounding error."""


def find_lattice(sorted_values: Array) -> Lattice:
    """Return the coarsest lattice that contains `sorted_values`, by Euclid's algorithm with a tolerance."""
    rounding = 1e-9 * (sorted_values[-1] - sorted_values[0]) + 1e-15 * abs(sorted_values[0])
    gaps = np.diff(sorted_values)
    gaps = gaps[gaps > rounding]
    step = gaps.min() if len(gaps) else 0.0
    while step > 1000 * rounding:
        remainders = np.abs(gaps - step * np.round(gaps / step))
        if remainders.max() < 1e-4 * step:
            return Lattice(float(step), len(gaps))
        step = remainders[remainders >= 1e-4 * step].min()
    return Lattice(0.0, len(gaps))
