import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from gui.forms import number_text
from gui.forms.fields import compute_slider_values


@pytest.mark.parametrize(
    ("text", "is_integer", "value"),
    [
        ("0,95", False, 0.95),
        ("0,005", False, 0.005),
        ("1.500", False, 1.5),
        ("−2", False, -2),
        (" 1e-9 ", False, 1e-9),
        ("1,000,000", False, 1e6),
        ("100,000", True, 100_000),
        ("100.000", True, 100_000),
        ("100 000", True, 100_000),
    ],
)
def test_parse_number_accepts_common_separators(text, is_integer, value):
    assert number_text.parse_number(text, is_integer=is_integer) == value


@pytest.mark.parametrize("text", ["", "inf", "nan", "1,500", "1.2.3", "1_0", "12a", "²", "9" * 5000])
def test_invalid_or_ambiguous_number_raises_input_error(text):
    with pytest.raises(InputError):
        number_text.parse_number(text)


@pytest.mark.parametrize(
    ("text", "values"),
    [("0-3", [0, 1, 2, 3]), ("1,3,9", [1, 3, 9]), ("0,1; 0,5", [0.1, 0.5]), ("1e-6, 2 - 3", [1e-6, 2, 3])],
)
def test_parse_number_list_accepts_ranges_and_separators(text, values):
    assert number_text.parse_number_list(text) == values


@pytest.mark.parametrize(("text", "message"), [("1,2, 3", "decimal mark"), ("0-5000", "more than 1,000 values")])
def test_parse_number_list_rejects_ambiguous_commas_and_long_ranges(text, message):
    with pytest.raises(InputError, match=message):
        number_text.parse_number_list(text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(0, 30) | st.floats(0, 1e12), min_size=1, max_size=12, unique=True))
def test_number_list_round_trips(values):
    assert number_text.parse_number_list(number_text.format_number_list(tuple(sorted(values)))) == sorted(values)


def test_tiny_value_does_not_start_an_integer_range():
    assert number_text.format_number_list((1e-20, 1, 2)) == "1e-20, 1, 2"


def test_slider_values_include_round_numbers():
    assert {1, 2, 5, 10, 100, 1000} <= set(compute_slider_values(1, 1000, is_logarithmic=True, is_integer=True))
    assert {0.5, 0.95, 0.99, 0.999} <= set(compute_slider_values(0.5, 0.999, is_logarithmic=False, is_integer=False))
