"""Packages the frozen app in `work_directory` as installers. Each builder returns the path that it wrote."""

import os
import platform
import shutil
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from engine import __version__
from resources.installer import INSTALLER_DIRECTORY, PROJECT_DIRECTORY, trimming
from resources.installer.commands import run_command

NAME = "estimator-lab"
CONTROL_TEMPLATE = """\
Package: estimator-lab
Version: {version}
Architecture: {architecture}
Maintainer: The Estimator Lab contributors
Installed-Size: {kibibytes}
Depends: {depends}
Section: education
Priority: optional
Description: statistics taught by live simulation
 Estimators, bias, variance, standard error, confidence intervals and
 consistency, with exact theory beside every simulated number. Works offline.
"""


def _find_debian_dependencies(bundle: Path) -> str:
    """Return the Debian packages of the libraries that `bundle` links to but does not include."""
    binaries = [bundle / NAME, *(path for path in bundle.rglob("*.so*") if not path.is_symlink())]
    options = ["-O", "--ignore-missing-info", *{f"-l{path.parent}" for path in binaries}]
    with TemporaryDirectory() as directory:
        Path(directory, "debian").mkdir()
        Path(directory, "debian", "control").touch()  # dpkg-shlibdeps requires this file.
        dependencies = run_command("dpkg-shlibdeps", *options, *binaries, cwd=Path(directory)).removeprefix(
            "shlibs:Depends="
        )
    return ", ".join(
        package for package in dependencies.split(", ") if not package.startswith(trimming.BUNDLED_SYSTEM_LIBRARIES)
    )


def build_deb(work_directory: Path, output_directory: Path) -> Path:
    architecture = run_command("dpkg", "--print-architecture")
    target = output_directory / f"{NAME}_{__version__}_{architecture}.deb"
    with TemporaryDirectory(dir=work_directory) as directory:

        def prepare_path(name: str) -> Path:
            Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
            return Path(directory, name)

        shutil.copytree(work_directory / NAME, prepare_path(f"usr/lib/{NAME}"), symlinks=True)
        prepare_path(f"usr/bin/{NAME}").symlink_to(f"../lib/{NAME}/{NAME}")
        shutil.copy(INSTALLER_DIRECTORY / f"{NAME}.desktop", prepare_path(f"usr/share/applications/{NAME}.desktop"))
        shutil.copy(
            PROJECT_DIRECTORY / "resources" / "icon.svg",
            prepare_path(f"usr/share/icons/hicolor/scalable/apps/{NAME}.svg"),
        )
        shutil.copy(work_directory / "icon.png", prepare_path(f"usr/share/icons/hicolor/256x256/apps/{NAME}.png"))
        shutil.copy(PROJECT_DIRECTORY / "LICENSE", prepare_path(f"usr/share/doc/{NAME}/copyright"))
        prepare_path(f"usr/share/doc/{NAME}/licences").symlink_to(f"../../../lib/{NAME}/licences")
        size = run_command("du", "-sk", directory).split()[0]
        depends = _find_debian_dependencies(work_directory / NAME)
        control = CONTROL_TEMPLATE.format(
            version=__version__, architecture=architecture, kibibytes=size, depends=depends
        )
        prepare_path("DEBIAN/control").write_text(control, encoding="utf-8")
        run_command("chmod", "-R", "u=rwX,go=rX", directory)
        run_command("dpkg-deb", "--root-owner-group", "-Zxz", "--build", directory, target)
    return target


def build_tarball(work_directory: Path, output_directory: Path) -> Path:
    target = output_directory / f"{NAME}-{__version__}-linux-{platform.machine()}.tar.xz"
    run_command(
        "tar", "--owner=0", "--group=0", "--use-compress-program=xz -T0", "-cf", target, "-C", work_directory, NAME
    )
    return target


def format_removal_commands(bundle: Path) -> str:
    """Return NSIS commands that delete the files of `bundle`, then its directories if they are empty."""
    lines = []
    for path in sorted(bundle.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(bundle))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def build_setup(work_directory: Path, output_directory: Path) -> Path:
    target = output_directory / f"{NAME}-{__version__}-windows-setup.exe"
    (work_directory / "removals.nsh").write_text(format_removal_commands(work_directory / NAME), encoding="utf-8-sig")
    size = sum(path.stat().st_size for path in (work_directory / NAME).rglob("*") if path.is_file())
    values = {"VERSION": __version__, "KIBIBYTES": size // 1024, "TARGET": target}
    # On Windows, NSIS doesn't put itself on the PATH.
    makensis = shutil.which("makensis") or Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS", "makensis")
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    run_command(makensis, "-V2", "-WX", "-NOCD", *definitions, INSTALLER_DIRECTORY / "setup.nsi", cwd=work_directory)
    return target


def build_portable_zip(work_directory: Path, output_directory: Path) -> Path:
    return Path(
        shutil.make_archive(
            str(output_directory / f"{NAME}-{__version__}-windows-portable"), "zip", work_directory, NAME
        )
    )


def build_dmg(work_directory: Path, output_directory: Path) -> Path:
    target = output_directory / f"{NAME}-{__version__}-macos-{platform.machine()}.dmg"
    with TemporaryDirectory(dir=work_directory) as directory:
        # ditto preserves the signature.
        run_command("ditto", work_directory / "Estimator Lab.app", Path(directory, "Estimator Lab.app"))
        Path(directory, "Applications").symlink_to("/Applications")
        run_command(
            "hdiutil", "create", "-ov", "-format", "ULMO", "-volname", "Estimator Lab", "-srcfolder", directory, target
        )
    return target


BUILDERS_BY_SYSTEM = {
    "linux": (build_deb, build_tarball),
    "windows": (build_setup, build_portable_zip),
    "macos": (build_dmg,),
}
