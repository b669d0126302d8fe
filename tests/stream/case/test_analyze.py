"""The shipped bundles on whole videos."""

import json

import cv2
import numpy as np
import pytest

from rhexis.eval.bench.invariance import measures_by_format
from rhexis.eval.bench.still import write_restless_video
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_case, write_video
from rhexis.stream import InputError, analyze
from rhexis.stream.video import read_image


@pytest.mark.parametrize(("seed", "size_wh", "fps"), [(200, (640, 480), 25), (201, (480, 270), 30)])
def test_the_path_of_an_unseen_phantom_is_within_a_tenth(tmp_path, seed, size_wh, fps):
    truth = write_case(tmp_path / "case.mp4", seed, size_wh, fps)
    (segment,) = analyze(tmp_path / "case.mp4", "demo")["segments"]
    assert segment["measures"]["path_length_mm"] == pytest.approx(truth["path_length_mm"], rel=0.1)
    assert segment["measures"]["duration_s"] == pytest.approx(truth["duration_s"], abs=1 / fps)
    assert segment["withheld"] is None


def test_the_measures_are_within_a_tenth_at_another_rate_and_size(tmp_path):
    results = measures_by_format(202, [((320, 240), 30), ((640, 480), 25)], tmp_path)
    for name in ("duration_s", "path_length_mm", "smoothness", "area_mm2", "decentration_mm", "exits", "reentries"):
        assert [measures[name] for measures in results.values()] == pytest.approx([results["truth"][name]] * 3, rel=0.1)


def test_the_default_bundle_measures_and_does_not_score(clip):
    case = analyze(clip)
    (segment,) = case["segments"]
    assert case["frames"] == {"captured": 270, "analysed": 270, "dropped": 0}
    assert (case["latency_ms"], case["folder"], segment["skill"]) == (None, None, None)
    assert segment["measures"]["path_length_mm"] > 5
    assert "no skill model" in segment["withheld"]


def test_a_video_shorter_than_a_clip_is_not_scored(tmp_path):
    phantom = Phantom(4, (320, 240))
    write_video(tmp_path / "short.mp4", map(phantom.render, phantom.times(30)[:60]), 30)
    (segment,) = analyze(tmp_path / "short.mp4", "demo")["segments"]
    assert (segment["skill"], segment["withheld"]) == (None, "too short to score; one clip lasts 4.3 s")


BARS = np.array([[191 * np.array([n >> 1 & 1, n >> 2, n & 1]) for n in range(7, 0, -1)]], np.uint8)


@pytest.mark.parametrize("picture", [BARS, 0 * BARS], ids=["bars", "black"])
def test_a_video_without_an_eye_gets_no_number(tmp_path, picture):
    write_video(tmp_path / "none.mp4", [cv2.resize(picture, (320, 240), interpolation=cv2.INTER_NEAREST)] * 75, 15)
    (segment,) = analyze(tmp_path / "none.mp4", "demo")["segments"]
    given = {name: value for name, value in segment["measures"].items() if value is not None}
    assert given == {"duration_s": 5, "tracked_fraction": 0, "withheld": "no eye was found"}
    assert segment["skill"] is None


@pytest.mark.parametrize("hospital", ["cadis", "cataract1k"])
def test_a_real_eye_gets_measures_and_no_score(real_data, tmp_path, hospital):
    rows = map(json.loads, (real_data / "truth.jsonl").read_text().splitlines())
    row = next(
        row
        for row in rows
        if row["image"].startswith(hospital)
        and not row["doubt"]
        and any("Capsulorhexis" in tip["instrument"] for tip in row["tips"])
    )
    write_restless_video(tmp_path / "real.mp4", read_image(real_data / row["image"]).rgb)

    (segment,) = analyze(tmp_path / "real.mp4")["segments"]
    assert segment["measures"]["path_length_mm"] < 3
    assert segment["skill"] is None
    assert "no skill model" in segment["withheld"]
    (segment,) = analyze(tmp_path / "real.mp4", "demo")["segments"]
    assert segment["skill"] is None
    assert "unlike" in segment["withheld"]


@pytest.mark.parametrize("options", [{"model": "absent"}, {"config": "absent.toml"}, {"device": "gpu"}])
def test_bad_options_raise_input_error(clip, options):
    with pytest.raises(InputError, match=next(iter(options.values()))):
        analyze(clip, **options)
