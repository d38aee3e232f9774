"""The parameters of `comparison`."""

from typing import Annotated, Self, override

from engine.core.errors import InputError
from engine.core.fields import NumberField
from engine.core.validation import FieldValues
from engine.inference.model_comparison import COMPARISON_RULES, RULES_FIELD, ComparisonRule
from engine.simulation.scenario import (
    Level,
    SimulationScenario,
    create_items,
    create_sample_size_field,
    get_item_captions,
)


class ComparisonParameters(SimulationScenario):
    name = "comparison"

    sample_size: Annotated[int, create_sample_size_field((10, 20_000), label="Test-set size")] = 1000
    error_a: Annotated[float, NumberField("Error of A", "A's true error rate.", "", (0, 1), (0, 0.5))] = 0.1
    error_b: Annotated[float, NumberField("Error of B", "B's true error rate.", "", (0, 1), (0, 0.5))] = 0.13
    both_wrong: Annotated[
        float, NumberField("Both wrong", "The share of examples that both get wrong.", "", (0, 1), (0, 1))
    ]
    level: Level = 0.95
    rules: Annotated[tuple[ComparisonRule, ...], RULES_FIELD] = create_items(COMPARISON_RULES, *COMPARISON_RULES)

    @property
    def both_wrong_range(self) -> tuple[float, float]:
        """The Fréchet bounds on `both_wrong`, given the two error rates."""
        maximum = min(self.error_a, self.error_b)
        return min(maximum, max(0.0, round(self.error_a + self.error_b - 1, 15))), maximum

    @property
    def better_model(self) -> str | None:
        """The model, "A" or "B", with the lower true error rate; None if the rates are equal."""
        if self.error_a == self.error_b:
            return None
        return "A" if self.error_a < self.error_b else "B"

    @property
    def main_quantity(self) -> str:
        """The result quantity that is a rule's power, or its size if the error rates are equal."""
        return {"A": "a_wins", "B": "b_wins", None: "any_winner"}[self.better_model]

    @classmethod
    @override
    def apply_defaults(cls, raw_values: FieldValues) -> FieldValues:
        """Default `both_wrong` to its value for independent errors."""
        product = cls.validate_field(raw_values, "error_a") * cls.validate_field(raw_values, "error_b")
        return {"both_wrong": float(f"{product:.15g}"), **raw_values}

    @override
    def validate_fields(self) -> None:
        minimum, maximum = self.both_wrong_range
        if not minimum - 1e-14 <= self.both_wrong <= maximum + 1e-14:
            raise InputError(
                f"With error rates of {self.error_a:g} and {self.error_b:g}, the share that both get wrong "
                f"must be from {minimum:g} to {maximum:g}, not {self.both_wrong:g}.",
                "both_wrong",
            )

    @override
    def get_slider_range(self, key: str) -> tuple[float, float] | None:
        return self.both_wrong_range if key == "both_wrong" else None

    @override
    def replace_with_dependents(self, **changes: object) -> Self:
        """When an error rate changes, keep independent errors independent; otherwise clamp `both_wrong`."""
        if "both_wrong" in changes or not changes.keys() & {"error_a", "error_b"}:
            return self.replace_fields(**changes)
        independent = self.replace_fields(**changes, both_wrong=None)
        if self == self.replace_fields(both_wrong=None):
            return independent
        minimum, maximum = independent.both_wrong_range
        return independent.replace_fields(both_wrong=min(maximum, max(minimum, self.both_wrong)))

    @override
    def get_captions(self) -> dict[str, str]:
        return get_item_captions(self.rules)
