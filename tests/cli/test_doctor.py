import json

import cv2
import pytest

from rhexis.eval.bench.camera import Camera
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import analyze
from rhexis.stream.live.checkup import keeps_pace


def test_it_reports_the_rate_that_arrives_not_the_one_that_is_claimed(rhexis, reel):
    with Camera(reel, 8) as camera:
        result = rhexis.run("doctor", camera.url.replace("://", "://nurse:hunter2@"), "--json")
    source = json.loads(result.stdout)["source"]
    assert (result.returncode, source["size_wh"]) == (1, [320, 240])
    assert source["fps"] == pytest.approx(8, rel=0.2) and "--codec mjpeg" in source["trouble"]
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(("fps", "capture_ms", "keeps"), [(30, 2, True), (90, 2, False), (30, 40, False)])
def test_either_process_can_be_too_slow(fps, capture_ms, keeps):
    assert keeps_pace({"fps": 100, "scoring_cores": 0.1}, {"fps": fps, "capture_ms": capture_ms}) is keeps


def test_a_site_file_is_set_once_and_applies_in_every_command(rhexis, site_file, tmp_path):
    phantom = Phantom(10, (480, 360))
    panelled = [
        cv2.copyMakeBorder(phantom.render(12 + i / 30), 0, 0, 160, 0, 0, value=(255, 0, 255)) for i in range(30)
    ]
    write_video(tmp_path / "wide.mp4", panelled, 30)
    cv2.imwrite(str(tmp_path / "wide.png"), panelled[0][..., ::-1])
    assert "site.toml: No such file" in rhexis.refusal("analyze", "wide.mp4")
    site_file.write_text("[picture]\ncrop = [160, 0, 640, 360]")
    assert "picture.crop: expected [left, top, right, bottom], as shares" in rhexis.refusal("analyze", "wide.mp4")

    site_file.write_text("[picture]\ncrop = [0.25, 0, 1, 1]")
    (still,) = rhexis.json("detect", "wide.png")
    assert still["limbus"]["x"] == pytest.approx(160 + phantom.truth(12).limbus.x, abs=4)
    (replay,), (batch,) = rhexis.json("replay", "wide.mp4", "--headless"), rhexis.json("analyze", "wide.mp4")
    assert replay["segments"] == batch["segments"] == analyze(tmp_path / "wide.mp4")["segments"]
    assert (tmp_path / batch["folder"] / "frames.csv").read_text().splitlines()[1].split(",")[2:4] == ["480", "360"]
    report = rhexis.run("doctor", "wide.mp4", "--snapshot", "grid.png").stdout
    assert "480x360 at 30.0 fps" in report and "crop [0.25, " in report
    assert cv2.imread(str(tmp_path / "grid.png")).shape == (360, 640, 3)
