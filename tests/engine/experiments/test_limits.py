"""Sizes past a limit are refused before any work, and the largest allowed fit in 2 GB."""

import os
import subprocess
import sys

import numpy as np
import pytest

from engine.core import files
from engine.core.errors import InputError
from engine.core.fields import NumberField
from engine.io.export import iter_repetition_csv
from tests.engine.support import PARAMETER_TYPES, PROJECT_DIRECTORY, build_scenario

NUMBER_RANGES = [
    (name, key, descriptor.valid_range)
    for name, parameters_type in PARAMETER_TYPES.items()
    for key in parameters_type.model_fields
    if isinstance(descriptor := parameters_type.get_descriptor(key), NumberField)
]
MILLION_VALUES = np.arange(10.0**6)


def test_number_just_outside_its_range_is_rejected():
    assert len(NUMBER_RANGES) > 50
    for experiment, key, (low, high) in NUMBER_RANGES:
        for value in (low - 1, high + 1 if high < 1e19 else 1.001 * high):
            with pytest.raises(InputError, match="must be a") as raised:
                build_scenario(experiment).replace_fields(**{key: value})
            assert raised.value.key == key


@pytest.mark.parametrize(
    ("experiment", "keys", "key", "maximum", "too_large"),
    [
        ("intervals", {"sample_size": 100_000, "methods": ["bootstrap-t"]}, "resamples", 10_000, 10_001),
        ("standard-error", {"sample_size": 100_000, "estimators": ["se-bootstrap"]}, "resamples", 10_000, 10_001),
        ("sample", {"values": MILLION_VALUES}, "resamples", 1000, 1001),
        ("sample", {}, "values", MILLION_VALUES, np.arange(10.0**6 + 1)),
        ("fit", {"x": MILLION_VALUES, "y": MILLION_VALUES}, "folds", 20, 21),
        ("tradeoff", {"sample_size": 100}, "capacities", [30], [31]),
        ("tradeoff", {"model": "ridge"}, "capacities", list(range(1, 41)), list(range(1, 42))),
        ("consistency", {}, "sample_sizes", list(range(1, 101)), list(range(1, 102))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_size_just_above_its_cost_limit_is_rejected(experiment, keys, key, maximum, too_large):
    build_scenario(experiment, **keys, **{key: maximum})
    with pytest.raises(InputError) as raised:
        build_scenario(experiment, **keys, **{key: too_large})
    assert raised.value.key == key


def test_oversized_export_and_scenario_file_are_rejected(tmp_path):
    with pytest.raises(InputError, match="Export 500,000,000 repetitions at most"):
        next(iter_repetition_csv(build_scenario("estimators"), 500_000_001))
    with (tmp_path / "huge.toml").open("wb") as file:
        file.truncate(files.MAX_TOML_BYTES + 1)
    with pytest.raises(InputError, match="limit of 40 MB"):
        files.read_toml(tmp_path / "huge.toml")


MEMORY_LIMITED_PROGRAM = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import numpy as np
from engine.experiments import create_experiment
from engine.io.scenario_files import from_dict
from engine.simulation.runner import Run
x = np.random.default_rng(1).random(10**6)
six = ["mean", "median", "trimmed-mean", "variance-m", "spiked-mean", "forgetful-max"]
scenario = from_dict(dict(experiment={}))
run = Run(create_experiment(scenario), thread_count=2)
list(run.advance(min(scenario.total_repetitions, 2 * run.experiment.batch_size)))
run.build_plot_data()
print(len(run.compute_rows()))
"""
MAX_SIZE_ARGUMENTS = {
    "estimators": 'population={"name": "data", "values": x}, sample_size=10**5, estimators=six',
    "consistency": "max_sample_size=10**5, estimators=six",
    "intervals": 'sample_size=2, resamples=10**5, methods=["bootstrap-bca", "bootstrap-t"]',
    "standard-error": 'sample_size=2, resamples=10**5, estimators=["se-bootstrap"]',
    "tradeoff": 'sample_size=1000, model="ridge", degree=30, capacities=[*range(1, 41)], design="random", folds=20',
    "double-descent": "sample_size=200, total_features=400, capacities=[*range(10, 401, 10)]",
    "fit": 'x=x, y=x, model="ridge", degree=30, capacities=[*range(1, 41)], folds=2',
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
@pytest.mark.parametrize("experiment", MAX_SIZE_ARGUMENTS)
def test_maximum_sizes_run_within_2_gb(experiment):
    program = MEMORY_LIMITED_PROGRAM.format(f'"{experiment}", {MAX_SIZE_ARGUMENTS[experiment]}')
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.run(
        [sys.executable, "-c", program], cwd=PROJECT_DIRECTORY, env=environment, capture_output=True, text=True
    )
    assert process.stderr == ""
    assert int(process.stdout) > 0
