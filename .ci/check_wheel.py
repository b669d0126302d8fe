"""Installs the wheel as a user would, with no constraints and away from the checkout, and analyses a video with it."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def project_files() -> list[str]:
    """The files that git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


def build_wheel(python: Path, scratch: Path) -> Path:
    """It is built from a copy, so that nothing left by an earlier build can get into it."""
    source = scratch / "source"
    for name in project_files():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, source / name)
    subprocess.run([python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, source], check=True)
    shutil.rmtree(source)
    (wheel,) = scratch.glob("rhexis-*.whl")
    return wheel


def check_contents(wheel: Path) -> None:
    """Every file in a package's folder must be in the wheel: pages, templates and bundles as well as code."""
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["package-dir"].values()
    expected = {f"rhexis/{name}" for name in project_files() if name.partition("/")[0] in folders}
    with zipfile.ZipFile(wheel) as archive:
        if missing := expected - set(archive.namelist()):
            sys.exit(f"The wheel lacks {', '.join(sorted(missing))}. Add them to package-data in pyproject.toml.")


def run_rhexis(venv: Path, *arguments: str) -> dict[str, Any]:
    """The case that a command prints. It must succeed, and write nothing at all to standard error."""
    command = [venv / "bin" / "rhexis", *arguments, "--json"]
    result = subprocess.run(command, cwd=venv.parent, capture_output=True, text=True, timeout=600)
    if result.returncode or result.stderr:
        sys.exit(f"The wheel's `rhexis {arguments[0]}` ended with status {result.returncode}:\n{result.stderr}")
    return json.loads(result.stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        venv = scratch / "venv"
        python = venv / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        wheel = build_wheel(python, scratch)
        check_contents(wheel)
        subprocess.run([python, "-m", "pip", "install", "--quiet", wheel], check=True)

        demo = run_rhexis(venv, "demo", "--headless", "--speed", "max")
        if not Path(demo["source"]).is_relative_to(venv):
            sys.exit(f"The demo played {demo['source']}, which is not the wheel's own video.")
        if demo["segments"][0]["skill"].keys() != {"attention", "keypoints"}:
            sys.exit(f"The wheel's demo lacks a score: {demo['segments'][0]}")
        case = run_rhexis(venv, "analyze", demo["source"], "--start", "5", "--end", "10")
        if not case["segments"][0]["measures"]["tracked_fraction"]:
            sys.exit(f"The wheel's `rhexis analyze` tracked no tip: {case['segments'][0]}")
    print("The wheel installs without constraints, runs the demo and analyses a video.")


if __name__ == "__main__":
    main()
