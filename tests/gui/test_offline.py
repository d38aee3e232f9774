"""The app opens no network connection. It is audited in a separate process, from before its first import."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]


def list_open_sockets():
    """Return this process's sockets on Linux, including those that a C library opened."""
    links = set()
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            links.add(str(descriptor.readlink()))
    return {link for link in links if link.startswith("socket:")}


def run_all_features(directory, record_sockets):
    import main
    from engine.experiments import EXPERIMENTS
    from gui import app
    from gui.app import build_window
    from tests.gui.input_helpers import wait_until, wait_until_idle
    from tests.gui.lesson_helpers import LESSON_FIXTURE_PATH, advance_lesson, press_keys, start_lesson

    app.get_application()
    window = build_window(seed=1, data_directory=directory)
    window.show()
    wait_until(window.isActiveWindow)
    for name in EXPERIMENTS:
        window.session.select_experiment(name)
        window.page.document.run.run_to(1)
        wait_until_idle(window)
        record_sockets()
    dock = start_lesson(window)
    press_keys("A")
    advance_lesson(dock)
    for presses in (["F1"], ["Ctrl+/"], ["Alt+H", "A"]):
        window.activateWindow()
        wait_until(window.isActiveWindow)
        press_keys(*presses)
        record_sockets()
    assert main.main(["handout", str(LESSON_FIXTURE_PATH), "--key", "-o", str(directory / "key.pdf")]) == 0
    window.close()


def report_socket_use(directory):
    events, inherited, sockets = [], list_open_sockets(), set()
    sys.addaudithook(lambda event, _: events.append(event) if event.startswith(("socket.", "urllib.")) else None)
    run_all_features(directory, lambda: sockets.update(list_open_sockets() - inherited))
    print("used:", events, sorted(sockets), [name for name in sys.modules if name.endswith("QtNetwork")])

    import socket

    with socket.socket():  # Never connected. It shows that a socket would have been detected.
        print("control:", events, bool(list_open_sockets() - inherited) or sys.platform != "linux")


def test_the_app_opens_no_socket(tmp_path):
    # Without D-Bus or a display, no socket is expected.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DBUS", "XDG", "DISPLAY"))}
    command = [sys.executable, "-m", "tests.gui.test_offline", str(tmp_path)]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
    assert result.stdout.splitlines() == ["used: [] [] []", "control: ['socket.__new__'] True"], result.stderr
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    report_socket_use(Path(sys.argv[1]))
