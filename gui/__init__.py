"""The window. It shows what the engine computes, and holds no statistics of its own."""

import PySide6  # noqa: F401  Loaded first, so that pyqtgraph binds to it and no other Qt.
