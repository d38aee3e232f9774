"""Standard normal values by Marsaglia and Tsang's ziggurat, which is exact.

Drawing them is most of a run's cost. numpy uses the same method one value at a time, at twice the cost of whole arrays.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy import special

from engine.core.arrays import Array

LAYERS = 4096
TAIL_START = 4.3859450348713
"""The value for which the top layer ends at the mode of the density."""
TAIL_PROBABILITY = float(special.ndtr(-TAIL_START))


def _build_layers() -> tuple[Array, Array]:
    """Return the half-widths and floors of equal-area rectangles that cover exp(−x²/2). Layer 0 includes the tail."""
    floor = math.exp(-(TAIL_START**2) / 2)
    area = TAIL_START * floor + TAIL_PROBABILITY * math.sqrt(2 * math.pi)
    widths, floors = [area / floor, TAIL_START], [0.0, floor]
    for _ in range(LAYERS - 1):
        floors.append(floors[-1] + area / widths[-1])
        widths.append(math.sqrt(max(0, -2 * math.log(floors[-1]))))
    return np.array(widths), np.array(floors)


WIDTHS, FLOORS = _build_layers()
_STEPS = WIDTHS * 2.0**-63


def draw_normal(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Return standard normal values in an array of `shape`."""
    # The low bits select a layer, and the remaining bits a position in it.
    bits = rng.bit_generator.random_raw(math.prod(shape)).view(np.int64)
    layer = bits & (LAYERS - 1)
    x = _STEPS.take(layer, mode="wrap")
    x *= bits
    # A position within the width of the next layer is accepted. Only the other 0.1% need the rejection test.
    edge_indices = np.flatnonzero(np.abs(x, out=bits.view(float)) >= WIDTHS[1:].take(layer, mode="wrap"))
    candidates = x[edge_indices]
    layer = layer[edge_indices]
    height_fraction = 1 - rng.random(len(edge_indices))
    is_accepted = FLOORS[layer] + height_fraction * (FLOORS[layer + 1] - FLOORS[layer]) < np.exp(-(candidates**2) / 2)
    tail = np.copysign(special.ndtri(height_fraction * TAIL_PROBABILITY), candidates)
    x[edge_indices] = np.where(
        layer == 0, tail, np.where(is_accepted, candidates, rng.standard_normal(len(edge_indices)))
    )
    result: Array = x.reshape(shape)
    return result
