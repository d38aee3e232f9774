"""Windows DLLs that Qt and numpy need and Wine 10 lacks. They go in the Wine prefix, never in the bundle."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from resources.installer.commands import run_command

OVERRIDES = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;mscms=n;ucrtbase=n,b"
ICU_VERSION = 78
COLOR_PROFILE_FUNCTIONS = ("GetColorProfileFromHandle", "CloseColorProfile", "WcsCreateIccProfile", "OpenColorProfileW")


def _link_dll(target: Path, exports: dict[str, str], build_directory: Path, *object_files: str) -> None:
    lines = [f"LIBRARY {target.name}", "EXPORTS", *(f"{name} = {symbol}" for name, symbol in exports.items())]
    (build_directory / "exports.def").write_text("\n".join(lines) + "\n", encoding="ascii")
    run_command(
        "ld", "-m", "i386pep", "--shared", "-e", "0", "-o", target, *object_files, "exports.def", cwd=build_directory
    )


def create_dlls(environment: Path, output_directory: Path) -> None:
    """`environment` is the Windows Python, with PySide6 installed."""
    output_directory.mkdir()
    shutil.copy(environment / "ucrtbase.dll", output_directory)  # Wine's own lacks functions that numpy calls.
    with TemporaryDirectory() as name:
        scratch = Path(name)
        icu = scratch / "icu"
        run_command(
            "micromamba", "create", "-y", "-p", icu, "-c", "conda-forge", "--platform=win-64", f"icu={ICU_VERSION}"
        )
        for library in ("icuuc", "icudt"):
            shutil.copy(icu / "Library" / "bin" / f"{library}{ICU_VERSION}.dll", output_directory)
        # Windows' ICU has unversioned names, which this DLL forwards to the versioned ones.
        imports = run_command("objdump", "-p", environment / "Lib" / "site-packages" / "PySide6" / "Qt6Core.dll")
        functions = re.findall(r"\b(?:ucnv|UCNV)_\w+", imports)
        forwards = {function: f"icuuc{ICU_VERSION}.{function}_{ICU_VERSION}" for function in functions}
        _link_dll(output_directory / "icuuc.dll", forwards, scratch)

        # Each function returns 0, so Qt finds no colour profile.
        (scratch / "stub.s").write_text(".globl return_zero\nreturn_zero: xor %eax,%eax\nret\n", encoding="ascii")
        run_command("as", "-o", "stub.o", "stub.s", cwd=scratch)
        run_command("objcopy", "-O", "pe-x86-64", "stub.o", cwd=scratch)
        _link_dll(
            output_directory / "mscms.dll", dict.fromkeys(COLOR_PROFILE_FUNCTIONS, "return_zero"), scratch, "stub.o"
        )
