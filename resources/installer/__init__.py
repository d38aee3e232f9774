"""Builds the installers. None of this is in the wheel."""

from pathlib import Path

INSTALLER_DIRECTORY = Path(__file__).resolve().parent
PROJECT_DIRECTORY = INSTALLER_DIRECTORY.parents[1]
