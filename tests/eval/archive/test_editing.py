"""Marks are saved under a manifest's own headings, and in its own encoding."""

import shutil

import pytest

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.archive.copying import copy_manifest
from rhexis.eval.archive.recordings import RecordingShelf
from rhexis.eval.archive.shelf import Marking
from rhexis.stream import InputError


@pytest.fixture
def shelf_of(parts, tmp_path):
    shutil.copy(parts / "part9.mp4", tmp_path / "a.mp4")
    shutil.copy(parts / "part10.mp4", tmp_path / "b.mp4")

    def make(content, *columns, encoding=None):
        (tmp_path / "m.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return RecordingShelf([], tmp_path / "m.csv", WHOLE_PICTURE, "", columns, encoding)

    return make


def move_end(shelf, **changes):
    (segment,) = shelf.open("a.mp4").marking.segments
    shelf.save("a.mp4", Marking(segments=[dict(segment) | {"end_s": 2.5} | changes]))


@pytest.mark.parametrize(
    ("heading", "before", "after", "columns"),
    [
        ("File,Begin,Stop", "a,0:01,2", "a,0:01,2.5", []),
        ("video,In,Out,Operator", "a.mp4,1,2,Al", "a.mp4,1,2.5,Al", []),
        ("video,start,duration", "a.mp4,1,1", "a.mp4,1,1.5", []),
        ("video,Start (s),Stop (s),Duration (s)", "a.mp4,1.000,2.000,1.000", "a.mp4,1.000,2.5,1.5", []),
        ("video,start,end,duration", "a.mp4,1,2,14", "a.mp4,1,2.5,14", []),
        ("video,start_ms,end_ms,End (mm:ss)", "a.mp4,1000,2000,0:02", "a.mp4,1000,2500,0:02.5", []),
        ("video;Rhexis;\n;start;end", "a.mp4;1;2", "a.mp4;1;2,5", []),
        ("Take,Open,Close", "a.mp4,1,2", "a.mp4,1,2.5", ["video=take", "start=open", "end=close"]),
    ],
)
def test_only_the_mark_that_moved_is_changed(shelf_of, tmp_path, heading, before, after, columns):
    move_end(shelf_of(f"{heading}\n{before}\n", *columns))
    assert (tmp_path / "m.csv").read_text("utf-8-sig") == f"{heading}\n{after}\n"


@pytest.mark.parametrize(("heading", "kept", "left_out"), [("Exclude", "no", "yes"), ("Include", "yes", "no")])
def test_a_skip_is_saved_in_the_tables_own_words(shelf_of, tmp_path, heading, kept, left_out):
    shelf_of(f"video,{heading}\na.mp4,{kept}\nb.mp4,{kept}\n").save("a.mp4", Marking(segments=[], skip=True))
    assert (tmp_path / "m.csv").read_text("utf-8-sig").split() == [
        f"video,{heading}",
        f"a.mp4,{left_out}",
        f"b.mp4,{kept}",
    ]


def test_changing_the_date_that_showed_the_order_changes_no_other(shelf_of):
    shelf = shelf_of("video,start,end,date\na.mp4,1,2,03.25.2026\nb.mp4,1,2,03.04.2026\n")
    move_end(shelf, date="2026-03-26")
    assert str(shelf.open("b.mp4").marking.segments[0].date) == "2026-03-04"


@pytest.mark.parametrize(
    ("surgeon", "note", "encoding"),
    [("Müller", "über", "cp1252"), ("Al", "узкий зрачок", "cp1251"), ("Al", "王医生", "gbk")],
)
def test_text_in_an_unknown_code_page_keeps_its_bytes(shelf_of, tmp_path, surgeon, note, encoding):
    text = f"video;start;end;surgeon;note\r\na.mp4;1;2;{surgeon};{note}\r\n"
    shelf = shelf_of(text.encode(encoding))
    copy_manifest(tmp_path / "m.csv", tmp_path / "copy.csv")
    move_end(shelf)
    with pytest.raises(InputError, match="might be saved as another letter"):
        move_end(shelf, surgeon="Søren")
    assert (tmp_path / "copy.csv").read_bytes() == text.encode(encoding)
    assert (tmp_path / "m.csv").read_bytes() == text.replace(";2;", ";2,5;").encode(encoding)


def test_a_named_encoding_is_kept(shelf_of, tmp_path):
    shelf = shelf_of("video,start,end,surgeon\r\na.mp4,1,2,Иванов\r\n".encode("cp1251"), encoding="cp1251")
    move_end(shelf, surgeon="Петрова")
    with pytest.raises(InputError, match="cannot be written in cp1251"):
        move_end(shelf, surgeon="田中")
    assert (tmp_path / "m.csv").read_text("cp1251").split()[1] == "a.mp4,1,2.5,Петрова"


def test_a_change_that_could_not_be_read_again_is_not_saved(shelf_of, tmp_path):
    text = "video,date\na.mp4,2026-03-02\nb.mp4,2026-05-11\n"
    with pytest.raises(InputError, match="their dates differ"):
        shelf_of(text).join("b.mp4")
    assert (tmp_path / "m.csv").read_text() == text
