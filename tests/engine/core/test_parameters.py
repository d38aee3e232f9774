"""Field constraints, the key paths of their errors, and registries."""

import math
from typing import Annotated

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.core.fields import BoolField, ChoiceField, ListField, NumberField, TextField
from engine.core.parameters import Parameters
from engine.core.registry import Registry, RegistryField, RegistryItem

COUNT = NumberField("Count", "", "", (0, 2**63 - 1), (0, 9), is_integer=True)
WEIGHT = NumberField("Weight", "", "", (0, 1), (0, 1))


class Weighted(RegistryItem):
    name = "weighted"
    weight: Annotated[float, WEIGHT]


REGISTRY = Registry("item", Weighted)


class Example(Parameters):
    count: Annotated[int, COUNT] = 0
    weight: Annotated[float, WEIGHT] = 0.5
    label: Annotated[str, TextField("Label", "", 3)] = ""
    enabled: Annotated[bool, BoolField("Enabled", "")] = False
    side: Annotated[str, ChoiceField("Side", "", {"left": "Left", "right": "Right"})] = "left"
    counts: Annotated[tuple[int, ...], ListField("Counts", "", COUNT, 3)] = (1,)
    items: Annotated[tuple[RegistryItem, ...], ListField("Items", "", RegistryField("Item", "", REGISTRY), 2)] = ()


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("count", 1e6, 1_000_000),
        ("count", 2**63 - 1, 2**63 - 1),
        ("count", np.float64(3), 3),
        ("weight", 1, 1.0),
        ("weight", np.float64(0.25), 0.25),
        ("label", "σ²é", "σ²é"),
        ("counts", [3, 1.0, 3], (1, 3)),
    ],
)
def test_valid_value_is_converted_to_the_field_type(key, value, expected):
    for actual in (Example(**{key: value}).get_value(key), Example.get_descriptor(key).validate_value(value)):
        assert actual == expected
        assert type(actual) is type(expected)


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        ("count", [True, "1", 1.5, -1, 2**63, 1e300, math.inf, math.nan, [1]], "Count must be a whole number from 0"),
        ("weight", [False, "0.5", 1.1, 10**400, math.nan], "Weight must be a number from 0 to 1, not"),
        ("label", [1, b"a", "long"], "Label must be text in quotes, 3 characters at most."),
        ("enabled", [1, "true"], "Enabled must be true or false"),
        ("side", ["Left", 0, ["left"], {}], "There is no side called"),
        ("counts", [1, "12", {1: 2}, [], [1, 2, 3, 4]], "Counts must be a list of 1 to 3"),
        ("counts", [[1, -2]], "not -2."),
    ],
)
def test_invalid_value_gives_the_same_message_in_a_model_and_alone(key, values, message):
    for value in values:
        with pytest.raises(InputError) as model_error:
            Example(**{key: value})
        with pytest.raises(InputError) as field_error:
            Example.get_descriptor(key).validate_value(value)
        assert message in model_error.value.message
        assert model_error.value.key == key
        assert str(field_error.value) == model_error.value.message


@pytest.mark.parametrize(
    ("item", "key", "message"),
    [
        ({"name": "weighted", "weight": 2}, "items.weight", "from 0 to 1"),
        ({"name": "weighted", "wieght": 1}, "items.wieght", 'Did you mean "weight"'),
        ("weighted", "items.weight", "missing"),
        ({"weight": 1}, "items.name", "one of: weighted"),
        ("weighed", "items", 'Did you mean "weighted"'),
    ],
)
def test_nested_error_has_key_path_without_list_index(item, key, message):
    with pytest.raises(InputError, match=message) as raised:
        Example(items=[item])
    assert raised.value.key == key


def test_item_registered_after_schema_is_built_is_accepted():
    registry = Registry("item")

    class Holder(Parameters):
        item: Annotated[RegistryItem, RegistryField("Item", "", registry)]

    with pytest.raises(InputError, match="no item called"):
        Holder(item={"name": "weighted", "weight": 1})
    registry.register(Weighted)
    assert Holder(item={"name": "weighted", "weight": 1}).item == Weighted(weight=1)


def test_nested_change_replaces_only_the_indexed_item():
    example = Example(items=[Weighted(weight=0), Weighted(weight=1)])
    assert example.build_changes("items.1.weight", 0.5) == {"items": (Weighted(weight=0), Weighted(weight=0.5))}
    with pytest.raises(InputError, match='items: Invalid index "2"; expected 0 to 1'):
        example.build_changes("items.2.weight", 0.5)
