"""Freezes the app with cx_Freeze, on any of the three systems. build.py runs it in the pinned environment."""

import sys
from pathlib import Path

import cx_Freeze

from engine import __version__
from resources.installer import INSTALLER_DIRECTORY, icons, licensing, trimming

NAME = "estimator-lab"
FULLY_INCLUDED_PACKAGES = ["engine", "gui", "ziamath", "ziafont", "latex2mathml"]
# pyqtgraph imports these by a computed name, which cx_Freeze can't follow.
DYNAMIC_IMPORTS = ["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets", "PySide6.QtSvg"]
# From Python and the wheels. The include_msvcr option would download it instead.
VISUAL_CPP_RUNTIME = ["vcruntime140*.dll", "msvcp140*.dll"]


def create_executables(work_directory: Path) -> list[cx_Freeze.Executable]:
    script = INSTALLER_DIRECTORY / "entry.py"
    if sys.platform != "win32":
        return [cx_Freeze.Executable(script, target_name=NAME)]
    # A Windows program either always has a console or never prints, so there is one of each.
    return [
        cx_Freeze.Executable(script, target_name=name, base=base, icon=work_directory / "icon.ico")
        for name, base in ((NAME, "console"), ("Estimator Lab", "gui"))
    ]


def freeze_app(work_directory: Path) -> None:
    bundle = work_directory / NAME
    icons.write_icons(work_directory)
    options: dict[str, dict[str, object]] = {
        "build": {"build_base": str(work_directory)},
        "egg_info": {"egg_base": str(work_directory)},
        "build_exe": {
            "build_exe": str(bundle),
            "packages": FULLY_INCLUDED_PACKAGES,
            "includes": DYNAMIC_IMPORTS,
            "excludes": trimming.EXCLUDED_MODULES,
            "bin_includes": [*(f"{name}.so*" for name in trimming.BUNDLED_SYSTEM_LIBRARIES), *VISUAL_CPP_RUNTIME],
            "no_compress": True,  # The installers compress better, and the app starts sooner.
            "silent_level": 1,
        },
    }
    if sys.platform == "darwin":
        options["bdist_mac"] = {
            "bundle_name": "Estimator Lab",
            "iconfile": str(work_directory / "icon.icns"),
            "plist_items": [
                ("CFBundleIdentifier", "org.estimator-lab.app"),
                ("CFBundleShortVersionString", __version__),
                ("LSMinimumSystemVersion", "14.0"),
            ],
        }
    distribution = cx_Freeze.setup(
        name=NAME,
        version=__version__,
        description="Estimator Lab",
        executables=create_executables(work_directory),
        options=options,
        script_args=["build_exe"],
    )
    trimming.trim_bundle(bundle)
    licensing.collect_licences(bundle)
    if sys.platform == "darwin":
        distribution.run_command("bdist_mac")  # Wraps the trimmed bundle, since build_exe runs only once.


if __name__ == "__main__":
    freeze_app(Path(sys.argv[1]).resolve())
