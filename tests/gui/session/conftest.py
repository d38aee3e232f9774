from threading import Event

import pytest

from gui.session.worker import Worker
from tests.engine.support import ESTIMATORS_EXPERIMENT

TIMEOUT_SECONDS = 30


class SimulationGate:
    """Blocks the simulation thread inside each batch of one sample size, until `release` is set."""

    sample_size = 7

    def __init__(self):
        self.entered = Event()
        self.release = Event()

    def wait_until_entered(self):
        assert self.entered.wait(TIMEOUT_SECONDS)


@pytest.fixture
def worker():
    worker = Worker(thread_count=1)
    yield worker
    worker.shutdown()


@pytest.fixture
def gate(worker, monkeypatch):
    gate = SimulationGate()
    simulate_batch = ESTIMATORS_EXPERIMENT.simulate_batch

    def simulate_after_release(experiment, *batch):
        if experiment.parameters.sample_size == gate.sample_size:
            gate.entered.set()
            assert gate.release.wait(TIMEOUT_SECONDS)
        return simulate_batch(experiment, *batch)

    monkeypatch.setattr(ESTIMATORS_EXPERIMENT, "simulate_batch", simulate_after_release)
    yield gate
    gate.release.set()
