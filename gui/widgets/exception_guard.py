"""Prevents an exception in an event handler from terminating the app."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import cast


def report_exceptions[**P, R](handler: Callable[P, R]) -> Callable[P, R]:
    """Pass the exceptions of `handler` to `sys.excepthook`. PySide can crash if one leaves a nested event handler."""

    @wraps(handler)
    def call_handler(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return handler(*args, **kwargs)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return cast(R, False)  # A handler returns None, which Qt ignores, or whether it consumed the event.

    return call_handler
