"""Cooperative cancellation from another thread, without passing a flag through every call."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_cancel_event: ContextVar[Event | None] = ContextVar("cancel", default=None)


class CancelledError(Exception):
    """Raised by `check_cancelled` once the computation has been cancelled."""


@contextmanager
def enable_cancellation(event: Event) -> Iterator[None]:
    """Inside this block, `check_cancelled` raises once `event` is set."""
    token = _cancel_event.set(event)
    try:
        yield
    finally:
        _cancel_event.reset(token)


def check_cancelled() -> None:
    """Raise CancelledError if the current context is cancelled. Call it after about every 10 ms of work."""
    event = _cancel_event.get()
    if event is not None and event.is_set():
        raise CancelledError
