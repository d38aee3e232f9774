"""Random tables that hold nothing but data, so that any question about one is a false positive."""

import numpy as np

DISTRIBUTIONS = {
    "binary": lambda rng, size: rng.integers(0, 2, size),
    "ratings": lambda rng, size: rng.integers(1, 6, size),
    "digits": lambda rng, size: rng.integers(0, 11, size),
    "counts": lambda rng, size: rng.poisson(2, size),
    "scores": lambda rng, size: rng.integers(0, 101, size),
    "half marks": lambda rng, size: rng.integers(8, 21, size) / 2,
    "temperatures": lambda rng, size: rng.normal(3, 6, size).round(),
    "heights": lambda rng, size: rng.normal(170, 9, size).round(1),
    "durations": lambda rng, size: rng.exponential(30, size).round(),
    "incomes": lambda rng, size: rng.lognormal(7, 1.5, size).round(2),
    "noise": lambda rng, size: rng.normal(0, 1, size).round(3),
}


def generate_table(rng):
    """Return the distribution's name, the row count, the CSV text and the values of its column x."""
    name = rng.choice(list(DISTRIBUTIONS))
    row_count = int(rng.choice([4, 6, 10, 20, 50, 150]))
    blank_probability = rng.choice([0, 0, 0.08])

    def blank_random_cells(cells):
        return ["" if rng.random() < blank_probability else cell for cell in cells]

    def draw_numbers():
        return [f"{value:.10g}" for value in DISTRIBUTIONS[name](rng, row_count)]

    optional_columns = {
        "id": [str(index + 1) for index in range(row_count)],
        "name": [f"P{index}" for index in range(row_count)],
        "group": blank_random_cells(rng.choice(["a", "b", "c"], row_count).tolist()),
        "y": blank_random_cells(draw_numbers()),
        "z": draw_numbers(),
    }
    columns = {key: cells for key, cells in optional_columns.items() if rng.random() < 0.5}
    numbers = draw_numbers()
    columns["x"] = numbers[:2] + blank_random_cells(numbers[2:])
    text = "\n".join(map(",".join, [list(columns), *zip(*columns.values(), strict=True)]))
    return name, row_count, text, np.array([cell for cell in columns["x"] if cell], float).tolist()
