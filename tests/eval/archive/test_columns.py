"""A manifest's headings as people and their tools write them."""

import shutil
from pathlib import Path

import pytest

from rhexis.eval.archive.manifest import read_manifest
from rhexis.stream import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("start,stop", "61,63"),
        ("begin,finish", "61,63"),
        ("In,Out", "61,63"),
        ("From,To", "1:01,1:03"),
        ("onset,offset", "61,63"),
        ("start,duration", "61,2"),
        ("Start (s),Stop [sec],Duration (s)", "61.000,63.000,2.000"),
        ("startTime,endtime", "61 s,1m3s"),
        ("rhexis_start_s,End of capsulorrhexis", "61,63"),
        ("start_ms,End (ms)", "61000,63000"),
        ("Start (mm:ss),End in seconds", "01:01,63"),
        ("Start (min),Length (s)", "1:01,2"),
        ("Début,Fin", "61,63"),
        ("Begin Time - hh:mm:ss.ms,Begin Time - ss.msec,End Time - ss.msec", "00:01:01.000,61.0,63.0"),
        ("start,end,Finished", "6.1E+01,\uff16\uff13,yes"),
        ("start (ms),end (ms)", '"61,000.0",63 000'),
        ("start frame,end frame,start,end", "1830,1890,61,63"),
        ("start,end,duration,phaco time,surgery start", "61,63,14,1:20,08:15"),
    ],
)
def test_the_spellings_of_a_start_and_an_end(times_of, heading, cells):
    assert times_of(f"video,{heading}\na.mp4,{cells}") == [("a", 61, 63)]


@pytest.mark.parametrize(
    "heading",
    [
        "File name,Surgeon ID,Date of surgery,Exclude?",
        "video_path,operator,OP-Datum,Skip (y/n)",
        "Recording,Resident,Date (YYYY-MM-DD),omit",
    ],
)
def test_the_spellings_of_the_other_headings(entries_of, heading):
    entries = entries_of(f"{heading}\na.mp4,Al,2026-03-04,\nb.mp4,Bo,2026-03-05,x")
    assert [(one.surgeon, one.date.day, one.skip) for one in entries] == [("Al", 4, False), ("Bo", 5, True)]


def test_a_column_of_yes_and_no_names_no_surgeon(entries_of):
    assert [one.surgeon for one in entries_of("video,Trainee\na.mp4,Y\nb.mp4,N")] == [None, None]


def test_include_is_the_opposite_of_skip(times_of):
    assert times_of("video,Include\na.mp4,yes\nb.mp4,no") == [("a", None, None)]


def test_a_skipped_row_may_lack_its_video(times_of):
    assert times_of("video,skip\na.mp4,\ngone.mp4,yes") == [("a", None, None)]


def test_a_boris_export_gives_its_capsulorhexis_and_names_the_rest(times_of):
    heading = (
        "Observation id,Observation date,Source,Total duration,Media duration (s),FPS (frame/s),Subject,Behavior,"
        "Start (s),Stop (s),Duration (s),Media file name,Image index start"
    )
    row = "o1,2026-03-04 10:00,Player #1: a.mp4,600,600,30,No focal subject,{},2.000,a.mp4,30"
    rows = [row.format(cells) for cells in ("Incision,1.000,3.000", "Rhexis,5.000,7.000", "Phaco,9.000,11.000")]
    with pytest.warns(UserWarning, match="`Behavior` names another step than the capsulorhexis: rows 2, 4"):
        assert times_of("\n".join([heading, *rows])) == [("a", 5, 7)]


def test_a_remark_on_the_rhexis_leaves_no_row_out(times_of):
    assert len(times_of("video,Event\na.mp4,none\nb.mp4,rhexis ran out")) == 2


def test_a_redcap_records_repeats_take_its_video_and_times(entries_of):
    entries = entries_of(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,video,start,end,rater,cf,oscar_timestamp\n"
        "1,,,a.mp4,1,3,,,\n2,,,b.mp4,2,4,,,\n1,oscar,1,,,,R1,4,2026-03-04 10:00\n2,oscar,1,,,,R1,5,2026-03-04 10:05"
    )
    rated = [(one.video.stem, one.start_s, one.end_s, one.cells["cf"]) for one in entries if one.cells.get("cf")]
    assert rated == [("a", 1, 3, "4"), ("b", 2, 4, "5")]


def test_the_table_of_all_cases_is_a_manifest(tmp_path):
    table = Path(shutil.copy(Path(__file__).with_name("released") / "all-cases.csv", tmp_path))
    with table.open("a") as file:
        file.write("long,videos/long.mp4,complete,,,whole recording,0.0,900.0,900.0\n" + "," * 25 + "bad.mp4: empty\n")
    (tmp_path / "videos").mkdir()
    for name in ("expert", "novice", "long"):
        (tmp_path / "videos" / f"{name}.mp4").touch()
    with pytest.warns(UserWarning, match="no video in it: row 5"):
        entries = [operation.entries[0] for operation in read_manifest(table)[1]]
    assert [(one.end_s, one.surgeon) for one in entries] == [(4.4, "Trainee"), (4.4, "Trainee"), (None, None)]


def test_harmless_columns_are_named_and_not_refused(times_of):
    heading = "video,Age,Eye,Duration,Start date,Surgeon level,Dropped nucleus,Excluded before,Time,Notes,"
    with pytest.warns(UserWarning, match="not used: `Age`, `Eye`, `Duration`, .* `Notes`, column 11"):
        assert times_of(f"{heading}\na.mp4,71,OD,14:20,4.3.2026,PGY2,yes,no,,fine,ok") == [("a", None, None)]


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("Time", "95", "looks like a time"),
        ("first frame", "95", "looks like a time"),
        ("Phaco start", "95", "looks like a time"),
        ("Time out", "95", "looks like a time"),
        ("Offset", "95", "looks like a time"),
        ("Rhexis", "1:35-2:10", "looks like a time"),
        ("開始", "1:35", "looks like a time"),
        ("Attending", "Dr Lee", "seems to name the surgeon"),
        ("Reason for exclusion", "blurred", "which rows to leave out"),
        ("Eligible", "no", "which rows to leave out"),
        ("Status", "Excluded", "which rows to leave out"),
    ],
)
def test_an_unused_column_that_would_matter_is_refused_until_it_is_explained(times_of, heading, cell, cause):
    content = f"video,{heading}\na.mp4,{cell}"
    with pytest.raises(InputError, match=f'{cause}.*--column "ignore={heading}"'):
        times_of(content)
    assert times_of(content, f"ignore={heading}") == [("a", None, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("video,start,end,stop\na.mp4,1,3,4", "`end`, `stop` differ"),
        ("video,start,end,stop\na.mp4,1,,4", "`end`, `stop` differ"),
        ("video,start,end,duration\na.mp4,1,,2", "a duration but no end"),
        ("video,end,duration\na.mp4,3,2", "`duration` looks like a time"),
        ("video,start (min)\na.mp4,1.35", "a fraction, or minutes and seconds"),
        ("video,start (hh:mm)\na.mp4,08:15", "time of day"),
        ("video,resident,fellow\na.mp4,Al,Bo", "could be the surgeon"),
        ("video,behavior,start\na.mp4,A,1\na.mp4,B,2", "several steps"),
        ("video,include\na.mp4,x\nb.mp4,", "row 3: `include` is blank"),
        ("video,surgeon\na.mp4,#REF!", "spreadsheet's error"),
        ("a.mp4,1\nvideo,start\nb.mp4,1", "row 1 names a video above the heading"),
    ],
)
def test_what_is_ambiguous_is_refused(times_of, content, cause):
    with pytest.raises(InputError, match=cause):
        times_of(content)


def test_a_part_of_the_videos_heading_will_do(times_of):
    assert times_of("Footage list\n\nOur footage (MP4),end\na.mp4,3", "video=footage") == [("a", None, 3)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.mp4,1,1,,,2026-03-02,\nb.mp4,1,,2,,2026-03-03,", "their dates differ"),
        ("a.mp4,1,1,3,Al,,\nb.mp4,1,1.5,4,Bo,,", "their surgeons differ"),
        ("a.mp4,1,,,,,P7\nb.mp4,1,,,,,P8", "differ in `patient`"),
        ("a.mp4,floppy iris,,,,,\nb.mp4,floppy iris,,,,,", "reads as a description"),
    ],
)
def test_files_that_cannot_be_one_operation_are_not_joined(write_table, rows, cause):
    path = write_table(f"video,case,start,end,surgeon,date,patient\n{rows}")
    with pytest.raises(InputError, match=f"rows 2, 3: .*{cause}"):
        read_manifest(path)
    assert len(read_manifest(path, ["case="])[1]) == 2


@pytest.mark.parametrize(
    ("heading", "case", "columns", "count"),
    [
        ("Case", "routine", [], 2),
        ("Case", "small pupil", [], 2),
        ("Case", "routine", ["case=case"], 1),
        ("Case", "Smith left eye 2", [], 1),
        ("Case ID", "17", [], 1),
    ],
)
def test_a_kind_of_case_joins_nothing(write_table, heading, case, columns, count):
    assert len(read_manifest(write_table(f"video,{heading}\na.mp4,{case}\nb.mp4,{case}"), columns)[1]) == count
