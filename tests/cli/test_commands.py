import json
import os
import shutil

import cv2
import pytest

from rhexis.eval.phantom.scene import Phantom


@pytest.mark.parametrize("size_wh", [(640, 480), (1920, 1080)])
def test_detect_answers_in_source_pixels(rhexis, tmp_path, size_wh):
    phantom = Phantom(10, size_wh)
    truth = phantom.truth(12)
    cv2.imwrite(str(tmp_path / "still.png"), phantom.render(12)[..., ::-1])
    (found,) = rhexis.json("detect", "still.png")
    tolerance = 0.02 * truth.limbus.long
    assert found["image"] == "still.png"
    assert len(found["tips"]) == len(truth.tips)
    assert min(abs(complex(tip["x"], tip["y"]) - truth.tips[0]) for tip in found["tips"]) < tolerance
    for name, ellipse in (("limbus", truth.limbus), ("pupil", truth.pupil)):
        assert (found[name]["x"], found[name]["y"]) == pytest.approx(ellipse[:2], abs=tolerance)
        assert found[name]["diameter"] == pytest.approx(ellipse.long, rel=0.05)
    assert "tip at" in rhexis.run("detect", "still.png").stdout


def test_analyze_goes_on_past_a_bad_file_and_overwrites_no_case(rhexis, clip, tmp_path):
    for folder in ("monday", "tuesday"):
        (tmp_path / "videos" / folder).mkdir(parents=True)
        shutil.copy(clip, tmp_path / "videos" / folder / "CASE.MP4")
    (tmp_path / "videos" / "broken.mp4").touch()
    (tmp_path / "videos" / "notes.txt").touch()
    result = rhexis.run("analyze", "videos/notes.txt", "videos", "--out", "out", "--json")
    assert result.returncode == 2
    assert "broken.mp4" in result.stderr and "empty" in result.stderr
    assert [json.loads(line)["frames"]["analysed"] for line in result.stdout.splitlines()] == [270, 270]
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["CASE", "CASE-2", "all-cases.csv"]


@pytest.mark.parametrize("command", ["replay", "analyze", "detect", "live"])
def test_a_missing_source_is_refused_and_leaves_nothing(rhexis, tmp_path, command):
    assert "absent.mp4" in rhexis.refusal(command, "absent.mp4", *["--headless"] * (command == "live"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [["replay", "--headless"], ["analyze"]], ids=["replay", "analyze"])
def test_an_out_folder_that_cannot_be_made_is_refused(rhexis, clip, tmp_path, command):
    (tmp_path / "taken").touch()
    assert "taken: cannot hold cases" in rhexis.refusal(*command, clip, "--out", "taken")


@pytest.mark.parametrize(
    "command", [["replay", "--headless", "--speed", "max"], ["analyze"]], ids=["replay", "analyze"]
)
def test_cuda_fails_where_it_did_not_load_and_auto_says_what_it_got(rhexis, clip, monkeypatch, command):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert "CUDA did not load" in rhexis.refusal(*command, clip, "--device", "cuda")
    result = rhexis.run(*command, clip)
    assert "default on CPU" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize("speed", ["0", "-1", "fast", "nan"])
def test_a_bad_speed_is_refused(rhexis, clip, speed):
    result = rhexis.run("replay", clip, f"--speed={speed}")
    assert result.returncode == 2
    assert "--speed" in result.stderr


@pytest.mark.parametrize(
    "command", [["replay", "--no-browser", "--speed", "max"], ["analyze"]], ids=["replay", "analyze"]
)
@pytest.mark.parametrize(
    "name", ["Opération 眼 [b] 10:30 100%.mp4", os.fsdecode(b"Op\xe9ration.mp4")], ids=["odd", "latin-1"]
)
def test_any_file_name_will_do(rhexis, clip, tmp_path, command, name):
    shutil.copy(clip, tmp_path / name)
    result = rhexis.run(*command, name)
    assert result.returncode == 0, result.stderr
    assert "270 analysed" in result.stdout


@pytest.mark.parametrize("command", ["replay", "analyze", "detect"])
def test_a_url_given_as_a_file_is_refused_without_its_password(rhexis, command):
    message = rhexis.refusal(command, "rtsp://nurse:hunter2@127.0.0.1/scope?key=hunter2")
    assert message == "rhexis: rtsp://127.0.0.1/scope: it is a URL, not a file; watch it with `rhexis live`"


def test_phantom_overwrites_no_file(rhexis, clip):
    assert "new .mp4 file" in rhexis.refusal("phantom", clip)
