import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from rhexis.stream import Frame, InputError
from rhexis.stream.case.reader import find_cases
from rhexis.stream.case.scan import find_videos
from rhexis.stream.video.writing import VideoWriter


@pytest.fixture
def place(tmp_path, monkeypatch, short_clip):
    """Puts a copy of a video under each name, in the current folder."""
    monkeypatch.chdir(tmp_path)

    def place(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(short_clip, path)

    return place


def scan(recwarn, folder="."):
    """The names of the videos that are found, and all that is said meanwhile."""
    names = [path.as_posix() for path in find_videos([Path(folder)])]
    return names, "\n".join(str(warning.message) for warning in recwarn if warning.category is UserWarning)


@pytest.mark.parametrize(
    ("intruder", "named"),
    [
        ("$RECYCLE.BIN/S-1-5-21/$R4F2.mp4", "$RECYCLE.BIN"),
        ("a/@eaDir/op.mp4/SYNOPHOTO_FILM_M.mp4", "@eaDir"),
        ("#recycle/a/op.mp4", "#recycle"),
        ("@Recently-Snapshot/GMT+01/a/op.mp4", "@Recently-Snapshot"),
        (".Trashes/501/op.mp4", ".Trashes"),
        ("__MACOSX/a/op.mp4", "__MACOSX"),
        ("PRIVATE/M4ROOT/SUB/C0001S03.MP4", "SUB"),
        ("env/lib/site-packages/rhexis/cli/phantom.mp4", "site-packages"),
        ("a/.op.mp4", ".op.mp4"),
        ("a/GL010001.LRV", "GL010001.LRV"),
        ("a/op.mp4.crdownload", "op.mp4.crdownload"),
        ("a/more.zip", "more.zip"),
    ],
)
def test_what_is_not_the_users_video_is_passed_over_and_named(place, recwarn, intruder, named):
    place("a/op.mp4", intruder)
    names, said = scan(recwarn)
    assert names == ["a/op.mp4"]
    assert named in said


def test_ordinary_company_is_passed_over_without_a_word(place, recwarn):
    place("#3 Lee/op.MOV", "@home/sub/op.mp4", "._op.mp4", ".DS_Store", "Thumbs.db", "manifest.csv", "eye.jpg")
    assert scan(recwarn) == (["#3 Lee/op.MOV", "@home/sub/op.mp4"], "")


def test_a_folder_that_is_named_is_scanned_whatever_it_is_called(place, recwarn):
    place(".archive/#recycle/op.mp4")
    assert scan(recwarn, ".archive/#recycle") == ([".archive/#recycle/op.mp4"], "")


def test_a_video_is_known_by_its_content_where_its_name_does_not_tell(place, recwarn):
    place("VID0001", "case 3.11.2026", "op.rec7")
    Path("locked.enc").write_bytes(np.random.default_rng(0).bytes(5000))
    names, said = scan(recwarn)
    assert names == ["VID0001", "case 3.11.2026", "op.rec7"]
    assert said == "Passed over, as no video was found in them: locked.enc"


def test_links_are_followed_once_and_never_up_out_of_the_folder(place, recwarn):
    place("archive/real/op.mp4", "drive/far.mp4", "beside/other.mp4")
    for link, target in {"alias": "real", "drive": "../drive", "real/loop": "..", "up": "..", "gone": "../nas"}.items():
        Path("archive", link).symlink_to(target)
    names, said = scan(recwarn, "archive")
    assert names == ["archive/drive/far.mp4", "archive/real/op.mp4"]
    assert said == "Could not be read, and so left out: archive/gone (a link that leads nowhere)"


def test_a_folder_that_cannot_be_read_is_named(place, recwarn, monkeypatch):
    """The refusal is simulated, since the tests may run as root."""
    place("open/op.mp4", "shut/op.mp4")
    scandir = os.scandir

    def refusing(path):
        if Path(path).name == "shut":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert scan(recwarn) == (["open/op.mp4"], "Could not be read, and so left out: shut (Permission denied)")


def test_in_a_case_only_its_recording_is_passed_over(place, recwarn):
    place("cases/live/case.json", "cases/live/recording-0.mkv", "cases/live/op.mp4", "recording-1.mkv")
    assert scan(recwarn)[0] == ["cases/live/op.mp4", "recording-1.mkv"]


def test_an_earlier_releases_overlay_is_passed_over_but_not_a_users_square_video(place, recwarn):
    frame = Frame.from_rgb(np.zeros((600, 600, 3), np.uint8))
    for name in ("case-0123456789ab.mp4", "square.mp4"):
        with VideoWriter(Path(name), frame, survives_crash=False) as video:
            video.write(frame, 0)
    assert scan(recwarn) == (["square.mp4"], "Passed over, as Rhexis made them: case-0123456789ab.mp4")


def test_an_overlay_is_never_analysed_wherever_it_is_moved(place, rhexis):
    place("op.mp4")
    (first,) = rhexis.json("analyze", ".")
    assert rhexis.run("report", "cases").returncode == 0
    next(Path("reports").glob("*.mp4")).rename("for the meeting.mp4")
    assert [case["id"] for case in rhexis.json("analyze", ".")] == [first["id"]]
    assert "overlay" in rhexis.refusal("analyze", "for the meeting.mp4", "--out", "more")


def test_a_folder_without_a_video_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no video"):
        find_videos([tmp_path])


def test_deleted_cases_stay_out_of_a_curve_and_linked_ones_come_in(place, recwarn):
    place("cases/a/case.json", "cases/#recycle/b/case.json", "drive/c/case.json")
    Path("cases/more").symlink_to("../drive")
    assert [path.as_posix() for path in find_cases([Path("cases")])] == ["cases/a", "cases/more/c"]
