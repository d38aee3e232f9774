"""Loads and lists everything that the app loads lazily. The frozen app and the source must give the same list."""

import dis
import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

import resources


def iter_module_names() -> Iterator[str]:
    for package in ("engine", "gui"):
        yield package
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            yield module.name


def list_resource_files() -> list[Path]:
    """Return the paths of the bundled resources, relative to the resources directory."""
    paths = (path.relative_to(resources.DIRECTORY) for path in resources.DIRECTORY.rglob("*") if path.is_file())
    return [path for path in paths if path.parts[0] != "installer" and path.suffix not in (".py", ".pyc")]


def _iter_imports(code: CodeType) -> Iterator[str]:
    """Yield the names of the modules that `code` imports, including inside functions."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _iter_imports(instruction.argval)


def iter_inventory() -> Iterator[str]:
    from PySide6.QtGui import QIcon, QImage

    from gui import app
    from gui.widgets import typesetting

    app.get_application(headless=True)
    for name in sorted(iter_module_names()):
        loader = importlib.import_module(name).__loader__
        for imported_name in _iter_imports(loader.get_code(name)):  # type: ignore[union-attr]
            importlib.import_module(imported_name)
        yield name
    yield from sorted(path.as_posix() for path in list_resource_files())
    icon = str(resources.DIRECTORY / "icon.svg")
    yield f"SVG image {QImage(icon).width()}, SVG icon {QIcon(icon).pixmap(512).width()}"
    formula = typesetting.create_renderer(r"\hat\sigma^2 = \frac{1}{m} \sum_i (x_i - \bar x)^2", "#000000").viewBoxF()
    yield f"formula {formula.width():.1f} by {formula.height():.1f}"
