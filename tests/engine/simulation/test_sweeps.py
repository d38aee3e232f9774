"""Sweeps of one parameter, and their cache."""

import gc
import weakref

import numpy as np
import pytest

from engine.experiments import create_experiment
from engine.simulation.sweeps import sweep_parameter
from tests.engine.support import build_scenario, compute_exact_table


def test_sweep_skips_invalid_values():
    *_, table = sweep_parameter(
        create_experiment, build_scenario("estimators", target="variance"), "sample_size", [1, 2, 8]
    )
    series = table.get_series("variance-m", "bias")
    assert series.at.tolist() == [2, 8]
    assert series.exact == pytest.approx([-1 / 2, -1 / 8])
    assert (
        series.exact[1]
        == compute_exact_table("estimators", target="variance", sample_size=8).get("variance-m", "bias").exact
    )


def test_sweep_cache_distinguishes_columns_that_differ_in_one_value():
    for outlier in (10.0, 1000.0):
        values = np.arange(5000.0) % 7
        values[2500] = outlier
        scenario = build_scenario("estimators", population={"name": "data", "values": values}, estimators=["mean"])
        *_, table = sweep_parameter(create_experiment, scenario, "sample_size", [2])
        assert table.get("mean", "variance", 2).exact == pytest.approx(values.var() / 2)


@pytest.mark.parametrize("repetitions", [0, 50])
@pytest.mark.parametrize("experiment", ["estimators", "standard-error", "intervals"])
def test_sweep_does_not_retain_discarded_data_column(experiment, repetitions):
    values = np.random.default_rng(repetitions).random(200)
    scenario = build_scenario(experiment, population={"name": "data", "values": values})
    array_reference = weakref.ref(scenario.population.values.array)
    *_, table = sweep_parameter(create_experiment, scenario, "sample_size", [2, 3], repetitions)
    assert {row.at for row in table} == {2, 3}
    assert array_reference() is not None
    del scenario, values
    gc.collect()
    assert array_reference() is None
