"""`paired`: its intervals, its verdicts, and how it scores a table of predictions."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

from engine import experiments
from engine.core.errors import InputError
from engine.experiments import create_experiment, create_report
from engine.experiments.paired.parameters import PairedParameters
from engine.inference.paired_interval import compute_paired_score_interval
from engine.tables import Ambiguous, ReadOptions, read_text
from tests.engine.support import build_scenario


def run_paired(both_right, only_a, only_b, both_wrong, **keys):
    counts = {"both_right": both_right, "only_a_wrong": only_a, "only_b_wrong": only_b, "both_wrong": both_wrong}
    scenario = build_scenario("paired", **counts, **keys)
    return scenario, experiments.compute_table(scenario)


def get_limits(table, subject):
    return [table.get(subject, quantity).observed for quantity in ("lower", "upper")]


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize("counts", [(96, 0, 4, 0), (46, 1, 3, 0), (0, 9, 0, 0), (820, 20, 45, 115), (900, 5, 60, 9)])
def test_error_rates_have_wilson_intervals_that_decide_non_overlap(counts, level):
    _, table = run_paired(*counts, level=level)
    a, b = (stats.binomtest(only + counts[3], sum(counts)).proportion_ci(level, "wilson") for only in counts[1:3])
    assert [*get_limits(table, "a"), *get_limits(table, "b")] == pytest.approx([*a, *b], rel=1e-9)
    assert [table.get("non-overlap", key).observed for key in ("a_wins", "b_wins")] == [a.high < b.low, b.high < a.low]


def test_wald_option_gives_normal_interval_and_reports_small_counts():
    scenario, table = run_paired(96, 0, 4, 0, interval="wald")
    assert get_limits(table, "b") == pytest.approx(stats.norm.interval(0.95, 0.04, np.sqrt(0.04 * 0.96 / 100)))
    assert table.get("non-overlap", "a_wins").observed == 1
    assert "too small for Wald" in create_report(scenario).format_summary(table)
    scenario, table = run_paired(820, 20, 45, 115, interval="wald")
    assert "Wald" not in create_report(scenario).format_summary(table)


@pytest.mark.parametrize("interval", ["wilson", "wald"])
@pytest.mark.parametrize("level", [0.01, 0.5, 0.95])
def test_single_example_gives_no_winner(interval, level):
    scenario, table = run_paired(0, 0, 1, 0, interval=interval, level=level)
    assert [row.observed for row in table if row.quantity.endswith("_wins")] == [0, 0, 0, 0]
    assert create_report(scenario).format_summary(table).count("names no winner") == 2


def compute_score_statistic(difference, only_a, only_b, m):
    """Maximise the constrained likelihood numerically, instead of solving its quadratic."""

    def compute_deviance(q):
        return -special.xlogy([only_a, only_b, m - only_a - only_b], [q + difference, q, 1 - 2 * q - difference]).sum()

    bounds = max(0, -difference), (1 - difference) / 2
    q = optimize.minimize_scalar(compute_deviance, bounds=bounds, options={"xatol": 1e-13}).x
    return (only_a - only_b - m * difference) / np.sqrt(m * (2 * q + difference - difference**2))


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize("counts", [(20, 45, 1000), (0, 4, 100), (0, 0, 10), (3, 3, 6), (1, 7, 21), (9, 0, 10)])
def test_difference_limits_are_where_the_score_statistic_equals_z(counts, level):
    z = stats.norm.isf((1 - level) / 2)
    actual = [compute_score_statistic(limit, *counts) for limit in compute_paired_score_interval(*counts, level)]
    assert actual == pytest.approx([z, -z], rel=1e-5)


def test_difference_interval_has_upper_limit_1_when_only_a_is_always_wrong():
    z_squared = stats.norm.isf(0.025) ** 2
    assert compute_paired_score_interval(5, 0, 5, 0.95) == pytest.approx(((5 - z_squared) / (5 + z_squared), 1))


def test_summary_quotes_the_difference_and_its_scope():
    scenario, table = run_paired(820, 20, 45, 115)
    lower, upper = get_limits(table, "a - b")
    assert table.get("a - b", "difference").observed == -0.025
    assert (lower, upper) == compute_paired_score_interval(20, 45, 1000, 0.95)
    summary = create_report(scenario).format_summary(table)
    assert f"is -2.5 percentage points (95% interval: {100 * lower:.2f} to {100 * upper:.2f})" in summary.replace(
        "−", "-"
    )
    assert "two fitted models, not two algorithms" in summary


def test_summary_distinguishes_close_limits():
    scenario, table = run_paired(0, 0, 10**6, 0)
    assert "−100.00000 to −99.99923)" in create_report(scenario).format_summary(table)


def test_summary_reports_when_the_interval_and_the_exact_test_disagree():
    for only_a, only_b in itertools.product(range(8), repeat=2):
        scenario, table = run_paired(50, only_a, only_b, 0)
        lower, upper = get_limits(table, "a - b")
        is_significant = only_a + only_b > 0 and stats.binomtest(only_a, only_a + only_b).pvalue <= 0.05
        assert not (is_significant and lower <= 0 <= upper)
        assert ("go by the exact test" in create_report(scenario).format_summary(table)) == (
            not is_significant and not lower <= 0 <= upper
        )


@pytest.mark.parametrize(("count", "text"), [(1010, "p = 1.82"), (1070, "p < 10⁻³⁰⁷"), (10**6, "p < 10⁻³⁰⁷")])
def test_tiny_p_value_is_never_zero(count, text):
    scenario, table = run_paired(0, 0, count, 0)
    row = table.get("mcnemar", "p_value")
    assert row.observed == pytest.approx(max(2.0 ** (1 - count), 1e-307), rel=1e-9, abs=0)
    assert (row.note is not None) == ("<" in text)
    assert text in create_report(scenario).format_summary(table)
    assert text in create_report(scenario).format_worked_example(create_experiment(scenario).simulate_batch(0, 1))


def score_rows(rows, separator=",", **options):
    """Return the scenario for four copies of `rows`, whose cells are separated by "|"."""
    names = ["y", "a", "b"][-len(rows[0].split("|")) :]
    lines = [["id", *names], *([f"row{index}", *row.split("|")] for index, row in enumerate(rows * 4))]
    text = "\n".join(separator.join(f'"{cell}"' for cell in line) for line in lines)
    keys = {"a_column": "a", "b_column": "b", "label_column": "y" if "y" in names else ""}
    return PairedParameters(**PairedParameters.from_table(read_text(text, ReadOptions(header_row=1, **options)), keys))


def get_counts(scenario):
    """Return, per copy of the rows: the scored rows, the errors of A and of B, and the skipped rows."""
    errors = scenario.only_a_wrong + scenario.both_wrong, scenario.only_b_wrong + scenario.both_wrong
    return tuple(count / 4 for count in (scenario.sample_size, *errors, scenario.skipped))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param(["1|True|1.0", "0|False|0", "1|TRUE|0"], (3, 0, 1, 0), id="booleans"),
        pytest.param(["WAHR|1|0", "FALSCH|0|0"], (2, 0, 1, 0), id="german-booleans"),
        pytest.param(["1,000|1000|1", "2,500|2500|2.5", "7|7|7", "8|8|8"], (4, 0, 2, 0), id="thousands"),
        pytest.param([f"{2**60}|{2**60}|{2**60 + 1}", "5|5|5"], (2, 0, 1, 0), id="long-identifiers"),
        pytest.param(["cat||cat", "dog|dog|dog", "cat|cat|NA", "dog||"], (4, 2, 2, 0), id="blank-predictions"),
        pytest.param(["|cat|cat", "NA|dog|cat", "cat|cat|dog", "dog|dog|dog"], (2, 0, 1, 2), id="missing-truth"),
        pytest.param(["NaN|NaN|NaN", "cat|cat|dog", "dog|dog|dog"], (2, 0, 1, 1), id="missing-row"),
        pytest.param(["NA|NA|1", "1|1|0", "0|0|0"], (2, 0, 1, 1), id="na-among-numbers"),
        pytest.param(["NA|NA|EU", "EU|EU|EU", "AS|AS|AS", "NA|NA|NA"], (4, 0, 1, 0), id="class-called-na"),
        pytest.param(["cat|cat|cat", "dog|unsure|cat", "dog|dog|cat"], (3, 1, 2, 0), id="unknown-answer"),
        pytest.param(["12|12|2.5", "40|41|40", "7|7|7"], (3, 1, 1, 0), id="numeric-answers"),
        pytest.param(["cat|dog|cat", "dog|cat|dog"], (2, 2, 0, 0), id="always-wrong"),
        pytest.param(["1|1", "|0", "0|1", "|"], (3, 2, 1, 1), id="blank-outcomes"),
        pytest.param(["✓|✓", "|✓", "|"], (3, 2, 1, 0), id="only-ticks"),
    ],
)
def test_predictions_are_scored(rows, expected):
    assert get_counts(score_rows(rows)) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["cat|0|cat", "dog|1|dog"], '"a" shares no label .* "0" where they hold "cat"'),
        (["1|1|0.93", "0|0|0.12"], '"b" holds probabilities or scores, such as "0.93"'),
        (["1|1.0|1", "0|0.0|0", "1|0.9|1"], '"a" holds probabilities'),
        (["1|1.2|1", "2|2.4|2", "3|3|3"], '"a" holds probabilities or scores'),
        (["1|0|1", "2|1|2", "3|2|3"], '"a" numbers the classes differently'),
        (["-1|0|-1", "1|1|1"], '"a" numbers the classes differently'),
        (["positive|pos|positive", "neutral|neutral|neutral"], 'never holds the label "positive", and holds "pos"'),
        (["N/A|N/A|for", "for|for|for", "against|for|against"], '"N/A" is both a label'),
        (["cat||cat", "dog||dog"], '"a" is empty or NA in every row'),
    ],
)
def test_mismatched_labels_raise_input_error(rows, message):
    with pytest.raises(InputError, match=message):
        score_rows(rows)


def test_missing_option_resolves_ambiguous_marker():
    rows = ["N/A|N/A|for", "for|for|for", "against|for|against"]
    assert get_counts(score_rows(rows, missing=("N/A",))) == (2, 1, 0, 1)


def test_decimal_mark_is_ambiguous_only_if_it_changes_a_score():
    rows = ["1,000|1000|1", "7|7|7"]
    with pytest.raises(Ambiguous) as error_info:
        score_rows(rows, ";")
    assert error_info.value.key == "decimal"
    assert [get_counts(score_rows(rows, ";", decimal=mark)) for mark in ".,"] == [(2, 0, 1, 0), (2, 1, 0, 0)]
    assert get_counts(score_rows(["1,000|1,000|7", "7|7|7"], ";")) == (2, 0, 1, 0)


def test_labels_api_equates_booleans_and_grouped_numbers():
    truth, predicted = read_text('y,a\n1,True\n"1,000",1000\n"1,000",1\n0,false\n').labels("y", "a").values
    assert (truth == predicted).tolist() == [True, True, False, True]


def test_missing_answers_are_reported_until_the_counts_are_edited():
    scenario = score_rows(["cat||cat", "dog|dog|dog", "|cat|cat"])
    table = experiments.compute_table(scenario)
    assert "Missing answers count as wrong: 4 by A. Skipped as empty or NA: 4 rows." in create_report(
        scenario
    ).format_summary(table)
    assert table.get("a", "error_rate").note == "counts 4 missing answers as wrong"
    edited = scenario.replace_with_dependents(only_a_wrong=0)
    assert (edited.a_unanswered, edited.skipped) == (0, 0)
