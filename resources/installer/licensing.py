"""Gathers the licences of all that is in a bundle. It runs in the environment that is frozen."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from resources.installer import INSTALLER_DIRECTORY, PROJECT_DIRECTORY, trimming

LICENCE_PATH_PATTERN = re.compile(r"licen[cs]e|copying|notice|\.cyclonedx\.json", re.IGNORECASE)
VENDORED_LICENCES_DIRECTORY = INSTALLER_DIRECTORY / "licences"
"""For packages that come without their licence's text."""


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _copy_python_licences(directory: Path) -> None:
    search_directories = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    _copy_file(
        next(path for parent in search_directories for path in parent.glob("LICENSE*.txt")),
        directory / "Python" / "LICENSE.txt",
    )
    if (libraries := Path(sys.base_prefix, "licences")).exists():
        shutil.copytree(libraries, directory / "Python", dirs_exist_ok=True)


def _copy_package_licences(package: metadata.Distribution, directory: Path) -> None:
    for file in package.files or ():
        if LICENCE_PATH_PATTERN.search(str(file)) and file.suffix not in (".py", ".pyc"):
            _copy_file(Path(file.locate()), directory.joinpath(package.name, *file.parts[1:]))
    vendored_index = (VENDORED_LICENCES_DIRECTORY / "README.txt").read_text(encoding="utf-8")
    if not (directory / package.name).exists() and package.name not in vendored_index:
        raise LookupError(f"{package.name} comes without a licence. Add it to {VENDORED_LICENCES_DIRECTORY}.")


def _copy_debian_copyright(library: Path, directory: Path) -> None:
    owner = subprocess.check_output(["dpkg", "--search", f"*/{library.name}"], text=True).partition(":")[0]
    _copy_file(Path("/usr/share/doc", owner, "copyright"), directory / owner / "copyright")


def collect_licences(bundle: Path) -> None:
    directory = bundle / "licences"
    shutil.copytree(VENDORED_LICENCES_DIRECTORY, directory)
    _copy_file(PROJECT_DIRECTORY / "LICENSE", directory / "Estimator Lab" / "LICENSE.txt")
    _copy_file(PROJECT_DIRECTORY / "resources" / "fonts" / "LICENSE.txt", directory / "Inter" / "LICENSE.txt")
    _copy_file(PROJECT_DIRECTORY / "resources" / "datasets" / "CREDITS.md", directory / "Data sets" / "CREDITS.md")
    _copy_python_licences(directory)
    owners = metadata.packages_distributions()
    modules = {path.name.partition(".")[0] for path in (bundle / "lib").iterdir()}
    names = {"cx_Freeze", "freeze-core"}.union(*(owners.get(module, ()) for module in modules))
    packages = sorted(map(metadata.distribution, names), key=lambda package: package.name.lower())
    for package in packages:
        _copy_package_licences(package, directory)
    for library in filter(trimming.is_system_library, (bundle / "lib").rglob("*.so*")):
        _copy_debian_copyright(library, directory)
    versions = [f"Python {sys.version.split()[0]}", *(f"{package.name} {package.version}" for package in packages)]
    (directory / "VERSIONS.txt").write_text("\n".join(versions) + "\n", encoding="utf-8")
