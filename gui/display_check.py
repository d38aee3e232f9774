"""Checks that a window can open, since Qt aborts the process when it can't."""

import ctypes
import os
import sys
from pathlib import Path

import PySide6

from engine.core.errors import InputError

BASIC_PACKAGES = "libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon0 libglib2.0-0"
WINDOW_PACKAGES = "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"
HEADLESS_HINT = 'With no display, "estimator-lab run FILE" and "estimator-lab screenshot -o OUT.png" still work.'


def _create_library_error(error: Exception, packages: str) -> InputError:
    return InputError(
        f"Qt can't load a system library ({error}).\nOn Debian or Ubuntu, run: sudo apt install {packages}"
    )


def check_libraries() -> None:
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise _create_library_error(error, f"{BASIC_PACKAGES} {WINDOW_PACKAGES}") from None


def check_display() -> None:
    if (
        sys.platform != "linux"
        or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb"
        or os.environ.get("WAYLAND_DISPLAY")
    ):
        return
    if not os.environ.get("DISPLAY"):
        raise InputError(
            f"There is no display to open a window on. Start it from a desktop, or with ssh -X.\n{HEADLESS_HINT}"
        )
    try:
        ctypes.CDLL(str(Path(PySide6.__file__).parent / "Qt" / "plugins" / "platforms" / "libqxcb.so"))
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise _create_library_error(error, WINDOW_PACKAGES) from None
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    has_error = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    if has_error:
        raise InputError(
            f"The display {os.environ['DISPLAY']} does not answer. Check the DISPLAY variable.\n{HEADLESS_HINT}"
        )
