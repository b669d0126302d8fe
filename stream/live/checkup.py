"""Whether this machine keeps pace with a source and a bundle."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

import cv2
import numpy as np

from ...configs import CaptureSettings, PictureSettings, Settings
from ..bundle import Networks
from ..engine.causal import Engine
from ..engine.letterbox import letterbox
from ..engine.measures import MAX_MISSING_FRACTION, MIN_FRAME_RATE
from ..engine.scoring import score_window
from ..errors import InputError
from ..files import write_output
from ..files.permissions import private_file_mode
from ..video import Frame, read_frames, read_live, redact
from ..video.live import receive_live
from ..video.receiver import SKIPPED, Captured
from .connection import TROUBLES
from .preview import preview_jpeg
from .rolling import REFRESH_S
from .watch import PictureWatch

SETTLING_S, WATCH_S = 1.0, 3.0
TIMED_FRAMES = 330  # of the phantom, which fills a window
# The page and the system need some of the machine too.
SPARE = 0.85


class Capacity(TypedDict):
    fps: float  # that the inference process can analyse
    scoring_cores: float


class SourceCheck(TypedDict):
    name: str
    size_wh: tuple[int, int]
    fps: float
    capture_ms: float  # of processor time for each frame
    trouble: str | None


def time_bundle(networks: Networks, phantom: Path) -> Capacity:
    """On a picture with an eye in it, which costs more than an empty table does."""
    engine, spent_s, scoring_s = Engine(networks), [], [0.0]
    for index, frame in enumerate(islice(read_frames(phantom), TIMED_FRAMES)):
        picture, started = letterbox(frame, networks.bundle.tracker.picture_wh), time.perf_counter()
        arrival = engine.admit(index, frame.time, frame.size_wh, lambda picture=picture: picture)
        _, windows = engine.advance(arrival, engine.perceive(arrival, picture))
        spent_s.append(time.perf_counter() - started)
        for window in windows:
            started = time.perf_counter()
            score_window(networks, window)
            scoring_s.append(time.perf_counter() - started)
        if sum(spent_s[1:]) > 2 * WATCH_S:
            break
    return Capacity(
        fps=round(1 / float(np.mean(spent_s[1:])), 1), scoring_cores=round(float(np.median(scoring_s)) / REFRESH_S, 2)
    )


def open_source(source: str, picture: PictureSettings, mode: CaptureSettings) -> Iterator[Frame]:
    return read_frames(source, picture=picture) if Path(source).is_file() else read_live(source, picture, mode)


def _every_frame(source: str, picture: PictureSettings, mode: CaptureSettings) -> Iterator[Captured]:
    if Path(source).is_file():
        return (Captured(frame.time, frame, None) for frame in read_frames(source, picture=picture))
    return receive_live(source, picture, mode)


def watch_source(source: str, settings: Settings, mode: CaptureSettings, picture_wh: tuple[int, int]) -> SourceCheck:
    """Does the capture process's work for a few seconds. A live source is timed by the clock, whatever it claims."""
    is_file, watch, times_s = Path(source).is_file(), PictureWatch(), []
    first_s = last = trouble = None
    faults: Counter[str] = Counter()
    decoded = 0
    for time_s, frame, fault in _every_frame(source, settings.picture, mode):
        now_s = time_s if is_file else time.perf_counter()
        first_s = now_s if first_s is None else first_s
        if frame is not None:
            last = frame
            trouble = watch.fault(letterbox(frame, picture_wh), now_s)
            preview_jpeg(frame)
        # What was buffered while it opened comes in a burst.
        if is_file or now_s > first_s + SETTLING_S:
            decoded += frame is not None and bool(times_s)
            times_s.append((time_s, now_s, time.process_time()))
            faults.update([fault] if fault else [])
        if now_s > first_s + SETTLING_S + WATCH_S:
            break
    if last is None or not decoded:
        raise InputError(f"{redact(source)}: it ended before its rate could be measured")
    taken_span_s, arrival_span_s, processor_s = np.subtract(times_s[-1], times_s[0]).tolist()
    # Skipped frames are reported in bursts, so their arrival would blur the rate.
    interval_s = (taken_span_s if set(faults) == {SKIPPED} else arrival_span_s) / (len(times_s) - 1)
    busy_s = processor_s / decoded
    if faults.total() > MAX_MISSING_FRACTION * len(times_s):
        trouble = TROUBLES[faults.most_common(1)[0][0]]
    if 1 / interval_s < MIN_FRAME_RATE:
        trouble = f"under {MIN_FRAME_RATE} frames a second give no measures; try --codec mjpeg or a smaller --size"
    return SourceCheck(
        name=redact(source),
        size_wh=last.size_wh,
        fps=round(1 / interval_s, 2),
        capture_ms=round(1000 * busy_s, 2),
        trouble=trouble,
    )


def keeps_pace(capacity: Capacity, source: SourceCheck) -> bool:
    """Each process has one core at most, and together they must fit the machine."""
    loads = source["fps"] / capacity["fps"], source["fps"] * source["capture_ms"] / 1000, capacity["scoring_cores"]
    return max(loads) <= SPARE and sum(loads) <= SPARE * (os.cpu_count() or 1)


def write_snapshot(path: Path, whole: Frame, picture: PictureSettings) -> None:
    """The whole picture with a grid of tenths, the site's crop outlined, and its masks painted over."""
    bgr, (width, height) = cv2.cvtColor(whole.rgb, cv2.COLOR_RGB2BGR), whole.size_wh
    for box, colour, pen in [*((mask, (0, 0, 0), -1) for mask in picture.masks), (picture.crop, (255, 212, 86), 4)]:
        left, top, right, bottom = np.rint(np.multiply(box, whole.size_wh * 2)).astype(int).tolist()
        cv2.rectangle(bgr, (left, top), (right, bottom), colour, pen)
    for tenth in range(1, 10):
        x, y = width * tenth // 10, height * tenth // 10
        bgr[y], bgr[:, x] = 200, 200
        for corner in ((x + 3, 16), (3, y - 4)):
            cv2.putText(bgr, f"0.{tenth}", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    write_output(path, cv2.imencode(".png", bgr)[1].tobytes(), only_new=True, mode=private_file_mode())
