"""The Python environments that freeze the app. Each holds only the pinned packages."""

import json
import os
import shutil
import sys
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from resources.installer import INSTALLER_DIRECTORY, wine_dlls
from resources.installer.commands import run_command

CONSTRAINTS_PATH = INSTALLER_DIRECTORY / "constraints.txt"
PIP_COMMAND = (sys.executable, "-m", "pip")
INSTALL_ARGUMENTS = ("install", "--quiet", "--no-deps", "--only-binary=:all:")
WINE_PYTHON_VERSION = "3.14"  # The newest that conda-forge has for Windows.

PythonRunner = Callable[..., str]
"""Runs Python with these arguments, in the project directory."""


def _ensure_environment(directory: Path, create: Callable[[Path], None]) -> Path:
    """Return `directory`, after rebuilding it with `create` if the Python version or the pins have changed."""
    stamp_path = directory / "made-from.txt"
    expected_stamp = sys.version + CONSTRAINTS_PATH.read_text(encoding="utf-8")
    if not stamp_path.exists() or stamp_path.read_text(encoding="utf-8") != expected_stamp:
        shutil.rmtree(directory, ignore_errors=True)
        create(directory)
        stamp_path.write_text(expected_stamp, encoding="utf-8")
    return directory


def _create_native_environment(directory: Path) -> None:
    venv.create(directory, symlinks=os.name != "nt")
    run_command(*PIP_COMMAND, "--python", directory, *INSTALL_ARGUMENTS, f"--requirement={CONSTRAINTS_PATH}")


def _create_windows_environment(directory: Path) -> None:
    run_command(
        "micromamba",
        "create",
        "-y",
        "-p",
        directory,
        "-c",
        "conda-forge",
        "--platform=win-64",
        f"python={WINE_PYTHON_VERSION}",
    )
    shutil.rmtree(directory / "lib", ignore_errors=True)  # Wine would mistake it for Lib.
    for record in (directory / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text(encoding="utf-8"))
        if (licence_directory := Path(package["extracted_package_dir"], "info", "licenses")).exists():
            shutil.copytree(licence_directory, directory / "licences" / package["name"])
    shutil.rmtree(directory / "conda-meta")  # Otherwise cx_Freeze expects conda's layout of the packages.
    # pip evaluates markers for the host, whatever --platform says.
    lines = (
        line.partition(";")
        for line in CONSTRAINTS_PATH.read_text(encoding="utf-8").splitlines()
        if not line.startswith("#")
    )
    pins = [pin for pin, _, marker in lines if not marker or "win32" in marker]
    options = ("--no-compile", "--platform=win_amd64", f"--python-version={WINE_PYTHON_VERSION}")
    run_command(*PIP_COMMAND, *INSTALL_ARGUMENTS, *options, "--target", directory / "Lib" / "site-packages", *pins)
    wine_dlls.create_dlls(directory, directory / "wine-dlls")


def create_native_runner(work_directory: Path) -> PythonRunner:
    return partial(
        run_command,
        _ensure_environment(work_directory / "env", _create_native_environment)
        / ("Scripts/python" if os.name == "nt" else "bin/python"),
    )


def create_wine_runner(work_directory: Path) -> PythonRunner:
    directory = _ensure_environment(work_directory / "env", _create_windows_environment)
    prefix = work_directory / "wine"
    run_in_wine = partial(
        run_command,
        "wine",
        WINEPREFIX=str(prefix),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES=wine_dlls.OVERRIDES,
        WINEPATH=f"Z:{directory};Z:{directory}/Library/bin",
    )
    run_in_wine("winecfg", "-v", "win10")
    run_command("wineserver", "-w", WINEPREFIX=str(prefix))  # Until it exits, it may still write its own DLLs.
    shutil.copytree(directory / "wine-dlls", prefix / "drive_c" / "windows" / "system32", dirs_exist_ok=True)
    return partial(run_in_wine, directory / "python.exe")
