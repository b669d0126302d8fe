import json
import shutil

import pytest

from rhexis.stream import InputError
from rhexis.stream.bundle import open_bundle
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
        ({"format_version": 2}, "newer"),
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
