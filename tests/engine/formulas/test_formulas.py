"""The formula language: values, error messages and resource limits."""

import tracemalloc
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.core.cancellation import CancelledError, enable_cancellation
from engine.formulas import ELEMENTWISE_FUNCTIONS, ESTIMATOR_FUNCTIONS, FormulaError, parse_estimator, parse_function
from tests.engine.strategies import build_seeded_settings

X = np.random.default_rng(1).gamma(2.0, size=(10, 50)).T
X.flags.writeable = False

EXPECTED_ESTIMATES = {
    "sum((x - mean(x))**2) / (m + 2)": X.var(axis=1) * 10 / 12,
    "(min(x) + max(x)) / 2": (X.min(axis=1) + X.max(axis=1)) / 2,
    "median(abs(x − median(x)))": stats.median_abs_deviation(X, axis=1),
    "quantile(x, 0.75) - quantile(x, .25)": stats.iqr(X, axis=1),
    "quantile(x, 1 - 1/m)": np.quantile(X, 0.9, axis=1),
    "quantile(x, 1)": X.max(axis=1),
    "trimmed_mean(x, 0.25)": stats.trim_mean(X, 0.25, axis=1),
    "var_m(x)": X.var(axis=1),
    "var_m_minus_1(x)": X.var(axis=1, ddof=1),
    "sd_m(x)": X.std(axis=1),
    "sd_m_minus_1(x) / √m": stats.sem(X, axis=1),
    "prod(x)^(1/m)": stats.gmean(X, axis=1),
    "m / sum(x⁻¹)": stats.hmean(X, axis=1),
    "first(x) + 2×last(x) - nth(x, 2)": X[:, 0] + 2 * X[:, -1] - X[:, 1],
    "smallest(x, m - 1)": np.sort(X)[:, -2],
    "mean(1 < x ≤ 2)": ((X > 1) & (X <= 2)).mean(axis=1),
    "Mean(X)": X.mean(axis=1),
    "mean(clip(x, 1,2))": X.clip(1, 2).mean(axis=1),
    "first(x)": X[:, 0],
    "m": np.full(50, 10.0),
    "3": np.full(50, 3.0),
}


@pytest.mark.parametrize("text", EXPECTED_ESTIMATES)
def test_estimators_agree_with_numpy_and_scipy(text):
    result = parse_estimator(text)(X)
    np.testing.assert_allclose(result, EXPECTED_ESTIMATES[text], rtol=1e-12, strict=True)
    assert not np.shares_memory(result, X)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9),
        ("2*x^2 + 1", 19),
        ("2^x^2", 512),
        ("2^-x", 0.125),
        ("−x² × 2", -18),
        ("x - 1 - 1", 1),
        ("18 ÷ x / 2", 3),
        ("x^0", 1),
        ("x^1", 3),
        ("x^13", 1594323),
        ("x^-2", 1 / 9),
        ("(x + 1)^0.5", 2),
        ("(x + 1)^1.5", 8),
        ("(x > 1) + (x > 2) - (x != 3)", 2),
        ("sin(π/2) + ln(e)", 2),
        ("where(x == 3, 1e−2, 1/0)", 0.01),
        ("maximum(x, 4) + minimum(x, 4)", 7),
        ("9**9**9**9", np.inf),
        ("1/(x - 3)", np.inf),
        ("log(-x)", np.nan),
    ],
)
def test_operators_have_standard_precedence_and_values(text, expected):
    np.testing.assert_allclose(parse_function(text)(np.full((2, 3), 3)), np.full((2, 3), float(expected)), strict=True)


@pytest.mark.parametrize(
    "text",
    ["median(log(x))", "mean(log(x) > 0)", "sum(where(log(x), 1, 2))", "nth(x, m + 1)", "quantile(x, m)"],
)
def test_nan_propagates_to_the_estimate(text):
    assert np.isnan(parse_estimator(text)(np.array([[-1.0, 2, 3, 4, 5]]))).all()


def test_unbiased_variance_of_one_value_is_nan():
    assert np.isnan(parse_estimator("var_m_minus_1(x)")(np.ones((2, 1)))).all()


@pytest.mark.parametrize(
    ("text", "span", "hint"),
    [
        ("mean(2x)", "2x", "2*x"),
        ("sum(x) / n", "n", "called m"),
        ("0,5 * mean(x)", "0,5", "0.5"),
        ("quantile(x, 0,25)", "0,25", "0.25"),
        ("maen(x)", "maen", '"mean"'),
        ("var(x)", "var", "var_m_minus_1"),
        ("x[1]", "[", "first(x)"),
        ("mean(x) - x", "x", "one number"),
        ("sum(mean(x))", "sum(mean(x))", "given one number"),
        ("max(mean(x), 0)", "max(mean(x), 0)", "maximum(a, b)"),
        ("quantile(x, 75)", "quantile(x, 75)", "from 0 to 1"),
        ("nth(x, 0)", "nth(x, 0)", "counting from 1"),
        ("nth(x, 1.5)", "nth(x, 1.5)", "1.5"),
        ("quantile(x, mean(x))", "quantile(x, mean(x))", "not x"),
        ("g(x) = mean(x)", "g", "right-hand side"),
        ("(mean(x)", "(", "never closed"),
        ("mean(x))", ")", "never opened"),
        ("mean x", "mean", "brackets"),
        ("mean(x) +", "", "At the end"),
        ("", "", "belongs here"),
        ("x.T", ".", "doesn't belong"),
        ("__import__('os')", "__import__", "unknown"),
        ("(" * 40 + "1" + ")" * 40, "(", "nest"),
        ("1" * 501, "1", "500 characters"),
    ],
)
def test_error_has_invalid_span_and_hint(text, span, hint):
    with pytest.raises(FormulaError) as caught:
        parse_estimator(text)
    assert text[caught.value.start : caught.value.end] == span
    assert hint in caught.value.message
    assert caught.value.message.endswith(f": {caught.value.reason}")


@pytest.mark.parametrize("text", ["mean(x)", "x / m"])
def test_function_rejects_reductions_and_sample_size(text):
    with pytest.raises(FormulaError, match="one x at a time"):
        parse_function(text)


def test_instruction_limit_counts_common_subexpressions_once():
    assert parse_function("+".join(["(x+1)^15"] * 40))(np.zeros(1)) == 40
    with pytest.raises(FormulaError, match="operations"):
        parse_function("+".join(f"(x+{k})^15" for k in range(40)))


def test_memory_does_not_grow_with_the_repetitions():
    x = np.arange(4_000_000.0).reshape(-1, 100)
    formula = parse_estimator("mean(" + "+".join(f"abs(x+{k})" for k in range(10)) + ")")
    tracemalloc.start()
    result = formula(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(result, 10 * x.mean(axis=1) + 45)
    assert peak < x.nbytes / 3


def test_trim_count_is_not_reduced_by_rounding_error():
    x = np.arange(100.0)[None] ** 2
    assert parse_estimator("trimmed_mean(x, 0.29)")(x) == pytest.approx(x[0, 29:71].mean())


def test_sd_of_constant_data_is_exactly_zero():
    assert parse_estimator("sd_m(x)")(np.full((1, 3), 0.1)) == 0


def test_evaluation_can_be_cancelled():
    cancel_event = Event()
    cancel_event.set()
    with enable_cancellation(cancel_event), pytest.raises(CancelledError):
        parse_estimator("mean(x)")(X)


@pytest.mark.parametrize("name", ELEMENTWISE_FUNCTIONS)
def test_listed_functions_match_numpy(name):
    arguments = [X, X / 2 + 1, X / 3 + 2][: ELEMENTWISE_FUNCTIONS[name].argument_count]
    text = f"{name}({', '.join(['x', 'x/2 + 1', 'x/3 + 2'][: len(arguments)])})"
    np.testing.assert_array_equal(parse_function(text)(X), getattr(np, name)(*arguments))


LEAVES = st.sampled_from(["x", "m", "0", "2", "0.5", "1e999", "pi"])
WELL_FORMED = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds("({}{}{})".format, inner, st.sampled_from(["+", "-", "*", "/", "^", "<", "^-"]), inner),
        st.builds("{}({})".format, st.sampled_from(list(ESTIMATOR_FUNCTIONS)), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["quantile", "nth", "trimmed_mean", "maximum"]), inner, inner),
    ),
    max_leaves=8,
)
TOKEN_SEQUENCES = st.lists(LEAVES | st.sampled_from([*"()+-*/^,.<=[]²⁻√ ", "sum(", "clip("])).map("".join)


@build_seeded_settings(300)
@given(st.text() | TOKEN_SEQUENCES | WELL_FORMED | WELL_FORMED.map("mean(x + {})".format))
def test_any_text_evaluates_or_raises_error_with_valid_span(text):
    for parse, shape in ((parse_estimator, (50,)), (parse_function, X.shape)):
        try:
            formula = parse(text)
        except FormulaError as error:
            start, end = error.start, error.end
            assert 0 <= start <= end <= len(text)
        else:
            result = formula(X)
            assert (result.shape, result.dtype) == (shape, np.float64)
