"""The commands that need no window: their output, exit status and error messages."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import main
from engine import __version__

COMMAND = [sys.executable, str(Path(main.__file__))]
SCENARIO = """
experiment = "estimators"
repetitions = 500
sample_size = 4
estimators = ["variance-m", {name = "variance-m-minus-1", label = "=1+1"}]
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's signals, limits or devices.")


@pytest.fixture
def scenario_path(tmp_path):
    path = tmp_path / "Übung é" / "größe.toml"
    path.parent.mkdir()
    path.write_text(SCENARIO, encoding="utf-8")
    return path


@pytest.fixture
def run_command(capsys):
    def run_main(*arguments):
        try:
            status = main.main([str(argument) for argument in arguments])
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run_main


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_all_formats_hold_the_same_table(run_command, scenario_path):
    (_, as_json, _), (_, as_csv, _), (status, as_table, error) = (
        run_command("run", scenario_path, "--format", name) for name in ("json", "csv", "table")
    )
    result = json.loads(as_json)
    assert (status, error, result["repetitions"]) == (0, "", 500)
    assert result["scenario"]["population"] == {"name": "gaussian", "mean": 0, "sd": 1}
    assert as_csv.startswith("subject,quantity,axis,at,simulated,mc_error,exact,observed,note\n")
    for row, cells in zip(result["rows"], read_csv(as_csv), strict=True):
        assert {key: cell.lstrip("'") for key, cell in cells.items() if cell} == {key: str(row[key]) for key in row}
    assert "runs 0.25 low on average" in as_table
    assert len(as_table.splitlines()) == 4 + len(result["rows"])


def test_results_depend_on_seed_but_not_on_thread_count(run_command, scenario_path):
    scenario_path.write_text('experiment = "estimators"')
    runs = [
        run_command("run", scenario_path, "--format", "csv", "--seed", seed, "--threads", n)
        for seed, n in ("71", "73", "81")
    ]
    assert runs[0] == runs[1] != runs[2]


def test_invalid_files_are_reported_with_status_2_and_valid_files_still_run(run_command, scenario_path, tmp_path):
    (tmp_path / "bad.toml").write_text('experiment = "estimators"\nsample_size = 0')
    paths = tmp_path / "bad.toml", scenario_path, tmp_path / "gone.toml", tmp_path, scenario_path
    status, output, error = run_command("run", *paths, "--format", "json")
    invalid_error, missing_error, directory_error = error.splitlines()
    assert (status, [json.loads(line)["repetitions"] for line in output.splitlines()]) == (2, [500, 500])
    assert "bad.toml: sample_size: Sample size must be a whole number from 1 to 100,000, not 0." in invalid_error
    assert "gone.toml: It can't be opened" in missing_error
    assert "can't be opened" in directory_error


@pytest.mark.parametrize("option", [("--threads", "0"), ("--seed", "x"), ("--format", "xml")])
def test_invalid_option_is_named_in_error(run_command, scenario_path, option):
    status, output, error = run_command("run", scenario_path, *option)
    assert (status, output) == (2, "")
    assert f"argument {option[0]}" in error


def test_version_option_prints_version(run_command):
    assert run_command("--version") == (0, f"Estimator Lab {__version__}\n", "")


@pytest.mark.parametrize(("command", "accepts_table"), [("open", True), ("screenshot", False)])
def test_help_offers_table_files_only_where_they_are_accepted(run_command, command, accepts_table):
    status, output, _ = run_command(command, "--help")
    assert status == 0
    assert "a scenario" in output
    assert ("table" in output) == accepts_table


@pytest.mark.parametrize("file_format", ["csv", "json"])
def test_export_writes_what_run_prints(run_command, scenario_path, file_format):
    path = scenario_path.with_suffix(f".{file_format}")
    assert run_command("export", scenario_path, "-o", path) == (0, "", "")
    assert path.read_text(encoding="utf-8") == run_command("run", scenario_path, "--format", file_format)[1]


def test_repetition_export_matches_run_and_escapes_formula_like_label(run_command, scenario_path):
    written = {}
    for content in ("samples", "estimates"):
        assert run_command("export", scenario_path, "-o", scenario_path.with_suffix(".csv"), "--each", content)[0] == 0
        written[content] = scenario_path.with_suffix(".csv").read_text().splitlines()
    samples, estimates = (np.loadtxt(lines[1:], delimiter=",") for lines in written.values())
    table = read_csv(run_command("run", scenario_path, "--format", "csv")[1])
    assert [lines[0] for lines in written.values()] == ["repetition,x1,x2,x3,x4", "repetition,variance-m,'=1+1"]
    assert {row["subject"] for row in table} == {"population", "variance-m", "'=1+1"}
    assert (estimates[:, 0] == np.arange(1, 501)).all()
    assert estimates[:, 1] == pytest.approx(samples[:, 1:].var(axis=1))
    assert float(table[1]["simulated"]) == pytest.approx(estimates[:, 1].mean() - 1)


@pytest.mark.parametrize(
    ("name", "options", "expected_message"),
    [
        ("out.xls", (), "must end in"),
        ("out.json", ("--each", "samples"), "must end in .csv"),
        ("no/out.csv", (), "can't be written"),
    ],
)
def test_invalid_output_path_is_reported(run_command, scenario_path, name, options, expected_message):
    status, _, error = run_command("export", scenario_path, "-o", scenario_path.parent / name, *options)
    assert status == 2
    assert expected_message in error
    assert list(scenario_path.parent.iterdir()) == [scenario_path]


def test_read_only_target_is_preserved(run_command, scenario_path):
    path = scenario_path.with_suffix(".csv")
    path.write_text("old")
    path.chmod(0o444)
    status, _, error = run_command("export", scenario_path, "-o", path)
    assert (status, path.read_text()) == (2, "old")
    assert "read-only" in error


def test_run_imports_neither_qt_nor_scipy_stats_and_ignores_locale(scenario_path):
    environment = {
        **os.environ,
        "PYTHONPROFILEIMPORTTIME": "1",
        "LC_ALL": "de_DE.ISO-8859-1",
        "PYTHONIOENCODING": "ascii",
    }
    process = subprocess.run([*COMMAND, "run", scenario_path], capture_output=True, encoding="utf-8", env=environment)
    assert "“Divide by m” runs 0.25 low" in process.stdout
    assert "numpy" in process.stderr
    assert not [name for name in ("PySide6", "pyqtgraph", "scipy.stats") if name in process.stderr]


@linux_only
def test_closed_pipe_exits_without_error(scenario_path):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = subprocess.run([*COMMAND, "run", scenario_path], stdout=write_descriptor, stderr=subprocess.PIPE)
    os.close(write_descriptor)
    assert (process.returncode, process.stderr) == (0, b"")


@linux_only
def test_full_disk_is_reported(scenario_path):
    with Path("/dev/full").open("w") as full:
        process = subprocess.run([*COMMAND, "run", scenario_path], stdout=full, stderr=subprocess.PIPE, text=True)
    assert process.returncode == 2
    assert process.stderr == "estimator-lab: The results can't be written: No space left on device.\n"


@linux_only
def test_sigint_exits_without_traceback_and_preserves_target(scenario_path):
    scenario_path.write_text('experiment = "estimators"\nrepetitions = 1_000_000_000_000')
    path = scenario_path.with_suffix(".csv")
    path.write_text("old")
    # A test runner in the background has Ctrl-C ignored, and would pass that on.
    program = "import signal, sys, main; signal.signal(2, signal.default_int_handler); sys.exit(main.main())"
    command = [sys.executable, "-c", program, "export", scenario_path, "-o", path]
    with subprocess.Popen(command, cwd=Path(main.__file__).parent, stderr=subprocess.PIPE) as process:
        try:
            while process.poll() is None and len(list(path.parent.iterdir())) < 3:  # Wait for the temporary file.
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()
    assert (path.read_text(), set(path.parent.iterdir())) == ("old", {scenario_path, path})
