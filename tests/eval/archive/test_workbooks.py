"""A workbook reads as a spreadsheet shows it."""

import datetime
import shutil
import zipfile

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from rhexis.eval.archive.manifest import read_manifest
from rhexis.eval.archive.marked_tips import read_marked_tips
from rhexis.eval.archive.number_formats import shown_number
from rhexis.eval.phantom.video import write_video
from rhexis.stream import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def book_of(*rows, **formats):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats.items():
        book.active[cell].number_format = number_format
    return book


def rewrite(path, changes):
    """Replaces text within the workbook, to give what other programs than openpyxl write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert all(any(old in part for part in parts.values()) for old in changes)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in parts.items():
            for old, new in changes.items():
                part = part.replace(old, new)
            archive.writestr(name, part)
    return path


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (12, '"case_"0000', "case_0012"),
        (135, r"0\:00", "1:35"),
        (1234.5, "_(* #,##0.00_);[Red](#,##0.00)", "1234.50"),
        (95.25, "0", "95.25"),
        (0.5, "0%", "50%"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-5, "0.00E+00", "0.00001"),
        (20260304093000.0, "General", "20260304093000"),
    ],
)
def test_a_number_is_read_as_its_format_shows_it(value, number_format, text):
    assert shown_number(value, number_format) == text


def test_a_shown_number_names_its_video(times_of, tmp_path):
    for name in ("1.1", "1.10", "007"):
        (tmp_path / f"{name}.mp4").touch()
    book = book_of(["video", "end"], [1.1, 3], [7, 4], A2="0.00", A3="000", B2='0" s"')
    assert times_of(book) == [("1.10", None, 3), ("007", None, 4)]


@pytest.mark.parametrize(
    ("changes", "end_s"),
    [
        ({}, None),
        ({b"<v />": b"<v>0</v>"}, None),
        ({b"<v />": b"<v>3</v>"}, 3),
        ({b"<v />": b"<v>0</v>", b' fullCalcOnLoad="1"': b""}, 0),
    ],
)
def test_a_formula_needs_its_stored_value(write_table, changes, end_s):
    path = rewrite(write_table(book_of(["video", "end", "note"], ["a.mp4", "=45/15", "=1+1"])), changes)
    if end_s is None:
        with pytest.raises(InputError, match=r"xlsx: row 2, end: its formula has no stored value[^\n]*$"):
            read_manifest(path)
    else:
        assert read_manifest(path)[1][0].entries[0].end_s == end_s


def test_a_table_of_tips_needs_its_stored_values_too(write_table):
    with pytest.raises(InputError, match="row 3, x: its formula has no stored value"):
        read_marked_tips(write_table(book_of(["frame", "x", "y"], [0, 1, 2], [1, "=B2+1", 2])))


def test_of_several_worksheets_the_visible_table_is_read(times_of):
    book = book_of(["Column", "Meaning"], ["video", "file name"], ["end", "seconds"])
    for title, video in (("Old", "b.mp4"), ("New", "a.mp4")):
        book.create_sheet(title).append(["video", "end"])
        book[title].append([video, 3])
    with pytest.raises(InputError, match="the worksheets `Old`, `New` each"):
        times_of(book)
    book["Old"].sheet_state = "hidden"
    with pytest.warns(UserWarning, match="`New` was read, and not `Sheet`"):
        assert times_of(book) == [("a", None, 3)]


def test_hidden_rows_are_left_out_and_named(times_of):
    book = book_of(["video", "end", "case"], ["a.mp4", 3], ["b.mp4", 3], ["c.mp4", 3])
    book.active.row_dimensions[3].hidden = True
    book.active.column_dimensions["B"].hidden = True
    with pytest.warns(UserWarning) as notices:
        assert times_of(book) == [("a", None, 3), ("c", None, 3)]
    assert [str(notice.message).partition("xlsx: ")[2] for notice in notices] == [
        "Left out, as hidden or filtered out: row 3.",
        "Columns that are hidden, but used: `end`.",
    ]
    book.active["C2"] = book.active["C3"] = 1
    with pytest.raises(InputError, match="is in a hidden row"):
        times_of(book)


def test_a_row_that_is_struck_through_is_refused(times_of):
    book = book_of(["video"], ["a.mp4"], ["b.mp4"])
    book.active["A3"].font = Font(strike=True)
    with pytest.raises(InputError, match="row 3, video: it is struck through"):
        times_of(book)


def test_merged_cells_hold_for_each_of_their_rows(entries_of):
    book = book_of(
        ["video", "Phaco", None, "Capsulorhexis", None, "surgeon"],
        [None, "start", "end", "start", "end"],
        ["a.mp4", 7, 9, 1, 3, "Al"],
        ["b.mp4", 7, 9, 2, 4],
    )
    for cells in ("A1:A2", "B1:C1", "D1:E1", "F1:F2", "F3:F4"):
        book.active.merge_cells(cells)
    assert [(one.start_s, one.end_s, one.surgeon) for one in entries_of(book)] == [(1, 3, "Al"), (2, 4, "Al")]


@pytest.mark.parametrize(
    ("time", "number_format", "outcome"),
    [
        (datetime.time(1, 35), "h:mm", 95),
        (datetime.time(0, 1, 35, 500_000), "mm:ss.0", 95.5),
        (datetime.time(0, 1, 35), "[$-F400]h:mm:ss AM/PM", 95),
        (datetime.time(0, 2), "hh:mm:ss AM/PM", 2),
        (datetime.timedelta(hours=25, minutes=10), "[h]:mm:ss", 1510),
        (datetime.time(0, 1, 35), "h:mm", "hides the seconds"),
        (datetime.time(8, 15), "h:mm AM/PM", "'8:15 AM' is not a time"),
    ],
)
def test_times_as_spreadsheets_store_them(times_of, parts, tmp_path, time, number_format, outcome):
    shutil.copy(parts / "part9.mp4", tmp_path / "a.mp4")
    book = book_of(["video", "end"], ["a.mp4", time], B2=number_format)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            times_of(book)
    else:
        assert times_of(book) == [("a", None, outcome)]


def test_whole_minutes_that_fit_their_video_stay_minutes(times_of, tmp_path):
    write_video(tmp_path / "long.mp4", [np.zeros((16, 16, 3), np.uint8)] * 130, 1)
    book = book_of(["video", "start", "end"], ["long.mp4", datetime.time(0, 1), datetime.time(0, 2)])
    assert times_of(book) == [("long", 60, 120)]


def test_a_million_rows_are_refused_before_they_are_parsed(write_table):
    rows = b"<row><c><v>1</v></c></row>" * 1_000_000
    path = rewrite(write_table(book_of(["video"])), {b"</sheetData>": rows + b"<not XML"})
    with pytest.raises(InputError, match="over the limit of 100000 rows"):
        read_manifest(path)
