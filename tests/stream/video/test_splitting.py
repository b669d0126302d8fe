"""A case in several files: pieces of one that was split at a byte, whole ones, and ones that were cut short."""

from itertools import pairwise

import numpy as np
import pytest

from rhexis.configs import WHOLE_PICTURE
from rhexis.stream import InputError, read_frames
from rhexis.stream.case.footage import Footage

TIMES_S = np.arange(50) / 25
MPEG_2 = {"codec": "mpeg2video", "options": {"g": "10", "bf": "2"}}
H_264 = {"options": {"g": "10"}}


def split(path, *cuts):
    data = path.read_bytes()
    pieces = [path.with_name(f"{path.name}.{start}") for start in (0, *cuts)]
    for piece, (start, end) in zip(pieces, pairwise([0, *cuts, len(data)]), strict=True):
        piece.write_bytes(data[start:end])
    return pieces


@pytest.mark.parametrize(
    ("suffix", "how", "unit"),
    [
        (".vob", MPEG_2, 2048),
        (".vob", MPEG_2, 1),
        (".ts", H_264, 188),
        (".ts", H_264, 1),
        (".m2ts", H_264, 192),
        (".h264", H_264, 1),
        (".m2v", MPEG_2, 1),
        (".mp4", H_264, 1),
        (".mkv", H_264, 1),
    ],
)
def test_pieces_give_every_picture_of_the_whole_file(record, suffix, how, unit):
    path = record(suffix, TIMES_S, **how)
    whole = list(read_frames(path))
    units = path.stat().st_size // unit
    rng = np.random.default_rng(0)
    for _ in range(3):
        cuts = np.sort(rng.choice(np.arange(units // 4, units), 2, replace=False)) * unit
        footage = Footage.of(split(path, *cuts), WHOLE_PICTURE)
        assert footage.length_s() == pytest.approx(2)
        start_s = rng.choice([0, 0.7, 1.5])
        wanted = [frame for frame in whole if frame.time >= start_s]
        frames = list(footage.frames(start_s))
        assert [frame.time for frame in frames] == pytest.approx([frame.time for frame in wanted])
        assert all(np.array_equal(ours.rgb, theirs.rgb) for ours, theirs in zip(frames, wanted, strict=True))


@pytest.mark.parametrize(("suffix", "how"), [(".vob", MPEG_2), (".ts", H_264)])
def test_a_pieces_times_are_those_of_a_player_that_has_only_that_piece(record, scene, suffix, how):
    path = record(suffix, TIMES_S, **how)
    pieces = split(path, path.stat().st_size * 45 // 100)
    shown_s = scene.shown_time_s(next(read_frames(pieces[1])).rgb)
    assert Footage.of(pieces, WHOLE_PICTURE).parts[1].offset_s == pytest.approx(shown_s, abs=0.01)


@pytest.mark.parametrize("suffix", [".ts", ".mpg", ".h264", ".mp4"])
@pytest.mark.parametrize("clock_s", [-1, 60])
def test_whole_files_are_laid_end_to_end(record, scene, suffix, clock_s):
    footage = Footage.of([record(suffix, TIMES_S[:25]), record(suffix, TIMES_S[25:], clock_s=clock_s)], WHOLE_PICTURE)
    assert [(part.offset_s, part.continues, part.cut_at_s) for part in footage.parts] == [
        (0, False, None),
        (1, False, None),
    ]
    scene.assert_video(footage.frames(), TIMES_S)


@pytest.mark.parametrize("content", [b"notes\n" * 94, bytes(188 * 20)])
def test_a_bad_file_is_not_taken_for_a_piece(record, tmp_path, content):
    (tmp_path / "bad.ts").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.ts: it is"):
        Footage.of([record(".ts"), tmp_path / "bad.ts"], WHOLE_PICTURE)


def test_a_cut_part_keeps_its_room_on_the_timeline(record):
    first = record(".mkv", TIMES_S, **H_264)
    first.write_bytes(first.read_bytes()[: first.stat().st_size * 2 // 3])
    with pytest.warns(UserWarning, match="cut short: only .* of its 0:02 can be read"):
        footage = Footage.of([first, record(".mkv")], WHOLE_PICTURE)
    assert footage.parts[1].offset_s == pytest.approx(2)
    footage.check_whole(0, 0.5)
    footage.check_whole(2, 2.4)
    with pytest.raises(InputError, match="cut short"):
        footage.check_whole(0.5, 2.2)


def test_a_missing_piece_leaves_a_gap(record, scene):
    path = record(".ts", TIMES_S, **H_264)
    packets = path.stat().st_size // 188
    first, _, third = split(path, packets // 4 * 188, packets * 7 // 10 * 188)
    with pytest.warns(UserWarning, match="cut short"):
        footage = Footage.of([first, third], WHOLE_PICTURE)
    resumed = next(footage.frames(footage.parts[1].offset_s))
    assert resumed.time == pytest.approx(scene.shown_time_s(resumed.rgb), abs=0.1)
