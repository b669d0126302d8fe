"""Keeps frames coming from a live source, by connecting again for as long as it takes."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing

from ...configs import PictureSettings
from ..errors import InputError
from ..video import redact
from ..video.live import receive_live, serves_several
from ..video.live_clock import LATE, UNTIMED
from ..video.real_time import real_time_s
from ..video.receiver import SKIPPED, Captured
from ..video.sparse_log import SparseLog
from .faults import Faults
from .orders import LiveSource
from .wire import POLL_S, SILENT_S

RETRY_S = 0.5
# A stalled connection takes seconds to time out, and may yet recover. After this long, another is tried beside it.
SECOND_TRY_S = 1.25
# Video that queues at the sender can only be skipped by connecting again. That is tried after this long behind.
BEHIND_S = 5.0
WEDGED_S = 20.0
# Frames that cannot be used are named as the trouble once they have kept coming for this long.
UNUSABLE_S = 0.4
# A skip is reported for this long, so that someone can read it.
SKIP_SHOWN_S = 5.0

TROUBLES = {
    LATE: (
        "the picture is behind: the network or the sender is too slow for this stream, so lower its size or rate. If "
        "the source only states a wrong rate, give its true one with --rate; `rhexis doctor` measures it"
    ),
    SKIPPED: "the picture is behind: this machine decodes it too slowly, so lower the source's size or rate",
    UNTIMED: "the source's clock disagrees with the real one, and is being measured",
}

_logger = logging.getLogger(__name__)


class Connection:
    """Attempts run on threads of their own, since a stalled source blocks inside FFmpeg.

    `on_frame` hears of each frame of the connection that is in use. A frame without a fault is live.
    """

    def __init__(self, source: LiveSource, picture: PictureSettings, on_frame: Callable[[Captured], None]) -> None:
        self._source, self._picture, self._on_frame = source, picture, on_frame
        self._log = SparseLog(_logger)
        self._faults = Faults(redact(source.address))
        self._lock = threading.Lock()
        self._attempts: list[threading.Thread] = []
        self._current: threading.Thread | None = None
        self._tried_at = self._data_at = time.monotonic()
        self._has_had_frames = False
        # These three are on the real clock, so that the last picture before the machine slept is not live after it.
        self._live_frame_s = self._unusable_since_s = self._unusable_until_s = -math.inf
        self._unusable_cause = LATE
        self._skipped_s = -math.inf
        self.failure: str | None = None
        self.has_ended = False
        self._try()
        threading.Thread(target=self._keep_trying, daemon=True).start()

    @property
    def trouble(self) -> str | None:
        """Why there is no live picture. That goes by when the last one was taken, not by when it arrived."""
        if real_time_s() - self._live_frame_s <= SILENT_S:
            return None
        if self._unusable_s > UNUSABLE_S:
            return TROUBLES[self._unusable_cause]
        is_data_coming = time.monotonic() - self._data_at < SILENT_S / 2
        if is_data_coming and self.is_skipping:
            return TROUBLES[SKIPPED]
        if self.failure or not self._has_had_frames:
            return self.failure or "waiting for the source"
        return "video is arriving, but has given no new picture yet" if is_data_coming else "the source is silent"

    @property
    def is_skipping(self) -> bool:
        """Whether decoding has lately fallen behind, and skipped ahead."""
        return real_time_s() - self._skipped_s < SKIP_SHOWN_S

    @property
    def is_wedged(self) -> bool:
        """Blocked in a driver past every timeout, so that only a new process can open the device."""
        return time.monotonic() - max(self._tried_at, self._data_at) > WEDGED_S and not self.has_ended

    def close(self) -> None:
        with self._lock:
            self.has_ended = True

    @property
    def _unusable_s(self) -> float:
        """For how long only frames that cannot be used have been coming."""
        is_over = real_time_s() - self._unusable_until_s > SILENT_S
        return 0.0 if is_over else self._unusable_until_s - self._unusable_since_s

    @property
    def _persists(self) -> bool:
        return self._source.reconnects if self._has_had_frames else self._source.waits

    def _keep_trying(self) -> None:
        while not self.has_ended:
            self._attempts = [attempt for attempt in self._attempts if attempt.is_alive()]
            if not self._attempts and not self._persists:
                self.has_ended = True
            elif self._persists and self._is_time_to_try():
                self._try()
            time.sleep(POLL_S)

    def _is_time_to_try(self) -> bool:
        now = time.monotonic()
        if not self._attempts:
            return now - self._tried_at > RETRY_S
        is_quiet = now - max(self._tried_at, self._data_at) > SECOND_TRY_S
        is_behind = self._unusable_cause == LATE and min(self._unusable_s, now - self._tried_at) > BEHIND_S
        return (is_quiet or is_behind) and serves_several(self._source.address)

    def _try(self) -> None:
        self._tried_at = time.monotonic()
        self._attempts.append(threading.Thread(target=self._attempt, daemon=True))
        self._attempts[-1].start()

    def _note_data(self) -> None:
        self._data_at = time.monotonic()

    def _attempt(self) -> None:
        failure = None
        try:
            failure = self._receive()
        except InputError as error:
            failure = str(error)
        except Exception as error:
            failure = self._faults.in_decoding(error)
        with self._lock:
            if self._current in (threading.current_thread(), None):
                named = f"{redact(self._source.address)}: "
                hung_up = f"{named}the source hung up"
                if not self.has_ended:
                    message = "The connection ended: %s" if self._current else "There is no connection: %s"
                    # A source that does not open may be a mistyped file, whose name may be a patient's.
                    self._log.info(message, (failure or hung_up).removeprefix(named))
                self._current = None
                self.failure = failure or (hung_up if self._persists else None)

    def _receive(self) -> str | None:
        """Until the source hangs up or another connection is in use. Returns a fault of our own, if one ends it."""
        me, was_in_use = threading.current_thread(), False
        with closing(receive_live(self._source.address, self._picture, self._source.mode, self._note_data)) as frames:
            for captured in frames:
                with self._lock:
                    is_redundant = self._current not in (me, None) and (was_in_use or self.trouble is None)
                    if self.has_ended or is_redundant:
                        return None
                    if self._current is not me and not self._take_over(captured):
                        continue
                    was_in_use = True
                    try:
                        self._on_frame(self._judged(captured))
                    except Exception as error:
                        return self._faults.of_our_own(error)
        return None

    def _take_over(self, captured: Captured) -> bool:
        """A connection replaces one in trouble only once it has a live picture to offer."""
        if self._current is not None and (captured.fault or _is_stale(captured)):
            return False
        self._log.info("Connected to %s.", redact(self._source.address))
        self._current, self._has_had_frames = threading.current_thread(), True
        return True

    def _judged(self, captured: Captured) -> Captured:
        """The frame, with a fault if it is too old to be live. That catches what a timeout flushes from FFmpeg."""
        now_s = real_time_s()
        if captured.fault is None and not _is_stale(captured):
            if math.isfinite(self._live_frame_s) and captured.time_s - self._live_frame_s > SILENT_S:
                self._log.info("The picture is back after %.1f s.", captured.time_s - self._live_frame_s)
            self._live_frame_s, self._unusable_until_s, self.failure = captured.time_s, -math.inf, None
            return captured
        if captured.fault == SKIPPED:
            self._skipped_s = now_s
        if now_s - self._unusable_until_s > SILENT_S:
            self._unusable_since_s = now_s
        # A frame that is stale without a fault arrived in time, and has waited for the decoder since.
        self._unusable_until_s, self._unusable_cause = now_s, captured.fault or SKIPPED
        return captured._replace(fault=captured.fault or LATE)


def _is_stale(captured: Captured) -> bool:
    return real_time_s() - captured.time_s > SILENT_S
