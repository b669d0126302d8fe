"""Part of a video's time, and part of its picture."""

import numpy as np
import pytest

from rhexis.configs import PictureSettings
from rhexis.stream import read_frames
from rhexis.stream.video import length_s
from rhexis.stream.video.writing import VideoWriter

TIMES_S = np.arange(50) / 25


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".h264", ".flv"])
def test_any_span_has_the_frames_and_times_that_reading_it_all_gives(record, suffix):
    path = record(suffix, TIMES_S, options={"g": "12"}, clock_s=0 if suffix == ".avi" else 7)
    whole = list(read_frames(path))
    assert length_s(path) == pytest.approx(2)
    for start_s, end_s in np.sort(np.random.default_rng(0).uniform(0, 2.2, (8, 2))):
        wanted, part = (
            [frame for frame in whole if start_s <= frame.time < end_s],
            list(read_frames(path, start_s, end_s)),
        )
        assert [frame.time for frame in part] == pytest.approx([frame.time for frame in wanted])
        assert all(np.array_equal(ours.rgb, theirs.rgb) for ours, theirs in zip(part, wanted, strict=True))


def test_joined_streams_are_sought_on_their_one_timeline(record, join):
    path = join(record(".ts", TIMES_S[:25], clock_s=100), record(".ts", TIMES_S[25:]))
    assert [frame.time for frame in read_frames(path, 1.5, 1.7)] == pytest.approx(TIMES_S[38:43])


def test_masks_and_the_crop_are_placed_on_the_whole_picture(record, scene):
    site = PictureSettings(crop=(0.1, 0, 0.6, 0.5), masks=[(0, 0, 0.2, 0.25)])
    frame = next(read_frames(record(), picture=site))
    assert (frame.size_wh, frame.origin_xy) == ((80, 60), (16, 0))
    assert frame.rgb[:28, :14].max() < 8
    assert frame.rgb[4:24, 19:22].mean((0, 1)) == pytest.approx(scene.RED, abs=20)


@pytest.mark.parametrize("survives_crash", [True, False])
@pytest.mark.parametrize(
    "stored", [{}, {"codec": "mjpeg", "pix_fmt": "yuvj422p"}, {"codec": "rawvideo", "pix_fmt": "bgr24"}]
)
def test_what_is_written_keeps_its_times_and_colours(record, scene, tmp_path, survives_crash, stored):
    frames = list(read_frames(record(".avi", TIMES_S[:20], **stored)))
    del frames[5:9]
    with VideoWriter(tmp_path / "written", frames[0], survives_crash) as video:
        for frame in frames:
            video.write(frame, frame.time)
    scene.assert_video(read_frames(tmp_path / "written"), [frame.time for frame in frames])
