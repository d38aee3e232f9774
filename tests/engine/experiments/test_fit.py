import gc
import weakref

import numpy as np
import pytest

from engine import experiments
from engine.core.errors import InputError
from engine.experiments import create_report
from engine.experiments.fit.experiment import TOO_FEW_ROWS
from tests.engine.support import build_scenario, run_scenario


def draw_continuous(rng, count):
    return rng.random(count), rng.normal(size=count)


def draw_ratings(rng, count):
    x = rng.integers(1, 6, count)
    return x, np.clip(x + rng.choice([-1, 0, 1], count, p=[0.1, 0.8, 0.1]), 1, 5)


@pytest.mark.parametrize(("model", "capacity"), [("knn", 1), ("polynomial", 5)])
@pytest.mark.parametrize("folds", [10, 40])
def test_tripled_table_has_same_cv_error_and_standard_error(model, capacity, folds):
    x, y = draw_continuous(np.random.default_rng(1), 40)
    keys = {"model": model, "capacities": [capacity], "folds": folds}
    scenario = build_scenario("fit", x=np.tile(x, 3), y=np.tile(y, 3), **keys)
    original = run_scenario("fit", x=x, y=y, **keys)
    tripled = experiments.compute_table(scenario)
    for name in ("cv_error", "cv_standard_error"):
        assert tripled.get(model, name, capacity).observed == pytest.approx(
            original.get(model, name, capacity).observed
        )
    assert "80 copied rows" in create_report(scenario).format_summary(tripled)


def test_capacity_too_high_for_grouped_rows_is_refused_by_run():
    x, y = np.tile(draw_continuous(np.random.default_rng(1), 10), 3)
    scenario = build_scenario("fit", x=x, y=y, model="knn", folds=30, capacities=[1, 29])
    table = experiments.compute_table(scenario)
    assert table.get("knn", "cv_error", 1).observed > 0.1
    assert table.get("knn", "cv_error", 29)[-2:] == (None, TOO_FEW_ROWS)
    assert "too few rows to cross-validate k = 29 or above" in create_report(scenario).format_summary(table)
    without_feasible_capacity = scenario.replace_fields(capacities=[29])
    with pytest.raises(InputError, match=r"capacities: Copies of a row .* only 27 rows and 9 different x"):
        experiments.compute_table(without_feasible_capacity)


@pytest.mark.parametrize("draw", [draw_continuous, draw_ratings])
def test_cv_standard_error_matches_held_out_losses(draw):
    x, y = draw(np.random.default_rng(1), 60)
    losses = [(np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 2), x[i]) - y[i]) ** 2 for i in range(60)]
    table = run_scenario("fit", x=x, y=y, capacities=[2], folds=60)
    assert table.get("polynomial", "cv_error", 2).observed == pytest.approx(np.mean(losses))
    assert table.get("polynomial", "cv_standard_error", 2).observed == pytest.approx(np.std(losses, ddof=1) / 60**0.5)


@pytest.mark.parametrize(("model", "choose_simplest"), [("polynomial", min), ("knn", max), ("ridge", max)])
def test_summary_names_simplest_capacity_within_one_standard_error(model, choose_simplest):
    scenario = build_scenario(
        "fit", dataset="penguins", x_column="flipper_length_mm", y_column="body_mass_g", model=model
    )
    table = experiments.compute_table(scenario)
    errors, standard_errors = (table.get_series(model, name) for name in ("cv_error", "cv_standard_error"))
    best_index = errors.observed.argmin()
    expected = choose_simplest(
        errors.at[errors.observed <= errors.observed[best_index] + standard_errors.observed[best_index]]
    )
    assert expected != errors.at[best_index]
    summary = create_report(scenario).format_summary(table)
    assert f"within one standard error of that is {scenario.describe_capacity(expected)}." in summary
    assert scenario.split_summary.copy_count == 0


def test_display_change_does_not_read_columns(monkeypatch):
    x, y = np.tile(draw_continuous(np.random.default_rng(1), 10), 3)
    scenario = build_scenario("fit", x=x, y=y, model="knn", folds=30, capacities=[1, 29])
    table = experiments.compute_table(scenario)
    summary = create_report(scenario).format_summary(table)
    for column in (scenario.x, scenario.y):
        # Only the length of a list survives: any numpy method raises AttributeError.
        monkeypatch.setattr(column, "array", [None] * len(column))
    toggled = scenario.replace_with_dependents(log_scale=True)
    assert toggled.run_key == scenario.run_key
    assert create_report(toggled).format_summary(table) == summary


def test_caches_do_not_keep_columns_alive():
    x, y = draw_continuous(np.random.default_rng(2), 30)
    scenario = build_scenario("fit", x=x, y=y)
    experiments.compute_table(scenario)
    column_reference = weakref.ref(scenario.x)
    del scenario
    gc.collect()
    assert column_reference() is None
