import math
from xml.etree import ElementTree

import pytest
from ziamath.tex import tex2mml

from engine.core.formatting import format_at_resolution, format_number, format_percent, format_with_error
from engine.lessons.markup import parse_markup
from engine.reports.table_cells import NEAR_ZERO, format_simulated
from engine.simulation.results import ResultRow, ResultTable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.4, "0.4"),
        (0.40001, "0.400"),
        (-1234.5678, "−1,235"),
        (0.99996, "1.00"),
        (3.14159e-9, "3.14×10⁻⁹"),
        (9.9999e20, "1.00×10²¹"),
        (1.8e-304, "1.8×10⁻³⁰⁴"),
        (5e-324, "5×10⁻³²⁴"),
        (math.inf, "∞"),
        (math.nan, "undefined"),
    ],
)
def test_number_has_up_to_three_significant_digits(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(
    ("value", "error", "texts"),
    [(-0.40312, 0.0054, ("−0.403", "0.005")), (12.3456, 0.017, ("12.346", "0.017")), (-0.0001, 0.04, ("0.00", "0.04"))],
)
def test_value_is_rounded_to_precision_of_error(value, error, texts):
    assert format_with_error(value, error) == texts


def test_percentage_is_not_rounded_to_0_or_100():
    proportions = (0, 1e-9, 0.0004, 0.95, 0.99996, 1 - 1e-9, 1)
    expected = ["0%", "under 0.001%", "0.04%", "95%", "99.996%", "over 99.999%", "100%"]
    assert [format_percent(proportion) for proportion in proportions] == expected


def test_resolution_determines_digit_count():
    assert format_at_resolution(299852.4, 7.9) == "299,852.4"


@pytest.mark.parametrize(("value", "error", "error_text"), [(1e-9, 4e-7, "4×10⁻⁷"), (-3e5, 5e9, "5×10⁹")])
def test_value_that_rounds_to_zero_has_no_exponent(value, error, error_text):
    assert format_with_error(value, error) == ("0", error_text)


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [(-223, None, NEAR_ZERO), (-1e-5, 2e-6, NEAR_ZERO), (1e-5, 1e-5, NEAR_ZERO), (0.5, 0.04, "0.50"), (0, None, "0")],
)
def test_negative_or_insignificant_squared_bias_is_formatted_as_near_zero(value, error, expected):
    assert (
        format_simulated(ResultRow("a", "bias_squared", simulated=value, mc_error=error), ResultTable())[0] == expected
    )


@pytest.mark.parametrize(
    ("test_error", "variance", "expected"),
    [((900, None), (1123, None), "1,123"), ((1.24, 0.5), (1.23, 0.04), "1.23"), ((2.0, 0.5), (1.23, 0.04), "2.0")],
)
def test_formatted_test_error_is_at_least_the_variance(test_error, variance, expected):
    rows = [
        ResultRow("a", "test_error", "capacity", 3, *test_error),
        ResultRow("a", "variance", "capacity", 3, *variance),
    ]
    assert format_simulated(rows[0], ResultTable(rows))[0] == expected


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\text{p < 0.05}", "p < 0.05"),
        (r"x_\text{>a}<1", "x>a<1"),
        (r"\text{under [[1,000]] or 5\%}", "under 1,000 or 5%"),
    ],
)
def test_symbols_and_numbers_inside_latex_text_print_as_themselves(latex, expected):
    ((span,),) = parse_markup(f"${latex}$")
    assert "".join(ElementTree.fromstring(tex2mml(span.text)).itertext()).replace("\xa0", " ") == expected
