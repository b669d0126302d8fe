import base64
import csv
import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from rhexis.eval.debrief.eye import EyeView
from rhexis.eval.phantom.video import write_video
from rhexis.stream import Frame, analyze, mark_case, read_frames
from rhexis.stream.engine.geometry import Ellipse
from rhexis.stream.engine.track import TrackedFrame

SURGEON = '=1+1 <img src=x onerror="alert(1)">'


def with_name(rgb):
    """In magenta, which neither the phantom nor an overlay has, in each corner."""
    height, width = rgb.shape[:2]
    for corner in ((2, 14), (width - 150, 14), (2, height - 4), (width - 150, height - 4), (2, 40)):
        cv2.putText(rgb, "JANE DOE 1950-01-01"[: 8 if corner[1] == 40 else None], corner, 0, 0.45, (255, 0, 255), 2)
    return rgb


def name_pixels(rgb):
    red, green, blue = rgb.astype(int).transpose(2, 0, 1)
    return np.count_nonzero(np.minimum(red, blue) - green > 60)


@pytest.fixture(scope="module")
def analysed(clip, tmp_path_factory):
    return analyze(clip, "demo", out=tmp_path_factory.mktemp("cases"), surgeon=SURGEON, date="2026-03-10")


def stills_of(page):
    sources = page.evaluate("[...document.images].map((image) => image.src)")
    stills = [base64.b64decode(source.partition(",")[2]) for source in sources if source.startswith("data:image/jpeg")]
    return [cv2.imdecode(np.frombuffer(still, np.uint8), cv2.IMREAD_COLOR_RGB) for still in stills]


@pytest.fixture
def store(analysed, tmp_path):
    """Copies the case, as another surgery with these marks."""

    def copy(name, *segments, content=None, tracker=None):
        folder = shutil.copytree(analysed["folder"], tmp_path / name)
        header = json.loads((folder / "case.json").read_text())
        header["id"], header["parts"][0]["content"] = folder.name, content or name
        header["model"]["tracker"] = tracker or header["model"]["tracker"]
        (folder / "case.json").write_text(json.dumps(header))
        marks = [dict(zip(("start_s", "end_s", "surgeon", "date"), one, strict=False)) for one in segments]
        return mark_case(folder, marks)

    return copy


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_name_in_the_picture_or_the_files_name_is_in_no_export(page, rhexis, clip, tmp_path):
    named = (with_name(frame.rgb) for frame in read_frames(clip))
    write_video(video := tmp_path / "Jane Doe.mp4", named, 30, x264_params="cpu-independent=1")
    assert name_pixels(next(read_frames(video)).rgb) > 1000
    rhexis.json("analyze", video)
    (written,) = rhexis.json("report", "cases/Jane-Doe")
    rhexis.json("trend", "cases")
    exports = list((tmp_path / "reports").iterdir())
    assert len(exports) == 6 + 1  # with the ledger
    for path in exports:
        assert not re.search(rb"(?i)jane.doe", path.name.encode() + path.read_bytes())

    page.goto((tmp_path / written["report"]).as_uri())
    pictures, overlay = stills_of(page), list(read_frames(tmp_path / written["overlay"]))
    assert len(pictures) >= 2 and [frame.time for frame in overlay] == pytest.approx(np.arange(270) / 30, abs=1e-3)
    for picture in (*pictures, *(frame.rgb for frame in overlay[::3])):
        assert name_pixels(picture) == 0 and picture.mean() > 15


def test_the_report_is_one_printable_page_that_needs_nothing_else(page, rhexis, analysed, tmp_path):
    (written,), requested = rhexis.json("report", analysed["folder"], "--no-overlay"), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / written["report"]).as_uri())
    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    expect(page.locator("header")).to_contain_text(f"trained on simulation Case {analysed['id']}")
    expect(page.locator("h2")).to_contain_text(SURGEON)
    expect(page.locator(".moments")).to_contain_text("Lowest score")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1

    (segment,), (row,) = analysed["segments"], table(tmp_path / written["measures"])
    expect(page.locator("tr", has_text="Path")).to_contain_text(f"{segment['measures']['path_length_mm']:.1f}")
    assert (row["surgeon"], float(row["attention"])) == (f"'{SURGEON}", segment["skill"]["attention"])
    places = [complex(float(row["x_mm"]), float(row["y_mm"])) for row in table(tmp_path / written["track"])]
    assert np.abs(np.diff(places)).sum() == pytest.approx(segment["measures"]["path_length_mm"], rel=0.1)


def test_no_place_or_size_of_the_eye_brings_a_corners_name_into_view():
    frame, rng = Frame.from_rgb(with_name(np.full((240, 320, 3), 90, np.uint8))), np.random.default_rng(0)
    for x, y, size in rng.uniform((0, 0, 60), (320, 240, 500), (100, 3)):
        found = TrackedFrame(0, 0, (320, 240), Ellipse(x, y, size, size, 0), None, {})
        assert name_pixels(EyeView(200, 11.7).picture(frame, found)) == 0
    assert not EyeView(200, 11.7).picture(frame, TrackedFrame(0, 0, (320, 240), None, None, {})).any()


def test_a_case_is_compared_only_with_its_surgeons_earlier_whole_ones_and_the_reference(page, rhexis, store, tmp_path):
    store("cases/this", (0, 9, "Ana", "2026-03-10"))
    alike = [store(f"cases/early{end_s}", (0, end_s, "ana", "2026-03-01")) for end_s in (3, 5)]
    store("cases/old-bundle", (0, 7, "Ana", "2026-02-01"), tracker="other")
    store("cases/again", (0, 8, "Ana", "2026-03-01"), content="cases/this")
    store("cases/later", (0, 8, "Ana", "2026-04-01"))
    store("cases/shared", (0, 8, "Ana", "2026-03-01"), (8, 9, "Teacher", "2026-03-01"))
    store("cases/other", (0, 8, "Ben", "2026-03-01"))
    store("experts/one", (0, 2, "Secret Name"))
    result = rhexis.run("report", "cases/this", "--reference", "experts", "--out", "debrief.html")
    assert "no pictures" in result.stderr and not (tmp_path / "debrief.mp4").exists()
    page.goto((tmp_path / "debrief.html").as_uri())
    path_mm = np.median([case["segments"][0]["measures"]["path_length_mm"] for case in alike])
    assert (
        " ".join(page.locator("tr", has_text="Duration").inner_text().split()) == "Duration s 9.0 5.0 n = 3 2.0 n = 1"
    )
    assert page.locator("tr", has_text="Path").inner_text().split()[3:7] == [f"{path_mm:.1f}", "n", "=", "2"]
    assert "Secret" not in page.content()


def test_a_source_that_has_moved_is_known_by_its_content(rhexis, root, clip, tmp_path):
    analyze(shutil.copy(clip, tmp_path / "a.mp4"), out=tmp_path / "cases", end_s=2)
    shutil.copy(root / "cli/phantom.mp4", tmp_path / "a.mp4")  # Another patient's video now has its name.
    assert rhexis.json("report", "cases")[0]["pictures"] is False
    assert "not the video" in rhexis.refusal("report", "cases", "--video", "a.mp4")
    assert rhexis.json("report", "cases", "--video", clip)[0]["overlay"]


def test_a_case_that_was_cut_off_is_scored_and_a_damaged_or_newer_one_is_refused(rhexis, analysed, tmp_path):
    folder = shutil.copytree(analysed["folder"], tmp_path / "case")
    frames = (folder / "frames.csv").read_bytes()
    (folder / "frames.csv").write_bytes(frames[:5000])
    assert "damaged" in rhexis.refusal("report", "case")
    (folder / "frames.csv").write_bytes(frames)
    (folder / "summary.json").unlink()
    (written,) = rhexis.json("report", "case", "--no-pictures")
    assert float(table(tmp_path / written["measures"])[0]["keypoints"]) == analysed["segments"][0]["skill"]["keypoints"]
    (folder / "case.json").write_text('{"format_version": 99}')
    for command in ("report", "trend"):
        assert "newer" in rhexis.refusal(command, "case")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_release_of_each_format_gets_a_report_and_a_trend(rhexis, root, version):
    folder = root / f"tests/stream/case/format-{version}"
    assert Path(rhexis.folder, rhexis.json("report", folder)[0]["report"]).exists()
    assert rhexis.json("trend", folder)[0]["surgeons"]


def test_a_surgeon_is_one_person_however_an_earlier_release_stored_the_accents(rhexis, store, tmp_path):
    store("cases/a", (0, 3, "M\xfcller"))
    store("cases/b", (0, 4, "Decomposed"))
    for file in (tmp_path / "cases/b").glob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"Decomposed", b"Mu\\u0308ller"))
    (written,) = rhexis.json("trend", "cases", "--surgeon", "MU\u0308LLER")
    assert [one["cases"] for one in written["surgeons"]] == [2]


def test_a_trend_orders_by_date_marks_a_change_of_bundle_and_says_what_it_left_out(page, rhexis, store, tmp_path):
    store("cases/c", (0, 3, SURGEON, "2026-01-01"), tracker="older")
    store("cases/b", (0, 4, SURGEON, "2026-01-02"))
    store("cases/a", (0, 5, SURGEON, "2026-01-03"), (5, 9, "Teacher"))
    store("cases/twice", content="cases/b")
    store("cases/open", (2, None, SURGEON))
    (written,) = rhexis.json("trend", "cases", "--surgeon", SURGEON.upper())
    assert written["surgeons"] == [{"surgeon": SURGEON, "cases": 3, "bundle_changes": [2]}]
    assert written["left_out"] == {
        "another analysis of the same surgery counts instead": 1,
        "its end was never marked": 1,
    }
    assert [(row["case"], row["shared"]) for row in table(tmp_path / written["csv"])] == [
        ("c", "False"),
        ("b", "False"),
        ("a", "True"),
    ]
    page.goto((tmp_path / written["report"]).as_uri())
    expect(page.locator("h2")).to_contain_text(SURGEON)
    expect(page.locator(".warning")).to_contain_text("changed before case 2")
    assert "Found: " in rhexis.refusal("trend", "cases", "--surgeon", "Nobody")
