"""A stored result names what made it, and is compared and reused only by that."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.debrief.attempts import MEASURES, SCORES, gather
from rhexis.stream import analyze, mark_case
from rhexis.stream.case.footage import Footage
from rhexis.stream.case.reader import read_header
from rhexis.stream.engine import ENGINE_VERSION

SITE_BUNDLE = Path(__file__).parents[1] / "bundle/format-3"


def test_the_engines_numbers_do_not_move_within_a_version(short_clip):
    """Where a change moves them on purpose, raise ENGINE_VERSION and put the new numbers here."""
    case = analyze(short_clip, SITE_BUNDLE, start_s=0.5, end_s=4.2)
    expected = {"path_length_mm": 6.12, "mean_speed_mm_s": 1.707, "movements": 4, "idle_s": 0.27, "smoothness": 0.658}
    expected |= {"area_mm2": 0.66, "decentration_mm": 0.662, "tracked_fraction": 0.9685}
    assert case["model"]["engine"] == ENGINE_VERSION == 1
    assert {name: case["segments"][0]["measures"][name] for name in expected} == pytest.approx(expected, abs=0.011)


def test_paths_are_compared_across_skill_models_and_formats_and_scores_only_within_one_model(short_clip, tmp_path):
    def attempt(model):
        return gather([Path(analyze(short_clip, model, out=tmp_path, end_s=1)["folder"])]).attempts[0]

    (released,) = gather([Path(__file__).with_name("format-2")]).attempts[:1]  # analysed with `demo`
    default, demo, site = map(attempt, ("default", "demo", SITE_BUNDLE))
    assert len({one.method_of(MEASURES[1]) for one in (released, default, demo, site)}) == 1
    assert released.method_of(SCORES[0]) == demo.method_of(SCORES[0]) != site.method_of(SCORES[0])
    assert not default.differs_in_method(released)


def test_a_case_of_format_2_is_still_scored_by_its_bundle(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "old")
    assert mark_case(folder, [{"start_s": 1, "end_s": 7.5}])["segments"][0]["skill"]["keypoints"] > 0.5


def test_two_videos_with_one_leader_are_two_surgeries_and_an_older_case_of_one_is_the_same(short_clip, tmp_path):
    """The files are alike in size and in their first megabyte, as DV files with one leader are."""
    for name in "ab":
        padding = (2 << 20).to_bytes(4) + b"free" + name.encode().rjust((2 << 20) - 8, b"\0")
        (tmp_path / f"{name}.mp4").write_bytes(short_clip.read_bytes() + padding)
    a, b = (Path(analyze(tmp_path / f"{name}.mp4", out=tmp_path, end_s=1)["folder"]) for name in "ab")
    assert len(gather([a, b]).attempts) == 2

    header = json.loads((shutil.copytree(a, older := tmp_path / "older") / "case.json").read_text())
    header["parts"][0] |= {"content": header["parts"][0]["content"][:14], "path": "moved.mp4"}
    (older / "case.json").write_text(json.dumps(header))
    assert len(gather([a, older]).attempts) == 1
    assert Footage.of_case(older, read_header(older), [tmp_path / "a.mp4"], WHOLE_PICTURE)


def test_a_change_to_the_code_is_a_new_cache(root, tmp_path):
    for package in ("configs", "stream", "models", "eval"):
        shutil.copytree(root / package, tmp_path / "rhexis" / package, ignore=shutil.ignore_patterns("shipped"))
    (tmp_path / "rhexis/__init__.py").touch()
    code = """
from pathlib import Path
from rhexis.eval.study.inputs.source import Cache
print(Cache(Path(), None).path("a fit"))
"""

    def entry_after_change_to(file):
        with (tmp_path / "rhexis" / file).open("a") as source:
            source.write("CHANGED = True\n")
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)

    files = "notes.py", "more_notes.py", "eval/study/methods/keypoints.py", "stream/engine/measures.py"
    first, unchanged, *changed = map(entry_after_change_to, files)
    assert first == unchanged and len({first, *changed}) == 3
