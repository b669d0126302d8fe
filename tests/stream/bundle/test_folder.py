import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_model

from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.export.check import check_tracker
from rhexis.models.tracker import Tracker
from rhexis.stream import InputError, analyze
from rhexis.stream.bundle import Networks, open_bundle
from rhexis.stream.bundle.folder import SHIPPED

FORMAT_3 = Path(__file__).with_name("format-3")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "demo", tmp_path / "mine")


def test_the_shipped_bundles_share_a_tracker_and_only_demo_scores():
    default, demo = open_bundle("default"), open_bundle("demo")
    assert default.manifest.skill is None
    assert demo.manifest.skill.simulated
    assert demo.files["tracker.onnx"] == default.files["tracker.onnx"]
    assert demo.fingerprint != default.fingerprint
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) <= 25e6


def test_a_copy_is_the_same_bundle(folder):
    assert open_bundle(folder).fingerprint == open_bundle("demo").fingerprint


def test_bundles_of_earlier_formats_keep_their_fingerprints_and_an_untested_model_is_labelled():
    bundles = [open_bundle(model) for model in ("default", "demo", FORMAT_3.with_name("format-1"), FORMAT_3)]
    assert [(one.fingerprint, one.manifest.notice) for one in bundles] == [
        ("2f292960bf8f400c", None),
        ("5632d0235958d136", "trained on simulation"),
        ("26e2625517cb7d9b", None),
        ("b7c41832a680d108", "unproven model"),
    ]


def changed(folder, section, **values):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest[section] |= values
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def test_a_fingerprint_follows_the_settings_and_the_trackers_leaves_out_the_skill_models(folder, tmp_path):
    default, demo = open_bundle("default"), open_bundle("demo")
    strict = open_bundle(changed(shutil.copytree(SHIPPED / "default", tmp_path / "s"), "tracker", tip_threshold=0.95))
    recalibrated = open_bundle(changed(folder, "skill", calibration={"attention": {"slope": 2}}))
    assert len({one.fingerprint for one in (default, demo, strict, recalibrated)}) == 4
    assert default.tracker_fingerprint == recalibrated.tracker_fingerprint != strict.tracker_fingerprint
    assert demo.skill_fingerprint != recalibrated.skill_fingerprint


def test_a_bundle_of_format_3_keeps_its_scores_when_another_tracker_becomes_the_default(
    short_clip, tmp_path, monkeypatch
):
    """The folder is a tiny skill bundle as a release trained it, and must never be regenerated."""

    def scores():
        return analyze(short_clip, FORMAT_3, start_s=0.5, end_s=4.2)["segments"][0]["skill"]

    assert open_bundle(FORMAT_3).manifest.tracker == "default"
    assert scores() == (validated := pytest.approx({"attention": 0.8912, "keypoints": 0.8318}, abs=0.002))
    monkeypatch.setattr("rhexis.stream.bundle.folder.SHIPPED", tmp_path)
    shutil.copytree(FORMAT_3.with_name("format-1"), tmp_path / "default")
    with pytest.raises(InputError, match="the tracker that it was validated with is missing"):
        scores()
    shutil.copytree(SHIPPED / "default", tmp_path / "earlier")
    assert scores() == validated


def test_a_damaged_or_missing_graph_is_refused(folder):
    (folder / "head.onnx").write_bytes(b"half")
    with pytest.raises(InputError, match=r"head\.onnx: damaged"):
        open_bundle(folder)
    (folder / "head.onnx").unlink()
    with pytest.raises(InputError, match=r"not a whole bundle \(head\.onnx"):
        open_bundle(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 5}, "newer"),
        ({"format_version": "one"}, "format_version"),
        ({"skill": {"attention": None, "tcn": None, "cutoff_hz": 4, "simulated": False}}, "holds no model"),
        ({"sha256": {}}, "lists no encoder.onnx"),
        ({"sha256": {"../other.onnx": "0"}}, "should match pattern"),
    ],
)
def test_a_bad_manifest_is_refused(folder, change, cause):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        open_bundle(folder)


def test_a_bundle_of_format_1_runs_and_its_weights_can_be_trained_on(clip):
    """The folder is a tiny, untrained tracker as release 0.1.0 exported it, and must never be regenerated."""
    bundle = open_bundle(Path(__file__).with_name("format-1"))
    assert (bundle.manifest.format_version, bundle.tracker.picture_wh) == (1, (256, 192))
    assert analyze(clip, bundle.folder)["frames"]["analysed"] == 270
    tracker = Tracker(bundle.tracker).eval()
    load_model(tracker, bundle.files["tracker.safetensors"])
    pictures = [still.rgb[:192, :256].copy() for still in phantom_stills(0, 1)]
    assert check_tracker(tracker, Networks(bundle, "cpu"), pictures)["region_probability"] < 1e-5
