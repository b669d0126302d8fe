"""Which of a bundle's two scores a segment gets."""

from copy import copy
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from rhexis.configs import load_settings
from rhexis.stream import analyze, read_frames
from rhexis.stream.bundle import Networks, open_bundle
from rhexis.stream.bundle.manifest import Calibration
from rhexis.stream.case.tables import read_clips, read_track
from rhexis.stream.engine.causal import Engine
from rhexis.stream.engine.letterbox import letterbox
from rhexis.stream.engine.provisional import RunningMeasures
from rhexis.stream.engine.scoring import FILLING, UNFAMILIAR, score_skill, score_window
from rhexis.stream.engine.track import Track

FORMAT_1 = Path(__file__).parents[1] / "case/format-1"


@pytest.fixture(scope="module")
def score(demo_networks, clip, tmp_path_factory):
    analyze(clip, "demo", out=(out := tmp_path_factory.mktemp("cases")))
    (folder,) = out.iterdir()

    def score(unmeasured=None, clips_withheld=None, **changes):
        networks, manifest = copy(demo_networks), demo_networks.bundle.manifest
        manifest = manifest.model_copy(update={"skill": manifest.skill.model_copy(update=changes)})
        networks.bundle = replace(networks.bundle, manifest=manifest)
        clips = read_clips(folder)
        if clips_withheld or "attention" in manifest.skill.withheld:
            clips = [one._replace(expert=None, withheld=clips_withheld) for one in clips]
        return score_skill(networks, read_track(folder, 0, 9), clips, unmeasured, 11.7)

    return score


@pytest.mark.parametrize(
    ("situation", "given", "why"),
    [
        ({}, ["attention", "keypoints"], None),
        ({"unmeasured": "no eye"}, None, "no eye"),
        ({"unmeasured": "no eye", "needs_tips": False}, ["attention"], "no eye"),
        ({"withheld": {"keypoints": "chance"}}, ["attention"], "chance"),
        ({"withheld": {"keypoints": "chance"}, "unmeasured": "no eye"}, None, "no eye"),
        ({"withheld": {"attention": "chance"}}, ["keypoints"], "chance"),
        ({"withheld": {"attention": "chance"}, "clips_withheld": UNFAMILIAR}, None, UNFAMILIAR),
        ({"withheld": {"attention": "chance"}, "unmeasured": "no eye", "needs_tips": False}, None, "no eye"),
        ({"withheld": {"attention": "chance", "keypoints": "untrained"}}, None, "chance; untrained"),
    ],
)
def test_each_missing_score_has_its_reason(score, situation, given, why):
    skill, withheld = score(**situation)
    assert (skill and [name for name, value in skill.items() if value is not None], withheld) == (given, why)


def test_calibration_moves_only_its_own_models_score(score):
    plain, mirrored = score()[0], score(calibration={"attention": Calibration(slope=-1)})[0]
    assert mirrored == pytest.approx({"attention": 1 - plain["attention"], "keypoints": plain["keypoints"]}, abs=2e-4)


def test_the_rolling_score_is_the_windows_own_and_has_no_calibration(short_clip):
    """The bundle's calibration is for the mean of a whole video's clips."""
    bundle = open_bundle(Path(__file__).parents[1] / "bundle/format-3")
    networks = Networks(bundle, "cpu")
    engine, rows, windows = Engine(networks), [], []
    for index, frame in enumerate(islice(read_frames(short_clip), 30)):
        picture = letterbox(frame, bundle.tracker.picture_wh)
        arrival = engine.admit(index, frame.time, frame.size_wh, lambda picture=picture: picture)
        tracked, windows = engine.advance(arrival, engine.perceive(arrival, picture))
        rows.append(tracked.row())
    rolling = RunningMeasures(networks, load_settings().measures).update(Track(np.array(rows)), windows[-1])
    clip_score = score_window(networks, windows[-1]).clip.expert
    assert rolling.skill["attention"] == clip_score
    assert abs(bundle.manifest.skill.calibrated("attention", clip_score) - clip_score) > 0.01


def test_a_bundle_without_the_video_network_rolls_on_the_tip_alone(demo_networks):
    networks, manifest = copy(demo_networks), demo_networks.bundle.manifest
    manifest = manifest.model_copy(update={"skill": manifest.skill.model_copy(update={"attention": None})})
    networks.bundle = replace(networks.bundle, manifest=manifest)
    running = RunningMeasures(networks, load_settings().measures)
    assert running.update(read_track(FORMAT_1, 0, 3), None).withheld == FILLING
    skill = running.update(read_track(FORMAT_1, 0, 7), None).skill
    assert skill["attention"] is None and 0 < skill["keypoints"] < 1
