"""Independently computed reference values, for each experiment and each table file format."""

import json

import pytest

from engine import experiments
from engine.io import scenario_files
from engine.tables.columns import resolve_files_from
from tests.engine.support import ENGINE_TESTS_DIRECTORY

CASES = json.loads((ENGINE_TESTS_DIRECTORY / "experiments" / "known-answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_table_matches_reference_values(case):
    with resolve_files_from(ENGINE_TESTS_DIRECTORY / "tables"):
        table = experiments.compute_table(scenario_files.from_dict(case["scenario"]))
    for expected in case["expect"]:
        row = table.get(expected["subject"], expected["quantity"], expected.get("at"))
        value = expected["value"]
        tolerance = expected.get("slack", 0)
        assert row.axis == expected.get("axis")
        if isinstance(value, str):
            assert (row.to_dict()["exact"], row.mc_error) == (value, None)
            continue
        if row.exact is not None or expected.get("exact", True):
            assert row.exact == pytest.approx(value, rel=1e-6, abs=1e-12), row
        if expected.get("simulated", True):
            assert abs(row.simulated - value) <= 5 * row.mc_error + tolerance + 1e-12, row
            if "mc_error" in expected:
                assert 0.6 < row.mc_error / expected["mc_error"] < 1.6, row
            else:
                assert row.mc_error <= 0.05 * abs(value) + tolerance, row
