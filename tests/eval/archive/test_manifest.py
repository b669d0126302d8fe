import datetime
import shutil

import pytest
from openpyxl import Workbook

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.archive.jobs import find_jobs
from rhexis.stream import InputError, analyze

MARCH_4 = datetime.date(2026, 3, 4)


@pytest.fixture
def marks_of(parts, tmp_path):
    shutil.copytree(parts, tmp_path, dirs_exist_ok=True)

    def read(content, name="manifest.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        jobs = [make() for make in find_jobs([tmp_path / name], WHOLE_PICTURE)]
        return [[(mark.start_s, mark.end_s, mark.surgeon, mark.date) for mark in job.marks.segments] for job in jobs]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "video,start,end,surgeon,date\npart9.mp4,0.5,2.5,Zoë,2026-03-04",
        "\ufeffVideo; START ;End;Surgeon;Date;;\r\npart9.mp4;0,5;2,5;Zoë;4.3.2026;;\r\n;;;;;;\r\n",
        "Spring\n\nvideo\tstart\tend\tsurgeon\tdate\n.\\part9\t0:00.5\t0:00:02.5\t Zoë \t4 Mar 2026\n".encode("utf-16"),
        'sep=,\nnote,date,surgeon,end,start,video\n"a, b",2026/03/04 09:30,Zoë,"2,5",0.5,part9.mp4\n'.encode("cp1252"),
        "video,start,end,surgeon,date,rater\npart9.mp4,0.5,2.5,Zoë,2026-03-04,A\npart9.mp4,0.5,2.5,,N/A,B",
    ],
)
def test_a_manifest_as_people_save_it(marks_of, content):
    assert marks_of(content) == [[(0.5, 2.5, "Zoë", MARCH_4)]]


def test_a_workbook_with_times_as_excel_stores_them(marks_of, tmp_path):
    book = Workbook()
    book.active.append(["notes"])
    page = book.create_sheet()
    page.append(["video", "start", "end", "date"])
    page.append(["part9.mp4", datetime.time(0, 1), datetime.time(0, 0, 2), datetime.datetime(2026, 3, 4)])
    page["B2"].number_format = "h:mm"  # as after typing 0:01
    book.save(tmp_path / "book.xlsx")
    assert marks_of(None, "book.xlsx") == [[(1, 2, None, MARCH_4)]]


@pytest.mark.parametrize(("other", "date"), [("25/12/2026", MARCH_4), ("12/25/2026", datetime.date(2026, 4, 3))])
def test_one_date_tells_the_order_of_the_others(marks_of, other, date):
    assert marks_of(f"video,end,date\npart9.mp4,1,04/03/2026\npart10.mp4,1,{other}")[0][0][3] == date


def test_all_faults_are_listed_at_once_by_row(marks_of):
    rows = (
        "absent.mp4,,",
        "part9.mp4,soon,04/03/2026",
        ",1,",
        'part9.mp4,"1,234",March 2026',
        "part9.mp4,1,5,2026-03-04",
    )
    with pytest.raises(InputError) as refusal:
        marks_of("\n".join(["video,start,date", *rows]))
    expected = (
        "2, video: absent",
        "3, start: 'soon'",
        "3, date: '04/03/2026' could",
        "4: it names no",
        "5, start",
        "5, date",
        "6: more cells",
    )
    assert [
        line.strip()[4 : 4 + len(start)]
        for line, start in zip(str(refusal.value).splitlines()[1:], expected, strict=True)
    ] == list(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,start\npart9.mp4,1", "no row names a column `video`"),
        ("video,Start (frames),end\npart9.mp4,1,2", "counts frames"),
        ("video,end,end\npart9.mp4,1,2", "two columns"),
        ("video\n", "lists no video"),
        ("video,start,end\npart9.mp4,2,1", "row 2: .*not after the start"),
        ("video,start,end\npart9.mp4,1,1:00", "after the video's end at 0:03"),
        ("video,start,end\npart9.mp4,0,2\npart9.mp4,1,3", "overlap"),
        ("video,end,surgeon\npart9.mp4,2,A\npart9.mp4,2,B", "more than one surgeon"),
        ("video,case,start,end\npart9.mp4,x,1,2\npart10.mp4,x,1,2", "within its own file"),
        pytest.param(b"video\n" + b" " * (17 << 20), "over the limit", id="large"),
    ],
)
def test_what_is_refused(marks_of, content, cause):
    with pytest.raises(InputError, match=cause):
        marks_of(content)


@pytest.mark.parametrize(
    ("times", "spans"),
    [
        (["1,", ",", ",2"], [(1, 8)]),
        (["1,3", "0,3", "0,2"], [(1, 8)]),
        (["1,8", ",", ","], [(1, 8)]),
        ([",", "1,", ","], [(4, 9)]),
        ([",", "1,2", ","], [(4, 5)]),
        (["1,", "1,2", ","], [(1, 3), (4, 5)]),
        ([",", ",", ","], []),
    ],
)
def test_rows_that_share_a_case_are_one_timeline(marks_of, times, spans):
    rows = [f"part{number}.mp4,x,{cells}" for number, cells in zip((9, 10, 11), times, strict=True)]
    (marks,) = marks_of("\n".join(["video,case,start,end", *rows]))
    assert [mark[:2] for mark in marks] == spans


def test_a_hand_over_at_the_join_of_two_files_stays_two_segments(marks_of):
    (marks,) = marks_of("video,case,start,end,surgeon\npart9.mp4,x,1,,Trainee\npart10.mp4,x,,2,Teacher")
    assert [mark[:3] for mark in marks] == [(1, 3, "Trainee"), (3, 5, "Teacher")]


def test_a_split_recording_measures_as_the_whole_and_only_its_marked_part_is_decoded(rhexis, parts, clip, tmp_path):
    rows = f"{parts}/part9.mp4,x,2,,", f"{parts}/part10.mp4,x,,,", f"{parts}/part11.mp4,x,,2,", f"{clip},,,,yes"
    (tmp_path / "m.csv").write_text("\n".join(["video,case,start,end,skip", *rows]))
    (case,) = rhexis.json("analyze", "m.csv")
    (split,), (whole,) = case["segments"], analyze(clip, start_s=2, end_s=8)["segments"]
    assert (case["frames"]["captured"], split["start_s"], split["end_s"]) == (180, 2, 8)
    assert split["measures"]["path_length_mm"] == pytest.approx(whole["measures"]["path_length_mm"], rel=0.05)
