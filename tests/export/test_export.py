"""Tiny runs through the real commands, from training data to a bundle that analyses a video."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_model

from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.export import bundle as exporting
from rhexis.export.check import ExportError, check_skill, check_tracker
from rhexis.models.skill import SkillNetworks
from rhexis.models.tracker import Tracker
from rhexis.stream import Frame, read_frames
from rhexis.stream.bundle import open_bundle
from rhexis.stream.bundle.graph import CPU, open_session
from rhexis.stream.engine.letterbox import letterbox

TINY = """
tip_training = { steps = 20, clutter_steps = 20, batch = 4, phantom_cases = 2, imagenet = false }
attention = { window = 8, hop = 4 }
[skill_training]
encoder_cases = 4
encoder_steps = 20
lstm_cases = 4
lstm_steps = 20
head_cases = 10
head_steps = 20
tcn_cases = 10
tcn_steps = 20
"""


@pytest.fixture(scope="module")
def tips_run(tmp_path_factory):
    """Trained on phantom frames laid out as CaDIS is, with one surgery left out."""
    rows, tmp_path = [], tmp_path_factory.mktemp("tips")
    for number, still in enumerate(phantom_stills(0, 3)):
        classes = np.where(still.instruments > 127, 19, 4).astype(np.uint8)
        for kind, picture in (("Images", still.rgb[..., ::-1]), ("Labels", classes)):
            (tmp_path / "data" / kind).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(tmp_path / "data" / kind / f"{number}.png"), picture)
        labels = {"limbus": still.limbus._asdict(), "pupil": still.pupil._asdict(), "doubt": None}
        tips = [{"x": tip.real, "y": tip.imag} for tip in still.tips]
        rows.append(json.dumps({"image": f"Images/{number}.png", "surgery": f"cadis-{number}", "tips": tips, **labels}))
    (tmp_path / "data" / "truth.jsonl").write_text("\n".join(rows))
    (tmp_path / "tiny.toml").write_text(TINY)
    options = "--fresh", "--leave-out", "cadis-1", "--config", "tiny.toml"
    command = [sys.executable, "-m", "rhexis.cli", "train", "tips", "data", "--out", "tips", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return tmp_path / "tips"


def test_training_and_export_give_a_bundle_that_runs(rhexis, tips_run, clip, tmp_path, root):
    shutil.copytree(tips_run.parent / "data", tmp_path / "data")
    (tmp_path / "tiny.toml").write_text(TINY)
    for command in (
        ("export", tips_run, "--out", "tracker"),
        ("train", "skill", "--phantom", "--out", "skill", "--config", "tiny.toml"),
        ("export", "skill", "--out", "both", "--model", "tracker"),
    ):
        result = rhexis.run(*command)
        assert result.returncode == 0, result.stderr
    bundle = open_bundle(tmp_path / "both")
    assert bundle.manifest.training_data[0].videos == ["cadis-0", "cadis-2"]
    for name, folder in ("tracker", "tracker"), ("encoder", "both"):
        half = open_bundle(tmp_path / folder).manifest.validation["export_half"]
        assert (f"{name}_half.onnx" in bundle.files) == isinstance(half, dict)
        assert open_session(bundle.files[f"{name}.onnx"], CPU).get_inputs()[0].shape[0] != 1
    assert not any(str(root).encode() in path.read_bytes() for path in bundle.files.values())
    (case,) = rhexis.json("analyze", clip, "--model", "both")
    assert (case["frames"]["analysed"], case["model"]["notice"]) == (270, "trained on simulation")
    assert "already exists" in rhexis.refusal("export", tips_run, "--out", "tracker")
    again = rhexis.run("train", "tips", "data", "--fresh", "--out", tips_run, "--config", "tiny.toml")
    assert (again.returncode, "other settings or data" in again.stderr) == (2, True)


def test_an_export_that_misses_writes_nothing(tips_run, tmp_path, monkeypatch):
    write_graph = exporting.write_graph

    def write_then_drift(tracker, *arguments, **options):
        write_graph(tracker, *arguments, **options)
        tracker.head[1].bias.data += 0.05

    monkeypatch.setattr(exporting, "write_graph", write_then_drift)
    with pytest.raises(ExportError, match="ONNX differs"):
        exporting.export_bundle(tips_run, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize(("limit", "ships"), [(1.0, True), (1e-6, False)])
def test_half_precision_ships_only_if_it_passes_its_own_check(demo_networks, tmp_path, monkeypatch, limit, ships):
    bundle, picture = demo_networks.bundle, letterbox(Frame.from_rgb(phantom_stills(0, 1)[0].rgb), (256, 192))
    tracker = Tracker(bundle.tracker).eval()
    load_model(tracker, bundle.files["tracker.safetensors"])
    shutil.copy(bundle.files["tracker.onnx"], tmp_path)
    monkeypatch.setattr(exporting, "HALF_LIMITS", {"px": limit, "probability": limit})
    fields = {"tracker": bundle.tracker, "training_data": []}
    manifest = exporting._checked(
        tmp_path, "tracker.onnx", lambda networks, limits: check_tracker(tracker, networks, [picture], limits), fields
    )
    assert ("tracker_half.onnx" in open_bundle(tmp_path).files) == (tmp_path / "tracker_half.onnx").exists() == ships
    assert str(manifest.validation["export_half"]).startswith("left out. ONNX differs") != ships


def test_the_shipped_tracker_matches_its_weights_and_a_shifted_one_does_not(demo_networks):
    tracker = Tracker(demo_networks.bundle.tracker).eval()
    load_model(tracker, demo_networks.bundle.files["tracker.safetensors"])
    pictures = np.stack([letterbox(Frame.from_rgb(still.rgb), (256, 192)) for still in phantom_stills(0, 4)])
    assert check_tracker(tracker, demo_networks, pictures)["tip_px"] < 0.01
    tracker.register_forward_hook(lambda _, __, outputs: (outputs[0] + torch.tensor([0.6, 0, 0]), outputs[1]))
    with pytest.raises(ExportError, match="tip_px"):
        check_tracker(tracker, demo_networks, pictures)


@pytest.mark.parametrize(("part", "name"), [("attention.head", "attention"), ("tcn", "keypoints")])
def test_the_shipped_skill_models_match_their_weights_and_changed_ones_do_not(demo_networks, clip, part, name):
    models = demo_networks.bundle.manifest.skill
    skill = SkillNetworks(models.attention, models.tcn).eval()
    load_model(skill, demo_networks.bundle.files["skill.safetensors"])
    clips = np.stack([letterbox(frame, (256, 192)) for frame in read_frames(clip)][:128:2])[None]
    velocities = np.random.default_rng(0).normal(0, 1, (2, 600, 2)).astype(np.float32)
    assert max(check_skill(skill, demo_networks, clips, velocities).values()) < 1e-3
    skill.get_submodule(part).classify.weight.data *= 0
    with pytest.raises(ExportError, match=f"{name}_probability"):
        check_skill(skill, demo_networks, clips, velocities)
