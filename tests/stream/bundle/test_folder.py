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
        ({"format_version": 4}, "newer"),
        ({"format_version": "one"}, "format_version"),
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
