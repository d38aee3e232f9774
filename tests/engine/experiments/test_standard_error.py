"""The estimators of the standard error against their exact biases."""

import math

import pytest

from tests.engine.support import find_mismatched_rows, run_scenario


def test_standard_error_estimators_match_exact_negative_biases():
    names = ["se-m", "se-m-minus-1", "se-bootstrap"]
    table = run_scenario(
        "standard-error", population={"name": "gaussian", "sd": 2}, estimators=names, repetitions=10_000
    )
    truth = 2 / math.sqrt(5)
    plug_in = table.get("se-m", "bias")
    bootstrap = table.get("se-bootstrap", "bias")
    assert not find_mismatched_rows(table)
    assert table.get("mean", "standard_error").exact == pytest.approx(truth)
    assert table.get("se-m-minus-1", "bias").exact == pytest.approx((0.75 * math.sqrt(math.pi / 2) - 1) * truth)
    # With many resamples, the bootstrap estimate converges to the estimate with divisor m.
    assert abs(bootstrap.simulated - plug_in.exact) < 5 * bootstrap.mc_error
