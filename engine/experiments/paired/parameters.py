"""The parameters of `paired`."""

from typing import TYPE_CHECKING, Annotated, Self, override

import numpy as np

from engine.core.errors import InputError
from engine.core.fields import ChoiceField, NumberField
from engine.core.validation import FieldValues
from engine.inference.interval_methods import ProportionMethod, Wald, Wilson
from engine.inference.model_comparison import COMPARISON_RULES, RULES_FIELD, ComparisonRule
from engine.simulation.scenario import Level, Scenario, create_items, get_item_captions
from engine.tables.columns import COLUMN_NAME_FIELD, MAX_VALUE_COUNT, DataParameters

if TYPE_CHECKING:
    from engine.tables.table import DataTable

DIFFERENCE_SUBJECT = "a - b"
"""The subject of the rows for A's error rate minus B's."""
COUNT_KEYS = ("both_right", "only_a_wrong", "only_b_wrong", "both_wrong")
RATE_INTERVAL_METHODS: dict[str, ProportionMethod] = {"wilson": Wilson(), "wald": Wald()}
INTERVAL_FIELD = ChoiceField(
    "Interval",
    "The interval for each error rate. Wald is the lecture's formula, and fails when errors are few.",
    {name: method.title for name, method in RATE_INTERVAL_METHODS.items()},
)


def _create_count_field(label: str) -> NumberField:
    return NumberField(label, "A count of test examples.", "", (0, MAX_VALUE_COUNT), (0, 1000), is_integer=True)


class PairedParameters(Scenario, DataParameters):
    """A table of predictions is reduced to its contingency counts, which are sufficient for every result."""

    name = "paired"
    column_keys = {"a_column": "only_a_wrong", "b_column": "only_b_wrong"}
    default_data = {"both_right": 820, "only_a_wrong": 20, "only_b_wrong": 45, "both_wrong": 115}

    a_column: Annotated[str, COLUMN_NAME_FIELD] = ""
    b_column: Annotated[str, COLUMN_NAME_FIELD] = ""
    label_column: Annotated[str, COLUMN_NAME_FIELD] = ""
    both_right: Annotated[int, _create_count_field("Both right")] = 0
    only_a_wrong: Annotated[int, _create_count_field("Only A wrong")]
    only_b_wrong: Annotated[int, _create_count_field("Only B wrong")]
    both_wrong: Annotated[int, _create_count_field("Both wrong")] = 0
    a_unanswered: Annotated[int, _create_count_field("Unanswered by A")] = 0
    b_unanswered: Annotated[int, _create_count_field("Unanswered by B")] = 0
    level: Level = 0.95
    interval: Annotated[str, INTERVAL_FIELD] = "wilson"
    rules: Annotated[tuple[ComparisonRule, ...], RULES_FIELD] = create_items(COMPARISON_RULES, *COMPARISON_RULES)

    @property
    def sample_size(self) -> int:
        return self.both_right + self.only_a_wrong + self.only_b_wrong + self.both_wrong

    @property
    def discordant_count(self) -> int:
        return self.only_a_wrong + self.only_b_wrong

    @classmethod
    @override
    def from_table(cls, table: DataTable, raw_values: FieldValues) -> FieldValues:
        from engine.tables.scoring import score_models  # The tables package is slow to import.

        keys = list(cls.column_keys)
        if cls.validate_field(raw_values, "label_column"):
            keys.append("label_column")
        for key in keys:
            if key not in raw_values:
                raise InputError(f"Say which column to use, one of: {', '.join(table.names)}.", key)
        scores = score_models(table, *(cls.validate_field(raw_values, key) for key in keys))
        counts = np.bincount(scores.wrong[0] + 2 * scores.wrong[1], minlength=len(COUNT_KEYS)).tolist()
        return {
            **raw_values,
            **dict(zip(keys, scores.names, strict=True)),
            **dict(zip(COUNT_KEYS, counts, strict=True)),
            **dict(zip(("a_unanswered", "b_unanswered"), scores.unanswered_counts, strict=True)),
            "skipped": scores.skipped,
        }

    @override
    def validate_fields(self) -> None:
        if not 1 <= self.sample_size <= MAX_VALUE_COUNT:
            raise InputError(f"The four counts must add up to between 1 and {MAX_VALUE_COUNT:,}.", "both_right")

    @override
    def replace_with_dependents(self, **changes: object) -> Self:
        if changes.keys() & COUNT_KEYS:  # Edited counts no longer describe the table's blank cells.
            changes = {"a_unanswered": 0, "b_unanswered": 0, "skipped": 0, **changes}
        return self.replace_fields(**changes)

    @override
    def get_captions(self) -> dict[str, str]:
        return {
            "a": f"A: {self.a_column}" if self.a_column else "A",
            "b": f"B: {self.b_column}" if self.b_column else "B",
            DIFFERENCE_SUBJECT: "A − B",
            **get_item_captions(self.rules),
        }
