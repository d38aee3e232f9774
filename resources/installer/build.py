"""Builds Estimator Lab's installers for one system, into dist/."""

import argparse
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from resources.installer import PROJECT_DIRECTORY, environments, packages

HOST = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)


def build_installers(system: str, *, bundle_only: bool) -> None:
    work_directory = PROJECT_DIRECTORY / "build" / system
    output_directory = PROJECT_DIRECTORY / "dist"
    work_directory.mkdir(parents=True, exist_ok=True)
    run_python = (
        environments.create_native_runner(work_directory)
        if system == HOST
        else environments.create_wine_runner(work_directory)
    )
    relative_directory = work_directory.relative_to(PROJECT_DIRECTORY)  # A relative path is also valid under Wine.
    run_python("-m", "resources.installer.freeze", relative_directory)
    print(f"Built {relative_directory / 'estimator-lab'}")
    if not bundle_only:
        output_directory.mkdir(exist_ok=True)
        for build_package in packages.BUILDERS_BY_SYSTEM[system]:
            path = build_package(work_directory, output_directory)
            print(f"Built {path.relative_to(PROJECT_DIRECTORY)}, {path.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=packages.BUILDERS_BY_SYSTEM)
    parser.add_argument("--bundle-only", action="store_true", help="build only the app's directory, in build/SYSTEM")
    arguments = parser.parse_args()
    if arguments.system != HOST and (HOST, arguments.system) != ("linux", "windows"):
        parser.error(f"the {arguments.system} installers can't be built on {HOST}")
    try:
        build_installers(arguments.system, bundle_only=arguments.bundle_only)
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        sys.exit(f"build.py: {error}\ndocs/installing.md lists the tools that each build needs.")


if __name__ == "__main__":
    main()
