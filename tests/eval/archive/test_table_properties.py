"""Any input gives a result or an InputError, and no row vanishes."""

import csv
import datetime
import io
import random
import re
from contextlib import suppress

import pytest
from openpyxl import Workbook

from rhexis.eval.archive.dates import DateColumn
from rhexis.eval.archive.manifest import read_manifest
from rhexis.eval.archive.marked_tips import read_marked_tips
from rhexis.eval.archive.times import TimeColumn
from rhexis.stream import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PIECES = [*'"",,;\t\n\r :./-=0159\0\x1d²٣é\u0308\u2028', "00", "2026", "Mar", "e9", "nan", "min", "s", "PM", "+25:00"]


def noise(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(10)))


def damaged(rng, text, pieces):
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(pieces) + text[at:]
    return text


def test_a_table_that_is_written_properly_is_read_back(entries_of):
    rng = random.Random(0)
    for _ in range(100):
        notes = ["".join(rng.choices('xy ,;"\né', k=rng.randrange(8))) for _ in range(3)]
        rows = [["video", "end", "note"], *([f"{name}.mp4", rng.randrange(900), notes.pop()] for name in "abc")]
        order = rng.sample(range(3), 3)
        writer = csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=rng.choice([0, 1]))
        writer.writerows([row[at] for at in order] for row in rows)
        entries = entries_of(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        assert [[one.video.name, one.end_s] for one in entries] == [row[:2] for row in rows[1:]]


@pytest.mark.parametrize("pieces", ['"', PIECES], ids=["quotes", "anything"])
def test_a_damaged_manifest_is_refused_or_loses_no_row(entries_of, pieces):
    rng = random.Random(1)
    read = 0
    for _ in range(250):
        order = rng.sample(range(4), 4)
        rows = [["video", "note", "end", "date"], *([f"{name}.mp4", "ok", "3", "2026-03-04"] for name in "abc")]
        heading, *lines = (",".join(row[at] for at in order) for row in rows)
        with suppress(InputError):
            entries = entries_of(heading + "\n" + damaged(rng, "\n".join(lines), pieces))
            assert [one.video.stem for one in entries] == ["a", "b", "c"]
            read += 1
    assert read > 20


def test_a_damaged_table_of_tips_is_refused_or_loses_no_row(write_table):
    rng = random.Random(2)
    read = 0
    for _ in range(300):
        lines = "\n".join(f"{frame},60.5,120,ok" for frame in range(4))
        with suppress(InputError):
            assert len(read_marked_tips(write_table("frame,x,y,note\n" + damaged(rng, lines, PIECES))).moments) >= 4
            read += 1
    assert read > 20


def test_any_workbook_is_refused_or_loses_no_row(write_table):
    rng = random.Random(3)
    formats = ["General", "0.00", "h:mm", "[h]:mm:ss", "yyyy-mm-dd", "0%", '"x"0', "@", "#.", ";;;"]
    values = [0, 0.001, 1.5, 46085, -3, 1e300, True, "=A1", "#REF!", "3", None, None, None]
    read = 0
    for _ in range(40):
        book = Workbook()
        book.active.append(["video", rng.choice(["start", "date", "surgeon", "note"])])
        for row, name in enumerate("ab", 2):
            book.active.append([f"{name}.mp4", rng.choice(values)])
            book.active.cell(row, 2).number_format = rng.choice(formats)
        try:
            assert len(read_manifest(write_table(book))[1]) == 2
            read += 1
        except InputError as error:
            assert re.search(r"row \d", str(error))
    assert read > 5


def test_any_text_is_a_time_or_a_date_or_is_refused():
    rng = random.Random(4)
    for _ in range(3000):
        text = noise(rng)
        with suppress(InputError):
            assert 0 <= TimeColumn(rng.choice(["start", "start (ms)", "start (min)"]), ",").read(text) < 1e12
        with suppress(InputError):
            assert 1900 <= DateColumn([text, noise(rng)]).read(text).year < 2100


@pytest.mark.parametrize("heading", ["start", "start (ms)", "start (min)", "start (mm:ss)"])
def test_a_time_that_is_written_is_read_back(heading):
    rng = random.Random(5)
    for _ in range(300):
        column = TimeColumn(heading, rng.choice(",;"))
        time_s = rng.choice([rng.randrange(400_000) / 100, rng.randrange(100) * 10])
        assert column.read(column.write(time_s)) == pytest.approx(time_s)


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%m-%d-%y", "%Y/%m/%d", "%d %b %Y"])
def test_a_column_of_dates_is_read_rightly_or_refused(layout):
    rng = random.Random(6)
    read = 0
    for _ in range(100):
        dates = [datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(700)) for _ in range(rng.randrange(1, 5))]
        texts = [date.strftime(layout) for date in dates]
        with suppress(InputError):
            assert list(map(DateColumn(texts).read, texts)) == dates
            read += 1
    assert read > 50
