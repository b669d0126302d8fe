import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from rhexis.stream import InputError, analyze, mark_case, open_case
from rhexis.stream.case.tables import read_clips


@pytest.fixture(scope="module")
def finished(clip, tmp_path_factory):
    return analyze(clip, "demo", out=tmp_path_factory.mktemp("cases"))


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished["folder"], tmp_path / "moved")


def test_a_case_opens_as_it_was_reported(finished, folder):
    assert open_case(folder) == finished | {"folder": str(folder)}


def test_a_case_holds_no_picture_and_every_score_says_that_it_is_from_simulation(folder):
    files = {path.name: path.read_text() for path in folder.iterdir()}
    assert files.keys() == {"case.json", "frames.csv", "drops.csv", "clips.csv", "summary.json"}
    assert all("trained on simulation" in files[name] for name in ("case.json", "clips.csv", "summary.json"))


def test_a_case_that_was_cut_off_anywhere_opens_with_its_whole_frames(folder):
    (folder / "summary.json").unlink()
    table = (folder / "frames.csv").read_bytes()
    for length in [0, table.index(b"\n") + 1, *np.random.default_rng(0).integers(len(table), size=20)]:
        (folder / "frames.csv").write_bytes(table[:length])
        case = open_case(folder)
        assert case["ended"] == "cut off"
        assert case["frames"]["analysed"] == max(0, table[:length].count(b"\n") - 1)


def test_a_case_without_its_summary_keeps_its_measures(finished, folder):
    (folder / "summary.json").unlink()
    (segment,) = open_case(folder)["segments"]
    assert segment["measures"] == finished["segments"][0]["measures"]
    assert (segment["skill"], segment["withheld"]) == (None, "the case was cut off before it was scored")


def test_a_newer_case_and_a_folder_that_is_none_are_refused(folder, tmp_path):
    header = folder / "case.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"format_version": 5}))
    with pytest.raises(InputError, match="newer"):
        open_case(folder)
    with pytest.raises(InputError, match="not a whole case"):
        open_case(tmp_path)


def test_a_case_of_format_1_opens_whole(tmp_path):
    """The folder is as release 0.1.0 stored it, and must never be regenerated."""
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    (segment,) = open_case(folder)["segments"]
    assert segment["skill"] == {"attention": 0.2419, "keypoints": 0.3889}
    assert [clip.expert for clip in read_clips(folder)] == [0.25825, 0.35995, 0.10751]
    (folder / "summary.json").unlink()
    assert open_case(folder)["frames"] == {"captured": 270, "analysed": 270, "dropped": 0}


def test_a_case_of_format_2_opens_whole(tmp_path):
    """The folder is as the first release with marks stored it, and must never be regenerated."""
    folder = shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "old")
    stored = open_case(folder)
    (folder / "summary.json").unlink()
    for case in (stored, open_case(folder)):
        spans = [(one["start_s"], one["end_s"], one["surgeon"], one["date"]) for one in case["segments"]]
        assert spans == [(1, 7, "Trainee", "2026-03-04"), (7, 8, "Teacher", "2026-03-04")]
        assert case["frames"]["analysed"] == 210
    assert stored["segments"][0]["skill"] == {"attention": 0.7101, "keypoints": 0.8263}


def test_a_case_of_format_3_opens_whole_and_is_measured_again_from_its_tables(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-3"), tmp_path / "old")
    stored = open_case(folder)
    (folder / "summary.json").unlink()
    for case in (stored, open_case(folder)):
        (segment,) = case["segments"]
        assert (segment["surgeon"], segment["date"]) == ("Trainee", "2026-03-04")
        assert segment["measures"]["path_length_mm"] == 10.43
    assert stored["segments"][0]["skill"] == {"attention": 0.9386, "keypoints": 0.9936}


def test_marks_move_without_the_video_and_a_span_that_was_not_analysed_gets_no_numbers(folder, clip, tmp_path):
    (moved,) = mark_case(folder, [{"start_s": 2, "end_s": 7}])["segments"]
    partly = analyze(clip, "demo", out=tmp_path, start_s=2, end_s=7)
    assert moved["measures"]["path_length_mm"] == pytest.approx(
        partly["segments"][0]["measures"]["path_length_mm"], rel=0.03
    )
    (wider,) = mark_case(partly["folder"], [{"start_s": 0, "end_s": 7}])["segments"]
    assert (wider["measures"]["path_length_mm"], wider["skill"]) == (None, None)
    assert wider["measures"]["withheld"].startswith("no frame was analysed for 29%")


@pytest.mark.parametrize("name", ["case.json", "summary.json", "marks.json", "frames.csv", "clips.csv"])
@pytest.mark.parametrize("content", ["", "[]", '{"segments": 1}', "a\n\x00,b\nc\n"])
def test_a_damaged_file_is_refused_by_name_or_does_no_harm(folder, name, content):
    (folder / name).write_text(content)
    if name == "clips.csv" and "\n" not in content:
        assert mark_case(folder, [{"start_s": 0, "end_s": 8}])["segments"][0]["skill"] is None
        return
    with pytest.raises(InputError, match=folder.name):
        mark_case(folder, [{"start_s": 0, "end_s": 8}])
