import csv
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.archive.recordings import RecordingShelf
from rhexis.eval.archive.shelf import Marking
from rhexis.stream import InputError, analyze, open_case


@pytest.fixture
def archive(parts, tmp_path):
    return shutil.copytree(parts, tmp_path / "archive")


def shelf_of(archive, rater=""):
    return RecordingShelf(sorted(archive.glob("*.mp4")), archive / "manifest.csv", WHOLE_PICTURE, rater)


def rows_of(archive):
    with (archive / "manifest.csv").open(encoding="utf-8-sig") as file:
        return [{name: cell for name, cell in row.items() if cell} for row in csv.DictReader(file)]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_an_archive_is_marked_from_the_keyboard_and_analysed(page, rhexis, archive):
    name = '=HYPERLINK("x") <i>'
    server, url = rhexis.serve("mark", "archive", "--rater", "R1")
    page.goto(url)
    expect(page.locator("#position")).to_have_text("0:00.0 / 0:03.0")
    page.wait_for_function("() => [...document.images].filter((image) => image.naturalWidth).length === 36 + 1 + 1")
    press(page, "PageDown", "j")
    expect(page.locator("#position")).to_have_text("0:00.0 / 0:06.0")
    page.locator("#film button").nth(6).click()
    press(page, "i", "Enter")
    expect(page.locator("#status")).to_have_text("Not done: mark the end")
    press(page, *["ArrowRight"] * 4, ",", "o", "4", "5")
    expect(page.locator("[name=rf]")).to_have_value("5")
    page.fill("[name=surgeon]", name)
    page.fill("[name=date]", "2026-03-04")
    press(page, "Enter", "Enter")
    expect(page.locator("#progress")).to_have_text("1 of 2 done")
    expect(page.locator("#position")).to_have_text("0:00.0 / 0:03.0")
    press(page, "x")
    expect(page.locator("#progress")).to_have_text("2 of 2 done")
    page.reload()
    expect(page.locator("legend b")).to_have_text("0:01.0 to 0:04.9 (3.9 s)")
    expect(page.locator("[name=surgeon]")).to_have_value(name)
    server.send_signal(signal.SIGINT)
    assert "2 of 2 marked" in server.communicate(timeout=30)[1]

    first, second, third = rows_of(archive)
    shared = {"case": first["case"], "surgeon": f"'{name}", "date": "2026-03-04", "cf": "4", "rf": "5", "rater": "R1"}
    assert first == {"video": "part9.mp4", "start": "1", **shared}
    assert second == {"video": "part10.mp4", "start": "0", "end": "1.9", **shared}
    assert third == {"video": "part11.mp4", "skip": "yes"}
    (case,) = rhexis.json("analyze", "archive/manifest.csv")
    assert [(one["start_s"], one["end_s"], one["surgeon"]) for one in case["segments"]] == [(1, 4.9, name)]


def test_marking_keeps_titles_other_columns_other_rows_and_other_raters(archive):
    before = "Spring;;;;\nvideo;note;rater;cf;rf\npart9.mp4;white lens;A;2,5;n.d.\npart10.mp4;-5;A;3;3\n"
    (archive / "manifest.csv").write_text(before)
    shelf = shelf_of(archive, "B")
    shelf.save("part9.mp4", Marking(segments=[{"start_s": 0.5, "end_s": 2, "cf": 4.5}]))
    (segment,) = shelf.open("part9.mp4").marking.segments
    shelf.save("part9.mp4", Marking(segments=[segment.model_copy(update={"end_s": 2.5})]))
    assert (archive / "manifest.csv").read_text("utf-8-sig").splitlines() == [
        "Spring;;;;",
        "video;note;rater;cf;rf;start;end",
        "part9.mp4;white lens;A;2,5;n.d.;0,5;2,5",
        "part9.mp4;;B;4,5;;0,5;2,5",
        "part10.mp4;-5;A;3;3",
    ]
    shelf.save("part9.mp4", Marking(segments=[{"start_s": 1, "end_s": 2}]))  # Removed, and marked anew.
    assert shelf_of(archive, "a").open("part9.mp4").marking.segments[0].cf == 2.5


@pytest.mark.parametrize("seed", range(12))
def test_any_marks_over_three_files_open_as_they_were_saved(archive, seed):
    shelf, rng = shelf_of(archive), np.random.default_rng(seed)
    shelf.join("part10.mp4")
    shelf.join("part11.mp4")
    for _ in range(4):
        edges = np.sort(rng.choice(19, rng.integers(2, 5), replace=False) / 2).tolist()
        wanted = [(start_s, end_s, f"Surgeon {start_s}") for start_s, end_s in pairwise(edges) if rng.random() < 0.7]
        segments = [dict(zip(("start_s", "end_s", "surgeon"), one, strict=True)) for one in wanted]
        shelf.save("part9.mp4", Marking(segments=segments))
        assert [(one.start_s, one.end_s, one.surgeon) for one in shelf.open("part9.mp4").marking.segments] == wanted
    assert list(shelf.listing()) == ["part9.mp4"]


def test_a_manifest_as_a_release_wrote_it_opens_whole(archive):
    shutil.copy(Path(__file__).with_name("released") / "manifest.csv", archive)
    assert shelf_of(archive).listing() == {"part9.mp4": True, "part11.mp4": True}
    for rater, ratings in (("R1", (4, 4.5)), ("R2", (3, 5))):
        (one,) = shelf_of(archive, rater).open("part9.mp4").marking.segments
        assert (one.start_s, one.end_s, one.surgeon, str(one.date)) == (1, 4.5, "=Trainee É", "2026-03-04")
        assert (one.cf, one.rf) == ratings


def save(url, name, **marking):
    request = Request(url.replace("/?", f"/item?name={name}&"), json.dumps(marking).encode(), method="PUT")
    return json.load(urlopen(request))


def test_two_runs_on_one_manifest_keep_every_save(rhexis, short_clip, tmp_path):
    for number in range(40):
        shutil.copy(short_clip, tmp_path / f"{number}.mp4")
    urls = [rhexis.serve("mark", ".")[1] for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        segments = [{"start_s": 1, "end_s": 2}]
        answers = list(pool.map(lambda at: save(urls[at % 2], f"{at}.mp4", segments=segments), range(40)))
    assert answers == ["Saved"] * 40 and len({row["video"] for row in rows_of(tmp_path)}) == 40


@pytest.mark.parametrize("original", ["m.csv", "m.xlsx"])
def test_out_marks_a_copy_and_leaves_the_manifest_as_it_is(rhexis, archive, tmp_path, original):
    rows = [["video", "note", "tips"], ["part9.mp4", "white lens", "9.csv"], ["part10.mp4", "", ""]]
    (archive / "m.csv").write_text("\n".join(map(",".join, rows)))
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(archive / "m.xlsx")
    before = (archive / original).read_bytes()
    url = rhexis.serve("mark", archive / original, "--out", "copy/manifest.csv")[1]
    save(url, "../archive/part9.mp4", segments=[{"start_s": 1, "end_s": 2}])
    again = rhexis.start("mark", archive / original, "--out", "copy/manifest.csv", "--no-browser").stderr
    assert "marking goes on in it" in again.readline() and "1 of 2 marked" in again.readline()
    assert (archive / original).read_bytes() == before
    assert rows_of(tmp_path / "copy") == [
        {"video": "../archive/part9.mp4", "note": "white lens", "tips": "../archive/9.csv", "start": "1", "end": "2"},
        {"video": "../archive/part10.mp4"},
    ]


def test_a_manifest_that_cannot_be_read_is_never_overwritten(rhexis, archive):
    (archive / "manifest.csv").write_text("video\nmoved.mp4\n")
    assert "row 2, video: moved.mp4" in rhexis.refusal("mark", "archive", "--no-browser")
    assert "row 2, video: moved.mp4" in rhexis.refusal("mark", "archive/manifest.csv", "--no-browser")
    with pytest.raises(InputError, match="saved as CSV"):
        RecordingShelf([], archive / "book.xlsx", WHOLE_PICTURE, "")


def test_a_stored_cases_marks_move_from_the_page_and_the_command_line(page, rhexis, clip, tmp_path):
    analyze(clip, "demo", out=tmp_path / "cases", surgeon="Trainee")
    page.goto(rhexis.serve("mark", "cases")[1])
    expect(page.locator("#position")).to_have_text("0:00.0 / 0:09.0")
    press(page, "ArrowRight", "i", "Shift+ArrowRight", "o", "ArrowLeft", "h", "Enter")
    expect(page.locator("#status")).to_contain_text("Saved: path")
    assert "--segment" in rhexis.refusal("mark", "cases/clip", "--surgeon", "Teacher")
    assert "YYYY-MM-DD" in rhexis.refusal("mark", "cases/clip", "--segment", 1, "--date", "4/3/26")
    assert "overlap" in rhexis.refusal("mark", "cases/clip", "--segment", 1, "--end", 8.5)
    (case,) = rhexis.json("mark", "cases/clip", "--segment", 2, "--surgeon", "Teacher")
    assert [(one["start_s"], one["end_s"], one["surgeon"]) for one in case["segments"]] == [
        (1, 8, "Trainee"),
        (8, 9, "Teacher"),
    ]
    assert case["segments"] == open_case(tmp_path / "cases/clip")["segments"]
    assert case["segments"][0]["skill"]["attention"] == pytest.approx(
        analyze(clip, "demo", start_s=1, end_s=8)["segments"][0]["skill"]["attention"], abs=0.05
    )
