"""The location of the state, preferences and lesson progress."""

import os
from pathlib import Path

from PySide6.QtCore import QStandardPaths


def get_data_directory() -> Path:
    """Return ESTIMATOR_LAB_HOME if it is set, and otherwise the app's directory in the platform's data location."""
    platform_directory = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("ESTIMATOR_LAB_HOME") or Path(platform_directory, "estimator-lab"))
