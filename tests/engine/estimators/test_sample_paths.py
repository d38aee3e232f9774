import numpy as np
import pytest

from engine.distributions.populations import POPULATIONS
from engine.estimators import ESTIMATORS
from engine.estimators.sample_paths import SamplePathEvaluator
from engine.estimators.sample_statistics import Samples
from engine.simulation.runner import ignore_float_errors

SIZES = (2, 3, 7, 20, 90)


@pytest.mark.parametrize("population", [{"name": "lognormal", "mu": 0.3}, "poisson"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_path_results_match_separately_evaluated_prefixes(name, population):
    estimator = ESTIMATORS.build_item(name)
    paths = Samples.draw(POPULATIONS.build_item(population), 1, 90, 0, 40)
    estimate = ignore_float_errors(estimator.estimate)
    expected = np.column_stack(
        [estimate(Samples(paths.standard_values[:, :m], paths.location_scale)) for m in range(1, 91)]
    )
    truth, tolerance = np.median(expected[:, -1]), 1.2345 * expected[:, 40].std()
    evaluator = SamplePathEvaluator(SIZES, 90, truth, tolerance)
    missed = ~(np.abs(expected - truth) <= tolerance)
    results = ignore_float_errors(evaluator.evaluate)(estimator, *evaluator.build_prefixes(paths))
    for size_index, m in enumerate(SIZES):
        assert results.estimates[:, size_index] == pytest.approx(expected[:, m - 1])
        assert (results.miss[:, size_index] == missed[:, m - 1]).all()
        if estimator.is_incremental:
            assert (results.miss_window[:, size_index] == missed[:, m - 1 : 10 * m].any(axis=1)).all()
            assert (results.miss_later[:, size_index] == missed[:, m - 1 :].any(axis=1)).all()


def test_outline_preserves_path_maximum():
    estimator = ESTIMATORS.build_item("spiked-mean")
    evaluator = SamplePathEvaluator((5000,), 5000, 0, 1)
    prefixes = evaluator.build_prefixes(Samples.draw(POPULATIONS.build_item("gaussian"), 1, 5000, 0, 10))
    outline = evaluator.compute_outline(estimator, *prefixes)
    assert len(outline.m) <= 300
    assert (outline.estimates.max(axis=1) == estimator.estimate(prefixes[0]).max(axis=1)).all()
