import json
import os
import shutil
import subprocess
import sys


def test_the_wheel_runs_the_demo_outside_the_checkout(root, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(root, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "cases", "runs"))
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    shutil.rmtree(source)

    command = [sys.executable, site / "bin" / "rhexis", "demo", "--no-browser", "--speed", "max", "--json"]
    case = json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}))
    assert case["source"].startswith(str(site))
    assert case["segments"][0]["skill"].keys() == {"attention", "keypoints"}
    for page in ("stream/display/page", "eval/label/page", "eval/archive/page", "eval/debrief/templates"):
        installed, written = ({path.name for path in (folder / page).iterdir()} for folder in (site / "rhexis", root))
        assert installed == written
