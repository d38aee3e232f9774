from threading import Event

import pytest

from engine import experiments
from engine.simulation import runner
from gui.session.worker import RunRequest
from tests.engine.support import ESTIMATORS_EXPERIMENT, build_scenario
from tests.gui.input_helpers import wait_until

pytestmark = pytest.mark.usefixtures("qapp")


def create_request(request_id, sample_size):
    return RunRequest(request_id, build_scenario("estimators", sample_size=sample_size, repetitions=50), 1, 50)


def collect_results(worker, is_last=lambda result: result.is_complete):
    results = []

    def has_last_result():
        if result := worker.take_result():
            results.append(result)
        return result and is_last(result)

    wait_until(has_last_result)
    return results


def test_complete_result_equals_direct_run(worker):
    worker.submit_request(request := create_request(1, 5))
    assert list(collect_results(worker)[-1].snapshot.table) == list(experiments.compute_table(request.scenario))


def test_request_superseded_during_batch_yields_no_result(worker, gate):
    worker.submit_request(create_request(1, gate.sample_size))
    gate.wait_until_entered()
    worker.submit_request(create_request(2, 5))
    gate.release.set()
    assert {result.request.request_id for result in collect_results(worker)} == {2}


def test_blocked_theory_does_not_delay_simulated_result(worker, monkeypatch):
    release = Event()
    compute_exact_rows = runner.compute_exact_rows
    monkeypatch.setattr(
        runner, "compute_exact_rows", lambda experiment: release.wait(60) and compute_exact_rows(experiment)
    )
    worker.submit_request(create_request(1, 5))
    try:
        result = collect_results(worker, lambda result: result.snapshot.completed_repetitions == 50)[-1]
    finally:
        release.set()
    assert not result.is_complete
    assert result.snapshot.table.get("mean", "bias").exact is None
    assert collect_results(worker)[-1].snapshot.table.get("mean", "bias").exact == 0


def test_exception_is_returned_and_next_request_runs(worker):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ESTIMATORS_EXPERIMENT, "simulate_batch", lambda *_: 1 / 0)
        worker.submit_request(create_request(1, 5))
        assert isinstance(collect_results(worker)[-1].error, ZeroDivisionError)
    worker.submit_request(create_request(2, 6))
    result = collect_results(worker)[-1]
    assert (result.error, result.snapshot.completed_repetitions) == (None, 50)
