"""The real app in a process of its own. It runs each line of standard input as Python, and prints the result."""

import sys
import threading
from queue import SimpleQueue

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import main
from gui import app
from gui.window.main_window import MainWindow
from tests.gui import launch_helpers, lesson_helpers

lines = SimpleQueue()


def read_lines():
    for line in sys.stdin:
        lines.put(line)


def run_next_line():
    if not lines.empty():
        window = next(widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow))
        launch_helpers.activate_window(window)
        print(repr(eval(lines.get(), {**vars(launch_helpers), **vars(lesson_helpers), "window": window})), flush=True)
    QTimer.singleShot(10, run_next_line)


app.get_application(headless=True)
threading.Thread(target=read_lines, daemon=True).start()
QTimer.singleShot(0, run_next_line)
sys.exit(main.main(sys.argv[1:]))
