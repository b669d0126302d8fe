"""The marking page's pictures: thumbnails from key frames where those will do, and the exact frame at the cursor."""

import threading
from collections.abc import Iterator
from functools import lru_cache

from ...stream import Frame
from ...stream.case.footage import Footage
from ...stream.live.preview import preview_jpeg

THUMBNAIL_WH = (256, 192)
# Further ahead, seeking is quicker than decoding on.
NEAR_S = 2.0


@lru_cache(maxsize=2000)
def thumbnail(footage: Footage, time_s: float, within_s: float) -> bytes:
    frame = footage.frame_near(time_s)
    if time_s - frame.time > within_s:
        frame = next(footage.frames(time_s), frame)
    return preview_jpeg(frame, THUMBNAIL_WH)


class Cursor:
    """Keeps its decoder open, so that playing and stepping on decode each frame once."""

    def __init__(self, footage: Footage) -> None:
        self._footage, self._lock = footage, threading.Lock()
        self._frames: Iterator[Frame] = iter(())
        self._frame: Frame | None = None
        self._asked_s = 0.0

    def picture(self, time_s: float) -> bytes:
        """The first at or after this time, or else the last."""
        with self._lock:
            if self._frame is None or not self._asked_s <= time_s <= self._frame.time + NEAR_S:
                self._frames = self._footage.frames(max(0, time_s - 0.1))
                self._frame = next(self._frames, None) or self._footage.frame_near(time_s)
            self._asked_s = time_s
            while self._frame.time < time_s and (following := next(self._frames, None)):
                self._frame = following
            return preview_jpeg(self._frame)
