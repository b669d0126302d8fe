"""Which of a bundle's two scores a segment gets."""

from copy import copy
from dataclasses import replace

import pytest

from rhexis.stream import analyze
from rhexis.stream.bundle.manifest import Calibration
from rhexis.stream.case.tables import read_clips, read_track
from rhexis.stream.engine.scoring import UNFAMILIAR, score_skill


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
