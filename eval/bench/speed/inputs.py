"""Simulated recordings at the bit rates of real recorders, of a case that no training sees."""

import shutil
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from ....stream.files import replacing
from ...phantom.scene import Phantom
from ...phantom.video import BT601
from .rig import Rig

SEED, FROM_S = 79, 3
FPS = Fraction(60_000, 1001)
# The size, and Mbit/s.
FORMATS = {"480p": ((640, 480), 4), "1080p": ((1920, 1080), 12), "1080i": ((1920, 1080), 12), "4K": ((3840, 2160), 40)}


def pictures(name: str, seconds: float, seed: int = SEED) -> Iterator[np.ndarray]:
    """One for each frame, or each field."""
    width, height = FORMATS[name][0]
    phantom = Phantom(seed, (min(width, 1920), min(height, 1080)))
    for at in range(round(seconds * FPS)):
        yield cv2.resize(phantom.render(FROM_S + float(at / FPS)), (width, height))


def video(rig: Rig, name: str = "480p", seconds: int = 10, seed: int = SEED) -> Path:
    if (path := rig.folder / f"{name}-{seconds}s-{seed}.mp4").exists():
        return path
    (width, height), megabits = FORMATS[name]
    is_interlaced, drawn = name.endswith("i"), pictures(name, seconds, seed)
    options = {"preset": "superfast", "b": f"{megabits}M", "g": "60", "x264-params": "tff=1" * is_interlaced}
    with replacing(path) as (draft,), av.open(str(draft), "w", "mp4") as container:
        stream = container.add_stream("libx264", FPS / (1 + is_interlaced), options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.colorspace = width, height, BT601
        for rgb in drawn:
            if is_interlaced:
                rgb[1::2] = next(drawn, rgb)[1::2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
    return path


def looped(rig: Rig, minutes: int) -> Path:
    """Ten seconds at 480p, over and over."""
    if not (path := rig.folder / f"480p-{minutes}min.mp4").exists():
        with av.open(str(video(rig))) as source, replacing(path) as (draft,), av.open(str(draft), "w", "mp4") as target:
            stream, length = target.add_stream_from_template(source.streams.video[0]), source.streams.video[0].duration
            for lap in range(6 * minutes):
                source.seek(0)
                for packet in source.demux(video=0):
                    if length and packet.pts is not None and packet.dts is not None:
                        packet.stream, packet.pts, packet.dts = (
                            stream,
                            packet.pts + lap * length,
                            packet.dts + lap * length,
                        )
                        target.mux(packet)
    return path


def copies(rig: Rig, source: Path, count: int) -> Path:
    (folder := rig.scratch / f"{count}-of-{source.stem}").mkdir()
    for number in range(count):
        shutil.copyfile(source, folder / f"{number:04}{source.suffix}")
    return folder


def still(rig: Rig) -> Path:
    cv2.imwrite(str(path := rig.scratch / "still.jpg"), next(pictures("1080p", 1))[..., ::-1])
    return path
