"""The overlay video: a case's segments, one after another, cropped to the eye with the tips and a trail."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from ...stream import Frame
from ...stream.case.batch import WORKERS
from ...stream.case.footage import Footage
from ...stream.case.overlay_files import OVERLAY_TRACK_NAME
from ...stream.engine.marks import clock
from ...stream.video.writing import VideoWriter
from .course import Course
from .eye import WHITE, EyeView, result_for

SIDE = 600
TRAIL_S = 2.0


def write_overlay(path: Path, courses: Sequence[Course], footage: Footage, on_time: Callable[[float], None]) -> bool:
    """False if there was no frame to write. `on_time` hears how long the video has grown."""
    video, before_s = None, 0.0
    with ExitStack() as stack:
        for course in courses:
            start_s, end_s = course.attempt.segment["start_s"], course.attempt.segment["end_s"]
            for picture in _drawn_ahead(course, footage.frames(start_s, end_s)):
                if picture is not None:
                    if video is None:
                        video = VideoWriter(path, picture, survives_crash=False, track_name=OVERLAY_TRACK_NAME)
                        stack.enter_context(video)
                    video.write(picture, time_s := before_s + picture.time - start_s)
                    on_time(time_s)
            before_s += end_s - start_s
    return video is not None


def _drawn_ahead(course: Course, frames: Iterable[Frame]) -> Iterator[Frame | None]:
    """On the other cores, while this one decodes and encodes."""
    with ThreadPoolExecutor(WORKERS) as pool:
        pending: deque[Future[Frame | None]] = deque()
        for frame in frames:
            pending.append(pool.submit(_drawn, course, frame))
            if len(pending) > 3 * WORKERS:
                yield pending.popleft().result()
        yield from (drawn.result() for drawn in pending)


def _drawn(course: Course, frame: Frame) -> Frame | None:
    """None for a frame that was dropped, and so has no overlay of its own."""
    if (found := result_for(frame, course.track)) is None:
        return None
    header, (times_s, places_mm, _) = course.attempt.header, course.samples
    view = EyeView(SIDE, header.measures.limbus_mm)
    picture = view.picture(frame, found)
    view.draw_path(picture, places_mm[slice(*np.searchsorted(times_s, [found.time_s - TRAIL_S, found.time_s]))])
    view.draw_tips(picture, found)
    captions = {
        (8, 24): clock(found.time_s // 1),
        (8, SIDE - 10): header.id,
        (SIDE // 2 - 50, SIDE // 2): None if found.limbus else "no eye found",
        (SIDE - 160, SIDE - 10): header.model.notice,
    }
    for corner, text in captions.items():
        cv2.putText(picture, text or "", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
    return Frame.from_rgb(picture, frame.time)
