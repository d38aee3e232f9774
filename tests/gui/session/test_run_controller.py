import pytest

from engine import experiments
from gui.session.run_controller import RunController
from tests.engine.support import ESTIMATORS_EXPERIMENT, build_scenario
from tests.gui.input_helpers import wait_until


@pytest.fixture
def run(qapp, qtbot, worker):
    """An active controller, paused before its first repetition."""
    scenario = build_scenario("estimators", sample_size=5, repetitions=50)
    run = RunController(worker, scenario)
    run.restart(scenario, is_playing=False)
    run.activate()
    wait_until(lambda: run.is_idle)
    yield run
    run.deactivate()


def test_stepping_then_playing_equals_direct_run(run):
    run.step_to(1)
    assert not run.is_running
    wait_until(lambda: run.is_idle)
    assert run.completed_repetitions == 1
    run.play()
    wait_until(lambda: run.is_idle)
    assert list(run.snapshot.table) == list(experiments.compute_table(run.scenario))


def test_scenario_change_during_batch_emits_no_stale_snapshot(run, gate):
    snapshots = []
    run.snapshot_ready.connect(lambda snapshot: snapshots.append(snapshot))
    run.run_to(20)
    run.set_scenario(run.scenario.replace_fields(sample_size=gate.sample_size))
    gate.wait_until_entered()
    run.set_scenario(run.scenario.replace_fields(sample_size=9))
    assert run.is_awaiting_snapshot
    gate.release.set()
    wait_until(lambda: run.is_idle)
    assert {snapshot.parameters.sample_size for snapshot in snapshots} == {9}
    assert run.completed_repetitions == 20


def test_blocked_worker_makes_run_overdue_until_snapshot_arrives(run, gate):
    run.restart(run.scenario.replace_fields(sample_size=gate.sample_size))
    gate.wait_until_entered()
    wait_until(lambda: run.is_overdue)
    gate.release.set()
    wait_until(lambda: run.is_idle)
    assert not run.is_overdue


def test_failure_stops_playback_and_keeps_last_snapshot(run, monkeypatch):
    errors, snapshot = [], run.snapshot
    run.failed.connect(lambda error: errors.append(type(error)))
    monkeypatch.setattr(ESTIMATORS_EXPERIMENT, "simulate_batch", lambda *_: 1 / 0)
    run.play()
    wait_until(lambda: run.is_idle)
    assert (errors, run.is_playing) == ([ZeroDivisionError], False)
    assert run.snapshot is snapshot
