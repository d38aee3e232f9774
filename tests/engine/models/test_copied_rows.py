import numpy as np
import pytest
from scipy import special

from engine.models.copied_rows import group_copies

SEEDS = range(100)


def count_tables_with_copies(draw_table):
    tables = (draw_table(np.random.default_rng(seed)) for seed in SEEDS)
    return sum(group_copies(x, y).max() < len(x) - 1 for x, y in tables)


@pytest.mark.parametrize("slope", [0.5, 1, 3, 100])
@pytest.mark.parametrize("replicate_count", [2, 3, 5, 10, 40])
@pytest.mark.parametrize("base", [2.0, 10 ** (1 / 3)])
def test_binary_replicates_at_geometric_doses_are_not_copies(base, replicate_count, slope):
    def draw_table(rng):
        exponents = np.repeat(np.arange(14), replicate_count)
        return base**exponents, 1.0 * (rng.random(len(exponents)) < special.expit(slope * (exponents - 6.5)))

    assert count_tables_with_copies(draw_table) <= 2


@pytest.mark.parametrize("level_count", [5, 10, 20, 50])
@pytest.mark.parametrize("replicate_count", [2, 3, 10, 40])
@pytest.mark.parametrize("is_balanced", [True, False])
def test_rounded_replicates_with_little_noise_are_not_copies(level_count, replicate_count, is_balanced):
    def draw_table(rng):
        row_count = level_count * replicate_count
        x = np.arange(row_count) % level_count if is_balanced else rng.integers(level_count, size=row_count)
        return x, np.round(2.2 * x + 0.4 * rng.normal(size=row_count))

    assert count_tables_with_copies(draw_table) <= 2


def test_rounded_responses_at_rarely_repeated_x_are_not_copies():
    def draw_table(rng):
        x = rng.integers(200, size=60)
        return x, np.round(2.2 * x + 0.4 * rng.normal(size=60))

    assert count_tables_with_copies(draw_table) <= 2


@pytest.mark.parametrize(("row_count", "copy_count"), [(8, 5), (9, 10), (6, 6), (4, 2), (5, 30), (12, 3)])
@pytest.mark.parametrize("decimals", [2, 15])
@pytest.mark.parametrize("rows_per_x", [1, 2])
def test_small_repeated_table_has_one_group_per_original_row(row_count, copy_count, decimals, rows_per_x):
    def is_grouped_correctly(rng):
        x = np.arange(row_count) // rows_per_x
        y = (x + 3 * rng.normal(size=row_count)).round(decimals)
        groups = group_copies(np.tile(x, copy_count), np.tile(y, copy_count))
        return groups.tolist() == list(range(row_count)) * copy_count

    # A few rounded values can lie on a coarse lattice by coincidence.
    min_correct_count = 100 if decimals == 15 else 95
    assert sum(is_grouped_correctly(np.random.default_rng(seed)) for seed in SEEDS) >= min_correct_count


def test_unequally_repeated_rows_of_small_table_are_grouped():
    x, y = np.random.default_rng(1).normal(size=(2, 6))
    rows = np.repeat(np.arange(6), [6, 5, 7, 6, 6, 9])
    assert group_copies(x[rows], y[rows]).tolist() == rows.tolist()


@pytest.mark.parametrize("copy_count", [1, 20, 300])
def test_copies_with_continuous_x_and_binary_y_are_grouped(copy_count):
    rng = np.random.default_rng(1)
    x = rng.normal(size=80)
    y = 1.0 * (x + rng.normal(size=80) > 0)
    rows = np.append(np.arange(80), rng.integers(80, size=copy_count))
    assert group_copies(x[rows], y[rows]).tolist() == rows.tolist()


def test_constant_table_has_no_copies():
    assert group_copies(np.ones(20), np.ones(20)).tolist() == list(range(20))
