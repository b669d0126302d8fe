"""A scene whose picture is known at every moment, and a recorder that stores it in awkward ways."""

from fractions import Fraction
from itertools import count

import av
import cv2
import numpy as np
import pytest

FAST_OPTIONS = {
    "libx264": {"preset": "veryfast", "crf": "14"},
    "libx265": {"preset": "ultrafast", "crf": "14", "x265-params": "log-level=none:pools=none"},
}


class Scene:
    """A red patch top left, a round disc in the middle, and a white bar that crosses the bottom in two seconds."""

    RED = (200, 40, 40)

    def draw(self, time_s=0.0, size_wh=(160, 120)):
        width, height = size_wh
        rgb = np.full((height, width, 3), 60, np.uint8)
        rgb[: height // 4, : width // 4] = self.RED
        cv2.circle(rgb, (width // 2, height * 45 // 100), height // 6, (160, 160, 160), -1)
        distance_px = np.abs(np.arange(width) + 0.5 - (0.1 + 0.4 * time_s) * width)
        rgb[height * 3 // 4 :] = 60 + 180 * np.clip(width / 30 - distance_px, 0, 1)[:, None]
        return rgb

    def shown_time_s(self, rgb):
        bar = np.clip(rgb[len(rgb) * 85 // 100 : len(rgb) * 95 // 100, :, 1].mean(0) - 80, 0, None)
        return (bar @ (np.arange(len(bar)) + 0.5) / bar.sum() / len(bar) - 0.1) / 0.4

    def patch_colour(self, rgb):
        height, width = rgb.shape[:2]
        return rgb[height // 16 : height // 6, width // 16 : width // 6].mean((0, 1))

    def assert_picture(self, frame, size_wh=(160, 120), time_s=0.0):
        rgb = frame.rgb
        assert frame.size_wh == size_wh
        assert rgb.shape == (size_wh[1], size_wh[0], 3)
        assert self.patch_colour(rgb) == pytest.approx(self.RED, abs=5)
        disc = rgb[: len(rgb) * 7 // 10, :, 1] > 110
        assert disc.any(0).sum() / disc.any(1).sum() == pytest.approx(1, abs=0.08)
        assert self.shown_time_s(rgb) == pytest.approx(time_s, abs=0.009)

    def assert_video(self, frames, times_s, size_wh=(160, 120)):
        frames = list(frames)
        assert [frame.time for frame in frames] == pytest.approx(list(times_s), abs=0.002)
        for frame in frames:
            self.assert_picture(frame, size_wh, frame.time)


def silence(container, length_s):
    """Adds a sound track, and returns its packets."""
    stream = container.add_stream("aac" if "mp4" in container.format.name else "pcm_s16le", 8000, layout="mono")
    packets = []
    for tenth in range(round(10 * length_s)):
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        sound.sample_rate, sound.pts, sound.time_base = 8000, 800 * tenth, Fraction(1, 8000)
        packets += stream.encode(sound)
    return packets + stream.encode()


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def record(tmp_path, scene):
    """Write a video and return its path. `draw` gives the stored picture for a time; `clock_s` offsets the stamps."""
    serial = count()

    def record(
        suffix=".mp4",
        times_s=None,
        *,
        draw=scene.draw,
        codec="libx264",
        rate=25,
        pix_fmt="yuv420p",
        matrix="itu601",
        clock_s=0,
        options=None,
        muxer_options=None,
        prepare_stream=lambda stream: None,
        prepare_picture=lambda picture: picture,
        alter_packets=lambda packets: packets,
        sound_s=0,
    ):
        path = tmp_path / f"{next(serial)}{suffix}"
        times_s = np.arange(12) / rate if times_s is None else times_s
        time_base = Fraction(1, rate)
        with av.open(path, "w", container_options=muxer_options) as container:
            stream = container.add_stream(codec, rate, FAST_OPTIONS.get(codec, {"qmax": "2"}) | (options or {}))
            stream.codec_context.height, stream.codec_context.width = draw(0).shape[:2]
            stream.codec_context.pix_fmt, stream.codec_context.thread_count, stream.codec_context.time_base = (
                pix_fmt,
                1,
                time_base,
            )
            prepare_stream(stream)
            packets = silence(container, sound_s) if sound_s else []
            for time_s in times_s:
                picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(time_s)), format="rgb24")
                picture = prepare_picture(picture.reformat(format=pix_fmt, dst_colorspace=matrix, threads=1))
                picture.pts, picture.time_base = round((clock_s + time_s) / time_base), time_base
                packets += stream.encode(picture)
            container.mux(alter_packets(packets + stream.encode()))
        return path

    return record


@pytest.fixture
def join(tmp_path):
    """Concatenate files byte for byte, as people do with transport streams."""

    def join(*parts):
        path = tmp_path / f"joined{parts[0].suffix}"
        path.write_bytes(b"".join(part.read_bytes() for part in parts))
        return path

    return join
