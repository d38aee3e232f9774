"""Checks a frozen app against the source. Run it with the pinned packages' Python, such as build/linux/env's."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from difflib import unified_diff
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parents[2]
SOURCE_COMMAND = (sys.executable, "-m", "resources.installer.entry")
TIMEOUT_SECONDS = 120
WORKBOOK_SCENARIO = """\
format = 1
experiment = "estimators"
seed = 3
repetitions = 2000
estimators = ["mean", "median"]
population = {name = "data", file = "pulse-sheet.xlsx", column = "pulse"}
"""
ARGUMENTS_BY_OUTPUT_FILE = {
    "window.png": ["screenshot"],
    "lesson.png": ["screenshot", "--lesson", "1"],
    "workbook.png": ["screenshot", "workbook.toml"],
    "figure.png": ["export", "workbook.toml"],
    "figure.svg": ["export", "workbook.toml"],
    "figure.pdf": ["export", "workbook.toml"],
    "handout.pdf": ["handout", "1", "--key"],
}
COMPLETENESS_MARKERS = {".png": b"IEND", ".svg": b"</svg>", ".pdf": b"/FontFile"}
"""Byte strings that occur only in a complete image, or in a PDF with embedded fonts."""


class CheckError(Exception):
    pass


def _run_program(program: Sequence[str], arguments: Sequence[str], directory: Path) -> list[str]:
    variables = os.environ | ({"PYTHONPATH": str(PROJECT_DIRECTORY)} if program == SOURCE_COMMAND else {})
    try:
        process = subprocess.run(
            [*program, *arguments],
            cwd=directory,
            env=variables,
            input=b"",
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise CheckError(
            f"timed out after {TIMEOUT_SECONDS} s\n{(error.stderr or b'').decode(errors='replace')}"
        ) from None
    # An exception in a Qt slot is printed, and doesn't change the exit status.
    if process.returncode or b"Traceback" in process.stderr:
        raise CheckError(f"exit status {process.returncode}\n{process.stderr.decode(errors='replace')}")
    return process.stdout.decode().splitlines()


def check_same_output(program: Sequence[str], arguments: Sequence[str], directory: Path) -> None:
    expected, actual = _run_program(SOURCE_COMMAND, arguments, directory), _run_program(program, arguments, directory)
    if actual != expected or not actual:
        raise CheckError("\n".join(unified_diff(expected, actual, "source", "frozen", lineterm="", n=1)))


def check_file_written(program: Sequence[str], arguments: Sequence[str], directory: Path) -> None:
    path = directory / arguments[-1]
    path.unlink(missing_ok=True)
    _run_program(program, arguments, directory)
    if not path.exists() or COMPLETENESS_MARKERS[path.suffix] not in path.read_bytes():
        raise CheckError(f"{path} is missing or incomplete")


def run_checks(program: Sequence[str], directory: Path) -> bool:
    samples = PROJECT_DIRECTORY / "tests" / "engine"
    scenarios = sorted((samples / "io" / "format-1").glob("*.toml"))
    directory.mkdir(parents=True, exist_ok=True)
    for path in (*scenarios, samples / "tables" / "files" / "pulse-sheet.xlsx"):
        shutil.copy(path, directory)
    (directory / "workbook.toml").write_text(WORKBOOK_SCENARIO, encoding="utf-8")
    checks = {
        "the same modules, files, plugins and formula": (check_same_output, ["--inventory"]),
        f"the same tables from {len(scenarios)} scenarios": (
            check_same_output,
            ["run", *(path.name for path in scenarios)],
        ),
        "the same table from a workbook": (check_same_output, ["run", "workbook.toml"]),
        "the same text from a lesson": (check_same_output, ["check", "1"]),
        **{
            name: (check_file_written, [*arguments, "-o", name]) for name, arguments in ARGUMENTS_BY_OUTPUT_FILE.items()
        },
    }
    failure_count = 0
    for name, (check, arguments) in checks.items():
        try:
            check(program, arguments, directory)
            print(f"ok      {name}", flush=True)
        except CheckError as error:
            print(f"FAILED  {name}: {error}", flush=True)
            failure_count += 1
    print(f"smoke: {len(checks) - failure_count} passed, {failure_count} failed")
    return not failure_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the working directory, which also receives the output files")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="the command that starts the app from that directory")
    arguments = parser.parse_args()
    sys.exit(not run_checks(arguments.program, arguments.directory))
