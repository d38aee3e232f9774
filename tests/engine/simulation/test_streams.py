"""The cache of random blocks."""

from engine.distributions.populations import Gaussian
from engine.estimators.sample_statistics import Samples


def test_consecutive_slices_draw_their_block_once(monkeypatch):
    shapes = []
    draw = Gaussian.draw

    def record_draw(population, rng, shape):
        shapes.append(shape)
        return draw(population, rng, shape)

    monkeypatch.setattr(Gaussian, "draw", record_draw)
    for start in range(3):
        Samples.draw(Gaussian(mean=0.125), seed=987, m=7, start=start, count=1)
    assert len(shapes) == 1
