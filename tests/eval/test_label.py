"""`rhexis label`, through its page in a browser."""

import json
import shutil
import signal
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from rhexis.eval.datasets.annotations.finding import find_labels
from rhexis.eval.datasets.labelled import read_labelled
from rhexis.eval.label.choosing import Candidate, choose
from rhexis.eval.label.store import LabelledFrame, Marks, read_labels
from rhexis.eval.phantom.scene import Phantom

ON_SCREEN = """([x, y]) => {
  const at = new DOMPoint(x, y).matrixTransform(document.querySelector("#stage").getScreenCTM());
  return [at.x, at.y];
}"""


def serve(rhexis, *arguments):
    process = rhexis.start("label", *arguments, "--no-browser")
    return process, process.stderr.readline().split()[-1]


def test_corrections_by_mouse_and_keys_survive_a_kill_and_reach_training(page, rhexis, clip, tmp_path):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    process, url = serve(rhexis, shutil.copy(clip, tmp_path / "Jane Doe.mp4"), "--frames", 5)
    proposed = read_labels(tmp_path / "labels").frames
    truth = Phantom(7, (320, 240)).truth(proposed[0].time_s)
    assert proposed[0].marks.limbus[:3] == pytest.approx(truth.limbus[:3], abs=4)

    def at(x, y):
        return page.evaluate(ON_SCREEN, [x, y])

    def drag(start, end):
        page.mouse.move(*at(*start))
        page.mouse.down()
        page.mouse.move(*at(*end), steps=3)
        page.mouse.up()

    def press(key, then_frame):
        page.keyboard.press(key)
        expect(page.locator("#where")).to_contain_text(f"Frame {then_frame} of 5")
        expect(page.locator(".limbus")).to_be_attached()

    page.goto(url)
    expect(page.locator(".limbus")).to_be_attached()
    page.keyboard.press("n")
    for place in ((100, 100), (200, 150), (40, 40)):
        page.mouse.click(*at(*place))
    page.mouse.click(*at(200, 150), button="right")
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    expect(page.locator("#advice")).to_contain_text("needs its limbus")
    drag((100, 100), (120, 110))
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("l")
    drag((80, 120), (240, 120))
    drag((160, 200), (160, 180))
    page.mouse.click(*at(20, 20))
    press("z", 1)
    press("Enter", 2)
    press("s", 3)
    expect(page.locator("#saving")).to_have_text("Saved")
    process.kill()
    process.wait()

    labelled = read_labelled([tmp_path / "labels"], [], False)
    (still,) = labelled.stills(labelled.training)
    assert still.tips == pytest.approx([120 + 111j], abs=0.6)
    assert still.limbus[:4] == pytest.approx((160, 110, 160, 140), abs=0.8)
    assert "Doe" not in (tmp_path / "labels" / "labels.json").read_text()

    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_contain_text("Not saved")
    process, url = serve(rhexis, clip, "--frames", 7, "--port", urlsplit(url).port)
    expect(page.locator("#saving")).to_contain_text("in a new tab")
    page.request.get(url)  # as the tab does that a new run opens, which shares this one's cookies
    expect(page.locator("#saving")).to_have_text("Saved")
    process.send_signal(signal.SIGINT)
    assert "2 of 7 frames checked" in process.communicate(timeout=10)[1]
    frames = read_labels(tmp_path / "labels").frames
    assert [frame.image for frame in frames[:5]] == [frame.image for frame in proposed]
    assert len({frame.image for frame in frames}) == 7
    assert (process.returncode, faults) == (0, [])


def test_the_server_takes_only_sound_marks_from_its_own_page(rhexis, clip, tmp_path):
    _, url = serve(rhexis, clip, "--frames", 1)
    stored = (tmp_path / "labels" / "labels.json").read_bytes()
    image, sound = json.loads(stored)["frames"][0]["image"], {"state": "checked", "tips": [], "limbus": None}
    for name, marks, headers, status in [
        (image, sound, {"Origin": "http://elsewhere.example"}, 403),
        (image, sound | {"tips": [[1, 2]]}, {}, 400),
        (image, sound | {"limbus": [0, 0, float("nan"), 1, 0]}, {}, 400),
        ("labels.json", sound, {}, 404),
    ]:
        request = urllib.request.Request(
            url.replace("/?", f"/frames/{name}?"), json.dumps(marks).encode(), headers, method="PUT"
        )
        with pytest.raises(urllib.error.HTTPError, match=str(status)):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert (tmp_path / "labels" / "labels.json").read_bytes() == stored
    assert "no frame has been checked" in rhexis.refusal("train", "tips", "labels", "--out", "run")


def test_a_video_that_an_earlier_release_labelled_keeps_its_id_and_its_frames(rhexis, short_clip, tmp_path):
    serve(rhexis, short_clip, "--frames", 1)[0].kill()
    (first,) = read_labels(tmp_path / "labels").frames
    newer = shutil.copytree(tmp_path / "labels", tmp_path / "newer")
    file = tmp_path / "labels/labels.json"
    file.write_text(file.read_text().replace(f'"video": "{first.video}"', '"video": "video-14b4756b"'))
    serve(rhexis, short_clip, "--frames", 2)
    assert [frame.video for frame in read_labels(tmp_path / "labels").frames] == ["video-14b4756b"] * 2
    for labels in (file, newer / "labels.json"):
        labels.write_text(labels.read_text().replace("proposed", "checked"))
    assert {one.surgery for one in read_labelled([file.parent, newer], [], False).training} == {"video-14b4756b"}


def test_bad_input_leaves_no_folder(rhexis, clip, tmp_path):
    (tmp_path / "notes.mp4").write_text("no video")
    assert "notes.mp4" in rhexis.refusal("label", clip, "notes.mp4")
    assert "name the videos" in rhexis.refusal("label")
    assert "holds other files" in rhexis.refusal("label", clip, "--out", ".")
    assert not (tmp_path / "labels").exists()


def test_the_choice_covers_every_kind_of_frame_and_takes_the_doubtful_one_of_each():
    marks = Marks(state="proposed", tips=[], limbus=None)
    frames = [LabelledFrame(image="a.jpg", video="a", time_s=time_s, marks=marks) for time_s in range(30)]
    candidates = [Candidate(f, b"", np.array([f.time_s // 10]), 1 if f.time_s % 10 == 4 else 0.5) for f in frames]
    assert [chosen.frame.time_s for chosen in choose(candidates, [], 3)] == [4, 14, 24]
    assert [chosen.frame.time_s for chosen in choose(candidates, frames[:1], 2)] == [14, 24]
    assert len({chosen.frame.time_s for chosen in choose(candidates, frames[:1], 99)}) == 29


def test_labels_of_format_1_open_whole():
    """The file is as its release stored it, and must never be regenerated."""
    eye, no_eye = find_labels([Path(__file__).with_name("labels-format-1")]).pictures
    assert eye.objects == [{"tip": 120 + 111j}]
    assert eye.ellipses == [("limbus", (160, 110, 160, 140, 0.5))]
    assert (eye.surgery, eye.no_eye, no_eye.no_eye) == ("video-0a1b2c3d", False, True)
