"""Writes a phantom as H.264."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from ...stream import InputError
from ...stream.engine.trajectory import WOUND_MM
from ...stream.files import check_replaceable, writing_outputs
from .motion import LIMBUS_MM
from .scene import Phantom

# What PyAV converts RGB with. Untagged, a large picture would be read as BT.709.
BT601 = 6


def write_video(
    path: Path,
    pictures: Iterable[np.ndarray],
    fps: float,
    crf: int = 23,
    preset: str = "veryfast",
    x264_params: str = "",
) -> None:
    rate = Fraction(fps).limit_denominator(1001)
    with av.open(str(path.resolve()), "w") as container:
        stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": preset, "x264-params": x264_params})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.colorspace = BT601
        stream.codec_context.thread_count = 1  # x264 gives other pictures with other numbers of threads
        for index, rgb in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())


def write_case(
    path: Path, seed: int, size_wh: tuple[int, int], fps: float, track: Callable[[list[float]], Iterable[float]] = iter
) -> dict[str, Any]:
    """Write this seed's whole case, and return its truth. `track` may show progress through the frames' times."""
    if path.suffix.lower() != ".mp4" or not path.parent.is_dir():
        raise InputError(f"{path}: expected the name of a new .mp4 file in a folder that exists")
    check_replaceable(path, only_new=True, remedy="Give the name of a new .mp4 file.")
    if size_wh[0] % 2 or size_wh[1] % 2:
        raise InputError(f"{size_wh[0]}x{size_wh[1]}: H.264 needs an even width and height")
    phantom = Phantom(seed, size_wh)
    with writing_outputs(path, only_new=True) as (draft,):
        write_video(draft, map(phantom.render, track(phantom.times(fps).tolist())), fps)
    return {
        "seed": seed,
        "skill": "expert" if phantom.expert else "novice",
        "duration_s": round(phantom.duration_s, 3),
        "path_length_mm": round(phantom.path_length_mm(LIMBUS_MM / 2 - WOUND_MM), 2),
    }
