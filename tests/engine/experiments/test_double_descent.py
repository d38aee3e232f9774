import numpy as np
import pytest

from engine.experiments import create_experiment
from tests.engine.support import build_scenario, find_mismatched_rows, run_scenario

KEYS = {"sample_size": 12, "total_features": 40}


def test_fits_match_pseudoinverse_solutions():
    scenario = build_scenario("double-descent", **KEYS, capacities=[0, 1, 11, 12, 13, 40])
    batch = create_experiment(scenario).simulate_batch(0, 3)
    true_weights = np.full(40, 40**-0.5)
    for index, d in enumerate(map(int, scenario.capacities)):
        for x, y, errors, train_errors in zip(batch.x, batch.y, batch.weight_errors, batch.train_errors, strict=True):
            weights = np.linalg.pinv(x[:, :d]) @ y
            assert errors[index] + true_weights == pytest.approx(np.pad(weights, (0, 40 - d)), abs=1e-9)
            assert train_errors[index] == pytest.approx(np.mean((y - x[:, :d] @ weights) ** 2))


@pytest.mark.parametrize("coefficients", ["equal", "decaying"])
@pytest.mark.parametrize("noise_sd", [0, 0.5])
def test_simulation_matches_theory_and_has_no_mc_error_at_peak(coefficients, noise_sd):
    table = run_scenario("double-descent", **KEYS, coefficients=coefficients, noise_sd=noise_sd, repetitions=2000)
    errors = table.get_series("min-norm", "test_error")
    assert not find_mismatched_rows(table)
    assert (np.isinf(errors.exact) == (np.abs(errors.at - 12) <= 1)).all()
    assert np.isnan(errors.mc_error[np.abs(errors.at - 12) <= 3]).all()
    assert np.isfinite(errors.mc_error[errors.at > 24]).all()
