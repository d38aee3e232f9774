"""Files that ship with the app."""

from pathlib import Path

DIRECTORY = Path(__file__).parent
