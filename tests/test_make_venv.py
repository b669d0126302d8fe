"""The choice of a Python for `.venv`. Shell scripts stand in for the Pythons of a machine."""

import os
import runpy
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")

SCRIPT = Path(__file__).parents[1] / "make_venv.py"
# It describes itself when it is given code, and otherwise makes an environment whose Python is a copy of itself.
PYTHON = """#!/bin/sh
PATH=/usr/bin:/bin
if [ "$1" = -c ]; then echo "{description}"; exit; fi
mkdir -p "$3/bin" && touch "$3/pyvenv.cfg" && cp "$0" "$3/bin/python" && exit {venv_status}
"""


class Machine:
    def __init__(self, folder):
        self.bin = folder / "bin"
        self.bin.mkdir()

    def install(self, command, version, build="64 False linux x86_64", venv_status=0):
        path = self.bin / command
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PYTHON.format(description=f"cpython {version} {build}", venv_status=venv_status))
        path.chmod(0o755)

    def leave_venv(self, version):
        self.install("../.venv/bin/python", version)
        Path(".venv/pyvenv.cfg").touch()
        Path(".venv/runtime-installed").touch()

    def make_venv(self):
        """Returns the version of the Python that is then in .venv."""
        runpy.run_path(str(SCRIPT), run_name="__main__")
        return Path(".venv/bin/python").read_text().partition("cpython ")[2].split()[0]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Its default Python is too new."""
    machine = Machine(tmp_path)
    machine.install("python3", "3.15")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setattr(sys, "executable", str(machine.bin / "python3"))
    return machine


def test_the_python_that_runs_the_tests_is_found_supported():
    assert runpy.run_path(str(SCRIPT))["is_supported"]([sys.executable])


def test_the_default_python_is_taken_where_it_is_supported(machine):
    machine.install("python3", "3.14")
    machine.install("python3.14", "3.14", venv_status=1)
    assert machine.make_venv() == "3.14"


def test_otherwise_the_supported_python_is_looked_for(machine):
    for version in ("3.11", "3.13", "3.14", "3.15"):
        machine.install(f"python{version}", version)
    assert machine.make_venv() == "3.14"


@pytest.mark.parametrize("build", ["32 False win32 AMD64", "64 True linux x86_64", "64 False darwin x86_64"])
def test_a_build_that_has_no_wheels_is_passed_over(machine, build):
    machine.install("python3", "3.14", build)
    machine.install("python3.14", "3.14")
    machine.make_venv()
    assert build not in Path(".venv/bin/python").read_text()


def test_without_a_supported_python_it_says_what_to_install_and_deletes_nothing(machine):
    machine.leave_venv("3.15")
    with pytest.raises(SystemExit, match=r"Install Python 3\.14 from https://www\.python\.org"):
        machine.make_venv()
    assert Path(".venv/runtime-installed").exists()


@pytest.mark.parametrize(("left_by", "expected"), [("3.15", "3.14"), ("3.11", "3.14"), ("3.14", "3.14")])
def test_an_environment_is_replaced_only_if_its_python_is_unsuitable(machine, left_by, expected):
    machine.install("python3.14", "3.14")
    machine.leave_venv(left_by)
    assert machine.make_venv() == expected
    assert Path(".venv/runtime-installed").exists() == (left_by == expected)


def test_an_environment_whose_python_was_uninstalled_is_replaced(machine):
    machine.install("python3.14", "3.14")
    machine.leave_venv("3.14")
    Path(".venv/bin/python").unlink()
    assert machine.make_venv() == "3.14"


def test_a_folder_that_is_no_environment_is_left_alone(machine):
    machine.install("python3.14", "3.14")
    Path(".venv").mkdir()
    Path(".venv/notes.txt").touch()
    with pytest.raises(SystemExit, match="holds other files"):
        machine.make_venv()
    assert [path.name for path in Path(".venv").iterdir()] == ["notes.txt"]


def test_half_an_environment_is_not_left_behind(machine):
    machine.install("python3.14", "3.14", venv_status=1)
    with pytest.raises(SystemExit, match="could not be made"):
        machine.make_venv()
    assert not Path(".venv").exists()
