"""A score in which the duration counts is given only for what is known to be one whole capsulorhexis."""

import json
import shutil

import pytest

from rhexis.stream import analyze, mark_case
from rhexis.stream.bundle import Networks, open_bundle
from rhexis.stream.case.reader import read_header, summarise_folder
from rhexis.stream.engine.marks import Marks
from rhexis.stream.engine.summary import BROKEN_OFF, SHARED, UNMARKED
from rhexis.stream.engine.timed_scoring import FRAMES_MISSING


@pytest.fixture(scope="module")
def analysed(short_clip, duration_bundle, tmp_path_factory):
    return analyze(short_clip, duration_bundle, out=tmp_path_factory.mktemp("cases"))


@pytest.fixture
def folder(analysed, tmp_path):
    return shutil.copytree(analysed["folder"], tmp_path / "case")


def outcomes(case):
    return [segment["skill"]["duration"] if segment["skill"] else segment["withheld"] for segment in case["segments"]]


def marks(*spans_s):
    return [{"start_s": start_s, "end_s": end_s} for start_s, end_s in spans_s]


def test_the_score_follows_the_marks_and_no_frame_is_encoded(analysed, folder):
    assert analysed["segments"][0]["skill"] == {"attention": None, "keypoints": None, "duration": 0.3173}
    assert outcomes(mark_case(folder, marks((1, 4)))) == [0.5]
    assert outcomes(mark_case(folder, marks((1, 2.5)))) == [0.8]
    assert (folder / "clips.csv").read_text().count("\n") == 1


def test_the_parts_of_a_hand_over_get_no_score_until_one_stands_alone(folder):
    assert outcomes(mark_case(folder, marks((0, 1.5)))) == [0.8]
    assert outcomes(mark_case(folder, marks((0, 1.5), (1.5, 4)))) == [SHARED, SHARED]
    assert outcomes(mark_case(folder, marks((0, 1.5)))) == [0.8]


def test_a_slip_of_the_pedal_is_no_expert(folder):
    (reason,) = outcomes(mark_case(folder, marks((1, 1.3))))
    assert reason == "it lasts 0.3 s, and the model learnt from videos of 2 to 6 s; check its marks"


def test_a_duration_that_nobody_marked_counts_only_for_a_file_that_was_read_to_its_end(folder, duration_bundle):
    header, networks = read_header(folder), Networks(open_bundle(duration_bundle), "cpu")
    live, marked = header.model_copy(update={"parts": ()}), Marks(segments=marks((1, 4)))
    assert outcomes(summarise_folder(folder, live, Marks(), networks, ended="stopped")) == [UNMARKED]
    assert outcomes(summarise_folder(folder, live, marked, networks, ended="stopped")) == [0.5]
    assert outcomes(summarise_folder(folder, header, Marks(), networks, ended="stopped")) == [BROKEN_OFF]
    assert outcomes(summarise_folder(folder, header, marked, networks, ended="stopped")) == [0.5]

    summary = json.loads((folder / "summary.json").read_text())
    (folder / "summary.json").write_text(json.dumps(summary | {"ended": "stopped"}))
    assert outcomes(mark_case(folder, marks((1, float("inf"))))) == [BROKEN_OFF]


def test_a_segment_with_a_hole_gets_no_score(folder):
    lines = (folder / "frames.csv").read_text().splitlines(keepends=True)
    (folder / "frames.csv").write_text("".join(lines[:25] + lines[40:]))
    (folder / "summary.json").unlink()
    assert outcomes(mark_case(folder, marks((1, 4)))) == [FRAMES_MISSING]
