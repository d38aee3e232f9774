"""One experiment at many values of one parameter."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from engine.core.cancellation import check_cancelled
from engine.core.errors import InputError
from engine.simulation.experiment import ExperimentOf
from engine.simulation.results import ResultRow, ResultTable
from engine.simulation.runner import compute_exact_rows, compute_table
from engine.simulation.scenario import SimulationScenario

PARTIAL_RESULT_INTERVAL_SECONDS = 0.25


@lru_cache(maxsize=2048)
def _get_cache_entry(run_description: str, repetitions: int) -> list[list[ResultRow]]:
    """Return a list to hold one run's rows. The key is text, so that the cache keeps no column of data alive."""
    return []


def sweep_parameter[P: SimulationScenario, PlotData](
    create_experiment: Callable[[P], ExperimentOf[P, PlotData]],
    parameters: P,
    path: str,
    values: Iterable[float],
    repetitions: int = 0,
) -> Iterator[ResultTable]:
    """Yield the table along the parameter at `path`, without the `values` that are invalid for it.

    The rows are exact, and simulated too if `repetitions` is positive. A slow sweep first yields partial tables.
    """
    rows: list[ResultRow] = []
    last_yield_time = time.monotonic()
    for value in values:
        check_cancelled()
        try:
            varied = parameters.replace_with_dependents(**parameters.build_changes(path, value))
        except InputError:
            continue
        entry = _get_cache_entry(repr(varied.run_key), repetitions)
        if not entry and repetitions:
            entry.append(list(compute_table(create_experiment(varied.replace_fields(repetitions=repetitions)), 1)))
        elif not entry:
            entry.append(compute_exact_rows(create_experiment(varied)))
        rows += [row._replace(axis=path, at=value) for row in entry[0]]
        if time.monotonic() > last_yield_time + PARTIAL_RESULT_INTERVAL_SECONDS:
            yield ResultTable(rows)
            last_yield_time = time.monotonic()
    yield ResultTable(rows)
