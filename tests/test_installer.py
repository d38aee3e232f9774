"""The parts of the installers' build that need no build. `.ci/run` makes the real Linux bundle and tries it."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PySide6.QtGui import QImage

from resources.installer import INSTALLER_DIRECTORY, PROJECT_DIRECTORY, icons, packages, smoke, trimming


def test_every_dependency_is_pinned_to_a_version_that_the_project_allows():
    lines = [
        line for line in (INSTALLER_DIRECTORY / "constraints.txt").read_text().splitlines() if not line.startswith("#")
    ]
    pins = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in map(Requirement, lines)}
    project = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for requirement in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize(("file_format", "render"), [("ico", icons.render_ico), ("icns", icons.render_icns)])
def test_rendered_icons_are_readable_by_qt(qapp, file_format, render):
    image = QImage.fromData(render(), file_format)
    assert image.pixelColor(0, 0).alpha() == 0
    assert image.pixelColor(image.rect().center()).alpha() == 255


def test_uninstaller_empties_directory_before_removing_it(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a$b.dll").touch()
    assert packages.format_removal_commands(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\lib\a$$b.dll"',
        r'RMDir "$INSTDIR\lib"',
    ]


def test_trimming_deletes_unused_files_and_the_directories_that_they_leave(tmp_path):
    required = {
        "lib/PySide6/Qt/plugins/platforms/libqxcb.so",
        "lib/PySide6/Qt/plugins/platforms/libxcb-cursor.so.0.0.0",
        "lib/PySide6/plugins/platforms/qwindows.dll",
        "lib/PySide6/Qt6Core.dll",
        "lib/PySide6/Qt/lib/QtGui.framework/Versions/A/Resources/Info.plist",
        "lib/resources/installer/inventory.pyc",
        "lib/resources/lessons/01.toml",
    }
    unused = {
        "lib/libreadline-2c5f7b8d.so.6.2",
        "lib/PySide6/Qt/plugins/generic/libqevdevmouseplugin.so",
        "lib/PySide6/Qt/plugins/generic/libxkbcommon.so.0.0.0",
        "lib/PySide6/Qt6Lottie.dll",
        "lib/PySide6/designer.exe",
        "lib/resources/installer/setup.nsi",
    }
    for name in required | unused:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    trimming.trim_bundle(tmp_path)
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()} == required
    assert not (tmp_path / "lib/PySide6/Qt/plugins/generic").exists()


@pytest.mark.parametrize(
    ("check", "script", "message"),
    [
        (smoke.check_same_output, "print('Estimator Lab 0')", r"\+Estimator Lab 0"),
        (smoke.check_file_written, "raise SystemExit(3)", "exit status 3"),
        (
            smoke.check_file_written,
            "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()",
            "ZeroDivisionError",
        ),
        (smoke.check_file_written, "open('out.png', 'w').close()", "incomplete"),
    ],
)
def test_smoke_check_fails_for_broken_program(tmp_path, check, script, message):
    with pytest.raises(smoke.CheckError, match=message):
        check([sys.executable, "-c", script], ["--version", "out.png"], tmp_path)
