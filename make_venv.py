"""Makes `.venv` in the current folder, with a Python that Rhexis supports. The Makefile and Rhexis.cmd run it.

It must work on whichever Python 3 the machine has, so it uses nothing newer than Python 3.7 does.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

# The release that requires-python in pyproject.toml allows.
VERSION = "3.14"
VENV = Path(".venv")
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Prints something like "cpython 3.14 64 False darwin arm64".
DESCRIBE = """
import platform, struct, sys, sysconfig
is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
version = "%d.%d" % sys.version_info[:2]
print(sys.implementation.name, version, 8 * struct.calcsize("P"), is_free_threaded, sys.platform, platform.machine())
"""

NO_PYTHON = f"""\
Rhexis needs Python {VERSION} (64-bit, and not the free-threaded build), and none was found.
Install Python {VERSION} from https://www.python.org/downloads/ or with your package manager, and try again.
It can stand beside the Python that you have."""
NO_INTEL_MAC = "A Mac also needs Apple silicon and a Python built for it: ONNX Runtime has no release for Intel Macs."


def is_supported(python: list[str]) -> bool:
    """Whether this command starts a Python for which every dependency of Rhexis has a wheel."""
    try:
        answer = subprocess.run([*python, "-c", DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        implementation, version, bits, is_free_threaded, system, machine = answer.stdout.split()
    except (OSError, ValueError):  # There is no such Python, or it does not start.
        return False
    is_usual_build = (implementation, bits, is_free_threaded) == ("cpython", "64", "False")
    lacks_onnx_runtime = (system, machine) == ("darwin", "x86_64")
    return is_usual_build and version == VERSION and not lacks_onnx_runtime


def candidates() -> list[list[str]]:
    """The Python that runs this script, and then the supported release under its usual names."""
    by_version = ["py", f"-{VERSION}"] if os.name == "nt" else [f"python{VERSION}"]
    # On Windows, a Python from conda or the Microsoft Store can be unknown to the py launcher.
    return [[sys.executable], by_version, ["python"]]


def main() -> None:
    if is_supported([str(VENV_PYTHON)]):
        return
    python = next(filter(is_supported, candidates()), None)
    if python is None:
        sys.exit(f"{NO_PYTHON}\n{NO_INTEL_MAC}" if sys.platform == "darwin" else NO_PYTHON)
    if (VENV / "pyvenv.cfg").is_file():
        print(f"Replacing {VENV}, because its Python is gone or is not one that Rhexis supports.")
        shutil.rmtree(VENV)
    elif VENV.exists() and any(VENV.iterdir()):
        sys.exit(f"{VENV.resolve()} holds other files, and is no Python environment. Move it away, and try again.")
    print(f"Making {VENV} with {' '.join(python)}.", flush=True)
    if subprocess.call([*python, "-m", "venv", str(VENV)]) != 0:
        # Or the next run would take an environment without pip for a finished one.
        shutil.rmtree(VENV, ignore_errors=True)
        sys.exit(f"{VENV} could not be made, for the reason above.")


if __name__ == "__main__":
    main()
