"""Files with more than one video track."""

import warnings

import av
import numpy as np
import pytest

from rhexis.configs import PictureSettings
from rhexis.stream import InputError, read_frames
from rhexis.stream.case.footage import Footage

TIMES_S = np.arange(40) / 25


@pytest.fixture
def with_tracks(tmp_path):
    def with_tracks(suffix, *videos):
        path = tmp_path / f"tracks{suffix}"
        sources = [av.open(video) for video in videos]
        with av.open(path, "w") as container:
            tracks = [container.add_stream_from_template(source.streams.video[0]) for source in sources]
            for source, track in zip(sources, tracks, strict=True):
                with source:
                    for packet in (packet for packet in source.demux() if packet.size):
                        packet.stream = track
                        container.mux(packet)
        return path

    return with_tracks


def room(_):
    return np.zeros((180, 320, 3), np.uint8)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_the_site_chooses_the_track(record, scene, with_tracks, suffix):
    path = with_tracks(suffix, record(times_s=TIMES_S[:20], draw=room), record(times_s=TIMES_S, options={"g": "10"}))
    with pytest.warns(UserWarning, match=r"2 video tracks \(1: 320x180; 2: 160x120\).*`video_track`"):
        next(read_frames(path))
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*video_track")
        footage = Footage.of([path], PictureSettings(video_track=2))
    assert footage.length_s() == pytest.approx(1.6)
    scene.assert_video(footage.frames(1.2), TIMES_S[30:])
    with pytest.raises(InputError, match=r"`video_track` under \[picture\] is 3, but it has only 2"):
        next(read_frames(path, picture=PictureSettings(video_track=3)))


def test_a_thumbnail_is_no_track(record, scene, with_tracks, recwarn):
    path = with_tracks(".mp4", record(times_s=[0], draw=room), record())
    for picture in (PictureSettings(), PictureSettings(video_track=1)):
        scene.assert_video(read_frames(path, picture=picture), TIMES_S[:12])
    assert not [warning for warning in recwarn if "video_track" in str(warning.message)]
