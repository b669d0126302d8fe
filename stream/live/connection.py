"""Keeps frames coming from a live source, by connecting again for as long as it takes."""

import threading
import time
from collections.abc import Callable

from ...configs import PictureSettings
from ..errors import InputError
from ..video import Frame, read_live, redact
from ..video.live import serves_several
from .orders import LiveSource
from .wire import POLL_S, SILENT_S

RETRY_S = 0.5
# A stalled connection takes seconds to time out, and may yet recover. After this long, another is tried beside it.
SECOND_TRY_S = 1.25
WEDGED_S = 20.0


class Connection:
    """Attempts run on threads of their own, since a stalled source blocks inside FFmpeg.

    `on_frame` hears each frame, and whether it is the first of a connection, whose times start again.
    """

    def __init__(self, source: LiveSource, picture: PictureSettings, on_frame: Callable[[Frame, bool], None]) -> None:
        self._source, self._picture, self._on_frame = source, picture, on_frame
        self._lock = threading.Lock()
        self._attempts: list[threading.Thread] = []
        self._current: threading.Thread | None = None
        self._tried_at = self._data_at = self._frame_at = time.monotonic()
        self._has_had_frames = False
        self.failure: str | None = None
        self.has_ended = False
        self._try()
        threading.Thread(target=self._keep_trying, daemon=True).start()

    @property
    def trouble(self) -> str | None:
        if not self._has_had_frames:
            return self.failure or "waiting for the source"
        if time.monotonic() - self._frame_at > SILENT_S:
            return self.failure or "the source is silent"
        return None

    @property
    def is_wedged(self) -> bool:
        """Blocked in a driver past every timeout, so that only a new process can open the device."""
        return time.monotonic() - max(self._tried_at, self._data_at) > WEDGED_S and not self.has_ended

    def close(self) -> None:
        with self._lock:
            self.has_ended = True

    @property
    def _persists(self) -> bool:
        return self._source.reconnects if self._has_had_frames else self._source.waits

    def _keep_trying(self) -> None:
        while not self.has_ended:
            self._attempts = [attempt for attempt in self._attempts if attempt.is_alive()]
            now = time.monotonic()
            if not self._attempts and not self._persists:
                self.has_ended = True
            elif now - self._tried_at > RETRY_S and self._persists:
                is_quiet = now - max(self._tried_at, self._data_at) > SECOND_TRY_S
                if not self._attempts or (is_quiet and serves_several(self._source.address)):
                    self._try()
            time.sleep(POLL_S)

    def _try(self) -> None:
        self._tried_at = time.monotonic()
        self._attempts.append(threading.Thread(target=self._attempt, daemon=True))
        self._attempts[-1].start()

    def _note_data(self) -> None:
        self._data_at = time.monotonic()

    def _attempt(self) -> None:
        me, source, failure = threading.current_thread(), self._source, None
        try:
            for count, frame in enumerate(read_live(source.address, self._picture, source.mode, self._note_data)):
                with self._lock:
                    is_first = count == 0 and (self._current is None or self.trouble is not None)
                    if self.has_ended or not (is_first or self._current is me):
                        return
                    self._current, self._frame_at = me, time.monotonic()
                    self._has_had_frames, self.failure = True, None
                    self._on_frame(frame, is_first)
        except InputError as error:
            failure = str(error)
        except Exception as error:
            failure = decoding_failure(source.address, error)
        with self._lock:
            if self._current in (me, None):
                hung_up = f"{redact(source.address)}: the source hung up" if self._persists else None
                self._current, self.failure = None, failure or hung_up


def decoding_failure(source: str, error: Exception) -> str:
    # Only its kind: the text of an error from FFmpeg can hold a URL's password.
    return f"{redact(source)}: decoding failed ({type(error).__name__})"
