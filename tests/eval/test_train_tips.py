"""Short runs of `rhexis train tips` that must learn something."""

import json

import cv2
import numpy as np
import pytest
import torch

from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.eval.train.pretrained import load_imagenet
from rhexis.models.blocks import normalise
from rhexis.models.mobilenet import MobileNet
from rhexis.stream import InputError
from rhexis.stream.bundle import open_bundle


def write_via(folder, frames):
    """`frames` holds each picture with its (name, place) points."""
    folder.mkdir(parents=True)
    entries = {}
    for index, (rgb, points) in enumerate(frames):
        cv2.imwrite(str(folder / f"{index}.png"), rgb[..., ::-1])
        regions = [
            {"shape_attributes": {"name": "point", "cx": at.real, "cy": at.imag}, "region_attributes": {"name": name}}
            for name, at in points
        ]
        entries[index] = {"filename": f"{index}.png", "regions": regions}
    (folder / "via.json").write_text(json.dumps(entries))


def with_green_hook(seed):
    """An instrument that the shipped tracker has never seen, whose tip is a bead halfway along a wire."""
    (still,) = phantom_stills(seed, 1)
    rng = np.random.default_rng(seed)
    bead = still.eye_centre + 0.25 * still.limbus.long * np.exp(2j * np.pi * rng.random())
    rgb, centre = still.rgb.copy(), (round(bead.real), round(bead.imag))
    cv2.line(rgb, (0, centre[1]), (400, centre[1]), (0, 90, 0), 1)
    cv2.circle(rgb, centre, 6, (0, 230, 40), cv2.FILLED)
    return rgb, [("tip", tip) for tip in (bead, *still.tips) if abs(tip - still.eye_centre) < still.limbus.long]


def test_adapting_to_tips_alone_learns_a_new_instrument_and_says_so(rhexis, tmp_path):
    write_via(tmp_path / "site" / "old", map(with_green_hook, range(12)))
    write_via(tmp_path / "site" / "new", map(with_green_hook, range(20, 28)))
    (tmp_path / "short.toml").write_text("adapting = { steps = 80, learning_rate = 0.002, phantom_cases = 2 }")
    command = "train", "tips", "site", "--out", "run", "--leave-out", "new", "--config", "short.toml"
    (report,) = rhexis.json(*command, "--bundle", "mine")
    before, after, _ = report["held_out"].values()
    assert (after["frames"], after["limbus_within_5_percent"]) == (8, None)
    assert after["recall"] > before["recall"] + 0.2

    manifest = open_bundle(tmp_path / "mine").manifest
    assert manifest.validation["held_out"] == report["held_out"]
    assert manifest.training_data[:-1] == open_bundle().manifest.training_data
    assert manifest.training_data[-1].videos == ["old"]

    assert "already learnt from old" in rhexis.refusal(
        *command[:3], "--out", "b", "--leave-out", "old", "--model", "mine"
    )
    assert "add --fresh" in rhexis.refusal(*command[:5], "--config", "paper")
    labels = tmp_path / "site" / "old" / "via.json"
    labels.write_text(labels.read_text().replace('"cx": 1', '"cx": 2'))
    assert "other settings or data" in rhexis.run(*command).stderr


def with_two_marks(seed):
    rng, rgb = np.random.default_rng(seed), np.full((96, 128, 3), 90, np.uint8)
    places = rng.integers((10, 10), (118, 86), (2, 2))
    for place, colour in zip(places.tolist(), [(250, 20, 20), (20, 20, 250)], strict=True):
        cv2.circle(rgb, place, 5, colour, cv2.FILLED)
    return rgb, [("", complex(*place)) for place in places]


def test_named_keypoints_are_learnt_from_nothing_and_detected_by_name(rhexis, clip, tmp_path):
    write_via(tmp_path / "marks", map(with_two_marks, range(30)))
    (tmp_path / "short.toml").write_text("tracker.size_wh = [96, 64]\nkeypoint_training.steps = 150")
    command = "train", "tips", "marks", "--out", "run", "--config", "short.toml", "--keypoints"
    assert "no frame has exactly 3 points" in rhexis.run(*command, "a,b,c").stderr
    (report,) = rhexis.json(*command, "red,blue", "--bundle", "mine")
    before, after, _ = report["held_out"].values()
    assert after["median_error_px"] < 3 < before["median_error_px"]

    (found,) = rhexis.json("detect", "marks/4.png", "--model", "mine")
    assert [tip["name"] for tip in found["tips"]] == ["red", "blue"]
    places = [complex(tip["x"], tip["y"]) for tip in found["tips"]]
    assert places == pytest.approx([at for _, at in with_two_marks(4)[1]], abs=4)
    assert "red at" in rhexis.run("detect", "marks/4.png", "--model", "mine").stdout
    for video_command in ("analyze", "replay", "label"):
        assert "named keypoints" in rhexis.refusal(video_command, clip, "--model", "mine")


def test_the_imagenet_weights_land_on_the_layers_that_they_belong_to():
    """A layer out of place would not meet the statistics that its norm has stored."""
    trunk, drifts = MobileNet().eval(), []
    try:
        load_imagenet(trunk)
    except InputError as error:
        pytest.skip(str(error))
    for norm in (layer for layer in trunk.modules() if isinstance(layer, torch.nn.BatchNorm2d)):
        norm.register_forward_pre_hook(
            lambda norm, maps: drifts.append((maps[0].var((0, 2, 3)) / norm.running_var).nanmedian().item())
        )
    with torch.no_grad():
        trunk(normalise(torch.from_numpy(np.stack([phantom_stills(seed, 1)[0].rgb for seed in range(4)]))))
    assert len(drifts) == 44
    assert 0.1 < min(drifts) < max(drifts) < 3
