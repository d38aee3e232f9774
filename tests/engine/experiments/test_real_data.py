"""`sample`, `fit` and `paired`, read from files."""

import gc
import weakref
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from engine import experiments
from engine.core.errors import InputError
from engine.estimators import ESTIMATORS
from engine.experiments import create_report
from engine.io import scenario_files
from tests.engine.support import ENGINE_TESTS_DIRECTORY, build_scenario, run_scenario


@pytest.fixture
def run_on_csv(tmp_path):
    """Return a function that runs the TOML text `scenario` on the CSV text `table`."""

    def compute_table(scenario, table):
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        (tmp_path / "scenario.toml").write_text(f'file = "table.csv"\n{scenario}', encoding="utf-8")
        return experiments.compute_table(scenario_files.load_scenario(tmp_path / "scenario.toml"))

    return compute_table


def test_sample_from_file_gives_estimates_standard_errors_and_limits(run_on_csv):
    table = run_on_csv(
        'experiment = "sample"\ncolumn = "height"', "Name;Height\na;1,62\nb;NA\nc;1,8\nd;1,71\ne;1,75\nf;1,9\n"
    )
    x = np.array([1.62, 1.8, 1.71, 1.75, 1.9])
    observed = {row[:2]: row.observed for row in table}
    assert (observed["sample", "count"], observed["sample", "skipped"]) == (5, 1)
    estimates = [observed[name, "estimate"] for name in ("mean", "median", "sd-m-minus-1", "se-m-minus-1")]
    assert estimates == pytest.approx([x.mean(), 1.75, x.std(ddof=1), stats.sem(x)])
    limits = observed["t", "lower"], observed["t", "upper"]
    assert limits == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval())
    # An SD of B resamples has a relative error of about 1/√(2B).
    assert observed["mean", "standard_error"] == pytest.approx(stats.sem(x, ddof=0), rel=5 / np.sqrt(2 * 9999))
    assert observed["mean", "standard_error"] == pytest.approx(observed["se-bootstrap", "estimate"])


def test_binary_data_default_to_proportion_methods():
    table = run_scenario("sample", values=[1] * 4 + [0] * 16, resamples=99)
    assert [table.get("wilson", quantity).observed for quantity in ("lower", "upper")] == pytest.approx(
        [0.080658, 0.416017], abs=5e-7
    )


def test_formula_receives_exact_input_values():
    values = [1.62, 0.3, 0.3, 0.1, 2.5]
    keys = {"estimators": ["hits"], "formulas": {"hits": "mean(x == 0.3)"}}
    assert run_scenario("sample", values=values, resamples=99, **keys).get("hits", "estimate").observed == 0.4
    table = run_scenario("estimators", population={"name": "data", "values": values}, repetitions=2000, **keys)
    bias = table.get("hits", "bias")
    assert bias.simulated + np.mean(values) == pytest.approx(0.4, abs=5 * bias.mc_error)


def test_large_first_value_does_not_affect_median():
    assert run_scenario("sample", values=[1e20, 1, 2, 3, 4], resamples=99).get("median", "estimate").observed == 3


def test_summary_of_binary_data_quotes_wilson_interval():
    scenario = build_scenario("sample", values=[0] * 10, resamples=99)
    assert "“Wilson” runs from 0.0000 to 0.2775" in create_report(scenario).format_summary(
        experiments.compute_table(scenario)
    )


@pytest.mark.parametrize("name", ["t", "se-m"])
def test_formula_name_that_collides_with_a_subject_is_rejected(name):
    with pytest.raises(InputError, match="built-in name"):
        build_scenario("sample", estimators=[name], formulas={name: "mean(x)"})


@pytest.mark.parametrize(("values", "expected"), [([-1, 2], []), ([1, 2], ["inverse-mean"]), ([0, 1], ["laplace"])])
def test_available_estimators_depend_on_the_values(values, expected):
    available = build_scenario("sample", values=values).get_available_choices("estimators", ESTIMATORS)
    assert available[:3] == ["mean", "median", "trimmed-mean"]
    assert available[available.index("max") + 1 :] == expected


def test_editing_a_sample_does_not_scan_its_values(monkeypatch):
    scenario = build_scenario("sample", values=[0, 1, 1])
    monkeypatch.setattr(scenario.values, "array", [None] * 3)  # Any numerical use of these raises TypeError.
    edited = scenario.replace_with_dependents(level=0.9, known_sd=1)
    assert "laplace" in edited.get_available_choices("estimators", ESTIMATORS)
    assert {"z-known", "wilson"} <= set(edited.get_available_choices("methods", {}))


def test_column_summary_cache_releases_discarded_columns():
    column = weakref.ref(build_scenario("sample", values=[4, 8, 15, 16]).values)
    gc.collect()
    assert column() is None


def test_file_accepts_hidden_estimator():
    assert run_scenario("sample", values=[1, 2], estimators=["twice-mean"]).get("twice-mean", "estimate").observed == 3


@pytest.mark.parametrize(("skipped", "expected"), [(1, "row left out"), (2, "rows left out")])
def test_skipped_row_note_is_pluralized(skipped, expected):
    table = run_scenario("estimators", population={"name": "data", "values": [1, 2], "skipped": skipped}, repetitions=2)
    assert table.get("population", "skipped").note.startswith(expected)


def test_polynomial_fit_matches_nist_filip_residual(run_on_csv):
    scenario = 'experiment = "fit"\nx_column = "x"\ny_column = "y"\ncapacities = [10]'
    table = run_on_csv(
        scenario, (ENGINE_TESTS_DIRECTORY / "tables" / "files" / "nist-filip.csv").read_text(encoding="utf-8")
    )
    assert 82 * table.get("polynomial", "train_error", 10).observed == pytest.approx(7.95851382172941e-4, rel=1e-10)


def test_training_error_never_rises_with_degree_on_calendar_years():
    y = np.random.default_rng(1).normal(size=21).tolist()
    table = run_scenario("fit", x=list(range(2000, 2021)), y=y, capacities=list(range(21)), folds=0)
    errors = table.get_series("polynomial", "train_error").observed
    assert (np.diff(errors) <= 0).all()
    assert errors[[0, 20]] == pytest.approx([np.var(y), 0])


def iter_exact_training_errors(x, y, max_degree):
    """Yield the training error of each degree up to `max_degree`, by Gram-Schmidt in rational arithmetic."""
    x, residuals = (np.array([Fraction(value) for value in values]) for values in (x, y))
    basis = []
    for degree in range(max_degree + 1):
        column = x**degree
        for other in basis:
            column = column - other * (other @ column / (other @ other))
        basis.append(column)
        residuals = residuals - column * (column @ residuals / (column @ column))
        yield float(residuals @ residuals / len(x))


@pytest.mark.parametrize("folds", [0, 5, 20])
@pytest.mark.parametrize("outlier", [30, 99_999, 10**25])
def test_training_error_with_outlying_x_is_accurate_or_omitted(outlier, folds):
    x, y = [*range(19), outlier], np.random.default_rng(1).integers(99, size=20).tolist()
    scenario = build_scenario("fit", x=x, y=y, folds=folds)
    table = experiments.compute_table(scenario)
    errors = table.get_series("polynomial", "train_error").observed
    expected = np.array([*iter_exact_training_errors(x, y, 8)])
    is_reported = ~np.isnan(errors)
    assert errors[is_reported] == pytest.approx(expected[is_reported], rel=1e-6)
    assert is_reported[:2].all()
    assert is_reported.all() == (outlier == 30) == ("too bunched" not in create_report(scenario).format_summary(table))


def test_knn_distinguishes_neighbours_when_x_spans_many_decades():
    x, y = np.geomspace(1, 1e12, 50), np.random.default_rng(1).normal(size=50)
    table = run_scenario("fit", x=x, y=y, model="knn", capacities=[1], folds=50)
    assert table.get("knn", "train_error", 1).observed == pytest.approx(0)
    assert table.get("knn", "cv_error", 1).observed == pytest.approx(np.mean((y - [y[1], *y[:-1]]) ** 2))


@pytest.mark.parametrize("start", [0, -7, 2000])
def test_knn_ties_are_equal_for_decimal_and_integer_spacing(start):
    steps, y = np.random.default_rng(1).integers(40, size=60), np.random.default_rng(2).normal(size=60)
    integer, decimal = (run_scenario("fit", x=x, y=y, model="knn") for x in (steps, np.round(start + steps / 10, 1)))
    assert decimal.get_series("knn", "cv_error").observed == pytest.approx(
        integer.get_series("knn", "cv_error").observed
    )


@pytest.mark.parametrize("unit", [1e-18, 1, 1e18])
def test_cross_validation_selection_is_scale_invariant(unit):
    x = np.linspace(0, 3, 30)
    scenario = build_scenario("fit", x=x, y=unit * (x**2 - x))
    assert (
        create_report(scenario)
        .format_summary(experiments.compute_table(scenario))
        .startswith("Cross-validation picks degree 2,")
    )


@pytest.mark.parametrize(
    ("keys", "header", "rows"),
    [
        ("", "a,b", ["right,right", "wrong,right", "right,wrong", "wrong,wrong"]),
        ('label_column = "truth"', "truth,a,b", ["cat,Cat,cat", "cat,dog,cat", "dog,dog,cat", "dog,cat,hen"]),
    ],
)
def test_paired_results_give_mcnemar_and_both_intervals(run_on_csv, keys, header, rows):
    lines = np.repeat(rows, [794, 121, 59, 26])
    table = run_on_csv(f'experiment = "paired"\na_column = "a"\nb_column = "b"\n{keys}', "\n".join([header, *lines]))
    assert table.get("mcnemar", "p_value").observed == pytest.approx(stats.binomtest(59, 180).pvalue)
    assert [table.get("mcnemar", quantity).observed for quantity in ("a_wins", "b_wins")] == [0, 1]
    for model, rate in (("a", 0.147), ("b", 0.085)):
        actual = [table.get(model, name).observed for name in ("error_rate", "lower", "upper")]
        assert actual == pytest.approx(
            [rate, *stats.binomtest(round(1000 * rate), 1000).proportion_ci(method="wilson")]
        )
