import json
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from rhexis.eval.bench.camera import Camera, make_reel
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream.bundle import Networks, open_bundle

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def no_site_file(tmp_path_factory):
    """The developer's own crop must not reach the tests, nor the tests the developer's log."""
    (empty := tmp_path_factory.mktemp("site") / "site.toml").touch()
    os.environ["RHEXIS_SITE"] = str(empty)
    os.environ["RHEXIS_LOG"] = str(empty.with_name("rhexis.log"))


@pytest.fixture
def site_file(tmp_path, monkeypatch):
    monkeypatch.setenv("RHEXIS_SITE", str(path := tmp_path / "site.toml"))
    return path


@pytest.fixture
def log_file(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RHEXIS_LOG", str(path := tmp_path_factory.mktemp("log") / "rhexis.log"))
    return path


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, within_s=30):
        deadline = time.monotonic() + within_s
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("RHEXIS_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "cataract").is_dir():
        pytest.skip(f"no real frames in {folder}; set RHEXIS_DATA")
    return folder / "cataract"


@pytest.fixture(scope="session")
def demo_networks():
    return Networks(open_bundle("demo"), "cpu")


@pytest.fixture(scope="session")
def duration_bundle(tmp_path_factory):
    """It gives a capsulorhexis of d seconds the score 1 / (1 + (d / 3)²)."""
    regression = {"terms": {"duration_s": {"weight": -2, "if_missing": 0}}, "intercept": 2 * math.log(3)}
    timed = {"method": "duration", "regression": regression, "needs_eye": True, "needs_marks": False}
    skill = {"attention": None, "tcn": None, "cutoff_hz": 4, "simulated": False, "needs_tips": False}
    manifest = {
        "format_version": 4,
        "tracker": "default",
        "skill": skill | {"proven": True, "timed": timed, "rated_durations_s": [2, 6]},
        "outputs": {},
        "sha256": {},
        "training_data": [],
        "validation": {"study": {"method": "duration", "note": "Written for the tests."}},
    }
    folder = tmp_path_factory.mktemp("by-duration")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Nine seconds of a phantom at 30 fps: 270 frames, and three clips whose scores are far from 0 and 1."""
    path, phantom = tmp_path_factory.mktemp("clip") / "clip.mp4", Phantom(7, (320, 240))
    # With AVX-512, x264 otherwise gives other pictures at this size from run to run.
    write_video(path, map(phantom.render, phantom.times(30)[:270]), 30, x264_params="cpu-independent=1")
    return path


@pytest.fixture(scope="session")
def short_clip():
    """66 frames of a phantom, the same bytes in every release."""
    return ROOT / "tests/stream/bundle/format-3.mp4"


@pytest.fixture(scope="session")
def reel():
    """It plays forwards and then backwards, so that there is no cut where it begins again."""
    phantom = Phantom(7, (320, 240))
    pictures = [phantom.render(time_s) for time_s in phantom.times(30)[30:240]]
    return make_reel(pictures + pictures[::-1], 30)


@pytest.fixture
def camera(reel):
    with Camera(reel, 30) as playing:
        yield playing


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        yield page
        browser.close()
    assert faults == []


class Command:
    """The installed `rhexis`, run in a scratch folder."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *arguments, **options):
        command = [Path(sys.executable).with_name("rhexis"), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self.started.append(subprocess.Popen(command, cwd=self.folder, start_new_session=True, **pipes | options))
        return self.started[-1]

    def serve(self, *arguments):
        """Start a command that has a page. Returns the process, and the address that it prints."""
        process = self.start(*arguments, "--no-browser")
        return process, process.stderr.readline().split()[-1]

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, errors = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def run_on_full_disk(self, *arguments, room_bytes):
        """No file can grow beyond this size."""
        resource = pytest.importorskip("resource")
        return self.run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes,) * 2))

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def refusal(self, *arguments):
        """The one message that bad input earns."""
        result = self.run(*arguments)
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        (message,) = result.stderr.splitlines()
        return message


@pytest.fixture
def rhexis(tmp_path):
    command = Command(tmp_path)
    yield command
    for process in command.started:
        process.kill()
        process.communicate()
