import numpy as np
import pytest
from scipy import stats

from engine.distributions import ziggurat
from engine.simulation.streams import Stream, create_generator


def test_layers_have_equal_areas_and_end_at_mode():
    areas = ziggurat.WIDTHS[:-1] * np.diff(ziggurat.FLOORS)
    assert areas == pytest.approx(areas[0], rel=1e-11)
    assert ziggurat.FLOORS[-2] < 1 <= ziggurat.FLOORS[-1] < 1 + 1e-9
    assert ziggurat.WIDTHS[-1] == 0


def test_draws_are_normal_in_every_layer_and_both_tails():
    widths = ziggurat.WIDTHS[-2:0:-1]
    positive_edges = np.concatenate([widths[:-40:32], np.linspace(widths[-40], 4.8, 60)])
    edges = np.concatenate([[-np.inf], -positive_edges[::-1], [0], positive_edges, [np.inf]])
    blocks = (ziggurat.draw_normal(create_generator(1, Stream.DATA, index), (2**18,)) for index in range(200))
    counts = sum(np.histogram(block, edges)[0] for block in blocks)
    expected = counts.sum() * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(counts, expected).pvalue > 1e-4
    is_tail = np.abs(edges[:-1] + edges[1:]) / 2 > 3.5
    assert abs(counts[is_tail].sum() - expected[is_tail].sum()) < 4 * np.sqrt(expected[is_tail].sum())
