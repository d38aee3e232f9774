"""Execution of the external build tools."""

import os
import subprocess
import sys
from pathlib import Path

from resources.installer import PROJECT_DIRECTORY


def run_command(*command: str | Path, cwd: Path = PROJECT_DIRECTORY, **variables: str) -> str:
    """Return the stdout of `command`, with `variables` added to its environment. On failure, print it and raise.

    All three streams are pipes, which Python under Wine requires.
    """
    process = subprocess.run(command, cwd=cwd, env=os.environ | variables, input=b"", capture_output=True)
    if process.returncode:
        sys.stderr.buffer.write(process.stdout + process.stderr)
    process.check_returncode()
    return process.stdout.decode(errors="replace").strip()
