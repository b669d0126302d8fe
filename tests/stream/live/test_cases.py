"""Marks and cases in a running monitor."""

import datetime
import time

import cv2
import numpy as np
import pytest

from rhexis.stream import mark_case, read_frames


def test_a_day_of_cases_each_with_its_own_frames_marks_and_recording(monitor, camera, wait_until):
    running = monitor("live", camera.url, "--surgeon", "Trainee", "--record")
    running.command("mark")
    for do in ("mark", "hand_over", "mark", "next_case"):  # The first is the pedal's bounce.
        assert running.command(do) is None
        time.sleep(1.2)
    assert (running.view["case"], running.facts["marks"]["segments"]) == (2, [])
    assert running.command("hand_over") == "no capsulorhexis is running"
    assert running.command("edit", case=1, field="surgeon", text="Late") == "the marks have changed meanwhile"
    running.command("mark")
    time.sleep(1)
    first, second = running.stop()

    trainee, teacher = first["segments"]
    assert (trainee["surgeon"], teacher["surgeon"], teacher["date"]) == ("Trainee", None, str(datetime.date.today()))
    assert trainee["end_s"] == teacher["start_s"] and trainee["measures"]["path_length_mm"]
    assert (first["ended"], second["ended"], second["segments"][0]["kind"]) == ("complete", "stopped", "unfinished")
    for case in (first, second):
        folder = running.cases.parent / case["folder"]
        recorded = len(list(read_frames(folder / "recording-0.mkv")))
        assert 0 <= recorded - sum(running.accounted_frames(folder)) <= (0 if case is first else 15)


def test_nothing_is_recorded_unless_asked_and_the_sites_masks_reach_page_and_recording(monitor, camera, site_file):
    site_file.write_text("[picture]\ncrop = [0.1, 0, 1, 1]\nmasks = [[0, 0.4, 0.4, 0.6]]")
    unrecorded = monitor("live", camera.url, "--out", "unrecorded")
    unrecorded.stop()
    assert {path.suffix for path in unrecorded.cases.with_name("unrecorded").glob("*/*")} == {".json", ".csv"}
    running = monitor("live", camera.url, "--record")
    running.stop()
    shown = cv2.imdecode(np.frombuffer(running.jpeg, np.uint8), cv2.IMREAD_COLOR)
    for picture in (shown, next(read_frames(running.folder / "recording-0.mkv")).rgb):
        assert picture.shape == (240, 288, 3)
        assert picture[104:136, :88].max() < 20 < picture[104:136, 110:].mean()


def test_seeking_shows_stored_results_and_changes_no_number(rhexis, monitor, clip, wait_until):
    (batch,) = rhexis.json("analyze", clip, "--model", "demo", "--out", "batch")
    running = monitor("replay", clip, "--model", "demo")
    running.command("pause")

    def go(do, number, time_s):
        assert running.command(do, number=number) is None
        wait_until(lambda: running.view["time_s"] == pytest.approx(time_s, abs=1e-4))
        return running.view

    analysed = go("seek", 7.5, 7.5)
    go("seek", 1, 1)
    running.command("mark")
    go("step", 1, 31 / 30)
    go("step", -1, 1)
    go("step", -1, 29 / 30)
    again = go("seek", 7.5, 7.5)
    assert again["analysed"] == analysed["analysed"] == 226
    assert (
        again["limbus"] == pytest.approx(analysed["limbus"], rel=1e-5)
        and again["tips"].keys() == analysed["tips"].keys()
    )
    rolling_mm = wait_until(lambda: running.view["figures"]["path_length_mm"])
    running.command("mark")
    (shown,) = wait_until(lambda: running.facts["segments"])
    assert rolling_mm == pytest.approx(shown["measures"]["path_length_mm"], rel=0.15)

    running.command("seek", number=1e6)
    wait_until(lambda: running.facts["at_end"])
    assert "is not after the start" in running.command("edit", case=1, segment=1, field="end_s", text="0.5")
    assert "after the last picture" in running.command("edit", case=1, segment=1, field="end_s", text="1:00")
    assert running.command("edit", case=1, segment=1, field="end_s", text="0:08") is None
    (replay,) = running.stop()
    assert replay["ended"] == "complete"
    assert (running.folder / "frames.csv").read_text() == (rhexis.folder / "batch/clip/frames.csv").read_text()
    assert replay["segments"] == mark_case(rhexis.folder / batch["folder"], [{"start_s": 1, "end_s": 8}])["segments"]
    assert replay["segments"][0]["skill"]


def test_a_recorded_case_gets_pictures_in_its_report_under_a_mask_that_came_later(
    rhexis, monitor, camera, site_file, wait_until
):
    site_file.write_text("[picture]\ncrop = [0.1, 0, 1, 1]")
    running = monitor("live", camera.url, "--record")
    wait_until(lambda: running.view["time_s"] > 1.5)
    (case,) = running.stop()
    for mask, is_black in (("[0, 0, 0.1, 1]", False), ("[0.1, 0, 1, 1]", True)):
        site_file.write_text(f"[picture]\nmasks = [{mask}]")
        (written,) = rhexis.json("report", case["folder"])
        overlay = list(read_frames(rhexis.folder / written["overlay"]))
        assert len(overlay) == case["frames"]["analysed"]
        assert (np.median(overlay[20].rgb) < 5) == is_black
