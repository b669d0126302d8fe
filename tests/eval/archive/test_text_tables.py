"""Quotation marks, encodings, accents, dates and sizes of CSV manifests."""

import tracemalloc
import unicodedata
from pathlib import Path

import pytest

from rhexis.eval.archive.dates import DateColumn
from rhexis.eval.archive.manifest import read_manifest
from rhexis.stream import InputError
from rhexis.stream.engine.marks import name_key

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "content",
    [
        'video,end,note\na.mp4,3,"white\nb.mp4,3,\nc.mp4,3,',
        'video,end,note\na.mp4,3,"\nb.mp4,3,"\nc.mp4,3,',
        'video,note\na,"white\nb,lens"',
        'note,video\n",a.mp4\n",b.mp4',
        'video,note,end\na.mp4,"white,3',
        'video,note,end,other\na.mp4,"white,3,"x',
        'video,end,"note\na.mp4,3,x"\nb.mp4,3,',
    ],
)
def test_a_stray_quotation_mark_swallows_nothing(times_of, content):
    with pytest.raises(InputError, match=r"row [12]: a quotation mark"):
        times_of(content)


@pytest.mark.parametrize("note", ['"white,\ndense, hard, old"', '2" pupil', '"big" pupil', '"a ""b"", c" '])
def test_quotation_marks_that_take_nothing_are_fine(times_of, note):
    assert times_of(f"video,note,end\na.mp4,{note},3\nb.mp4,,4") == [("a", None, 3), ("b", None, 4)]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("Hélène", "José Núñez", "Guðþór", "Åsa Weiß", "MÜLLER", "Š. O\u2019Brien")),
        *(("簧蕉垫傣", encoding) for encoding in ("utf-8", "utf-16", "utf-32")),
    ],
)
def test_the_encodings_that_need_no_option(entries_of, name, encoding):
    assert entries_of(f"video,surgeon\r\na.mp4,{name}\r\n".encode(encoding))[0].surgeon == name


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Петрова", "cp1251"), ("Michał", "cp1250"), ("佐藤", "cp932"), ("李明", "gbk"), ("José", "mac_roman")],
)
def test_another_code_page_is_refused_until_it_is_named(entries_of, name, encoding):
    content = f"video,surgeon\r\na.mp4,{name}\r\n".encode(encoding)
    with pytest.raises(InputError, match=r"save it as CSV UTF-8, or .* --encoding"):
        entries_of(content)
    assert entries_of(content, encoding=encoding)[0].surgeon == name


@pytest.mark.parametrize(("typed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_files_and_names_match_whatever_their_accents_and_case(entries_of, tmp_path, typed, stored):
    video = tmp_path / unicodedata.normalize(stored, "Zoë/Müller_1.mp4")
    video.parent.mkdir()
    video.touch()
    rows = unicodedata.normalize(typed, "zoë\\MÜLLER_1.MP4,Müller\nZoë/Müller_1,\u200bMüller")
    first, second = entries_of(f"video,surgeon\n{rows}")
    assert first.video.samefile(video) and second.video == first.video
    assert first.surgeon == second.surgeon == "M\xfcller"
    assert name_key("MU\u0308LLER ") == name_key("M\xfcller") != name_key("Muller")


def test_a_name_that_fits_two_videos_is_refused(times_of, tmp_path):
    (tmp_path / "a.mov").touch()
    with pytest.raises(InputError, match=r"several files have this name \(a.mov, a.mp4\)"):
        times_of("video\na")


@pytest.mark.parametrize(
    ("texts", "heading", "outcome"),
    [
        (["03.04.2026"], "", "2026-04-03"),
        (["3. 4. 2026"], "", "2026-04-03"),
        (["03.04.26"], "", "2026-04-03"),
        (["03.04.2026", "03.25.2026"], "", "2026-03-04"),
        (["Fri 03/04/2026 09:30", "25/04/2026"], "", "2026-04-03"),
        (["25/03/26", "02/04/26"], "", "2026-03-25"),
        (["03/04/2026"], "Date (MM/DD/YYYY)", "2026-03-04"),
        (["26/03/02"], "date yy/mm/dd", "2026-03-02"),
        (["2026年3月4日"], "", "2026-03-04"),
        (["20260304"], "", "2026-03-04"),
        (["04-Mar-26"], "", "2026-03-04"),
        (["2026-03-04T09:30:00+01:00"], "", "2026-03-04"),
        (["Fri 03/04/2026"], "", "the day or the month first"),
        (["26/03/02"], "", "the year first or last"),
        (["25/03/2026", "03/25/2026"], "", "not all in one order"),
        (["040326"], "", "not a date"),
        (["31/02/2026"], "", "not a date"),
    ],
)
def test_a_column_has_one_order_of_dates(texts, heading, outcome):
    try:
        found = str(DateColumn(texts, heading).read(texts[0]))
    except InputError as error:
        found = str(error)
    assert outcome in found


def test_a_folder_is_listed_once_however_many_names_lack_a_suffix(write_table, tmp_path, monkeypatch):
    for number in range(200):
        (tmp_path / f"v{number}.mp4").touch()
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listed.append(folder) or iterdir(folder))
    operations = read_manifest(write_table("video\n" + "".join(f"v{number}\n" for number in range(200))))[1]
    assert (len(operations), listed) == (200, [tmp_path])


def test_millions_of_rows_are_refused_before_they_are_read(write_table):
    path = write_table(b"video\n" + b"a\n" * 2_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="over the limit of 100000 rows"):
            read_manifest(path)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_empty_rows_below_a_table_do_not_count(times_of):
    assert times_of("video,end\na.mp4,3\n" + ",\r\n" * 150_000) == [("a", None, 3)]
