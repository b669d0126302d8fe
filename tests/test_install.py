"""What pyproject.toml promises to pip. `.ci/check_wheel.py` installs the wheel itself."""

import runpy
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]


def requirements(*extras):
    return [Requirement(line) for group in (PROJECT["dependencies"], *map(EXTRAS.get, extras)) for line in group]


def test_each_dependency_runs_from_the_tested_release_to_its_next_major():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = (line.split("==") for line in lines if not line.startswith("#"))
    tested = {canonicalize_name(name): Version(version) for name, version in pins}
    for requirement in requirements(*EXTRAS):
        version = tested[canonicalize_name(requirement.name)]
        bounds = {bound.operator: Version(bound.version) for bound in requirement.specifier}
        assert version in requirement.specifier, requirement
        assert bounds.keys() == {">=", "<"}, requirement
        assert bounds[">="].release[:2] == version.release[:2], requirement
        # Rhexis uses a part of openpyxl that is not public, so that range ends at the next minor release.
        limit = f"{version.major}.{version.minor + 1}" if requirement.name == "openpyxl" else str(version.major + 1)
        assert bounds["<"] == Version(limit), requirement


@pytest.mark.parametrize("extras", [(), ("cuda",), tuple(EXTRAS)])
@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [
        ("linux", "x86_64", "onnxruntime-gpu"),
        ("win32", "AMD64", "onnxruntime-gpu"),
        ("linux", "aarch64", "onnxruntime"),
        ("win32", "ARM64", "onnxruntime"),
        ("darwin", "arm64", "onnxruntime"),
    ],
)
def test_each_platform_gets_exactly_one_onnx_runtime(system, machine, expected, extras):
    platform = {"sys_platform": system, "platform_machine": machine}
    chosen = [one for one in requirements(*extras) if not one.marker or one.marker.evaluate(platform)]
    runtimes = [one for one in chosen if one.name.startswith("onnxruntime")]
    assert {one.name for one in runtimes} == {expected}
    gets_cuda_libraries = any(one.extras == {"cuda", "cudnn"} for one in runtimes)
    assert gets_cuda_libraries == ("cuda" in extras and expected == "onnxruntime-gpu")


def test_the_supported_python_is_the_same_wherever_it_is_stated():
    allowed = SpecifierSet(PROJECT["requires-python"])
    (version,) = allowed.filter(f"3.{minor}" for minor in range(30))
    assert version == runpy.run_path(str(ROOT / "make_venv.py"))["VERSION"]
    assert version == (ROOT / ".python-version").read_text("utf-8").strip()
    for name in ("README.md", "docs/installing.md", "Rhexis.cmd"):
        assert f"Python {version}" in (ROOT / name).read_text("utf-8"), name
