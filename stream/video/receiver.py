"""Decodes the packets of a live source into frames on the real clock, and accounts for those that were skipped."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import count
from statistics import median_low
from typing import NamedTuple

from av import Packet, VideoStream

from ...configs import PictureSettings
from .decoding import Decoded, Decoder
from .filtering import upright_frames
from .frame import Frame
from .live_clock import UNTIMED, Reading
from .packet_queue import QueuedPacket
from .packet_reader import PacketReader
from .refusal import Refusal
from .sparse_log import SparseLog
from .timeline import Timed

SKIPPED = "decoding was behind"

_SHORTEST_STEP_S = 1e-4
_POLL_S = 0.1
_MOST_PICTURES_IN_DECODER = 32

_logger = logging.getLogger(__name__)


class Captured(NamedTuple):
    """One frame of a live source. With a `fault`, it must not be measured or shown as live."""

    time_s: float  # When it was taken, on the clock of `real_time_s`. These times strictly increase.
    frame: Frame | None  # None if it was skipped without being decoded.
    fault: str | None


class Receiver:
    """Gives up if data keeps coming for `timeout_s` but no picture without a fault does."""

    def __init__(self, reader: PacketReader, stream: VideoStream, site: PictureSettings, timeout_s: float) -> None:
        self._reader = reader
        self._decoder = Decoder(stream, site)
        self._timeout_s = timeout_s
        self._log = SparseLog(_logger)
        self._waiting_since = time.monotonic()
        self._last_fault: str | None = None
        self._in_decoder: dict[int, QueuedPacket] = {}  # By serial number.
        self._newest: QueuedPacket | None = None
        self._skipped_s: list[float] = []
        self._in_filters: deque[Reading] = deque()  # With the skipped frames among them, in order of time.
        self._last_time_s = -math.inf
        self._steps_s: deque[float] = deque(maxlen=5)

    def frames(self) -> Iterator[Captured]:
        fault = None
        for frame in upright_frames(self._timed_pictures()):
            # The second field of an interlaced picture has no reading of its own, and shares the first one's fault.
            while self._in_filters and self._in_filters[0].time_s <= frame.time:
                reading = self._in_filters.popleft()
                if reading.fault == SKIPPED:
                    yield Captured(reading.time_s, None, SKIPPED)
                else:
                    fault = reading.fault
            yield Captured(frame.time, frame, fault)
            self._last_fault = fault
            if fault is None:
                self._waiting_since = time.monotonic()

    def _timed_pictures(self) -> Iterator[Timed]:
        for decoded in self._decoder.decode(self._packets()):
            if self._skipped_s:
                self._log.info("Decoding was behind, and skipped %d frames to catch up.", len(self._skipped_s))
            for time_s in sorted(self._skipped_s):
                self._place(Reading(time_s, SKIPPED))
            self._skipped_s.clear()
            self._place(self._reading_of(decoded))
            yield Timed(decoded, self._last_time_s, self._interval_s(decoded))

    def _reading_of(self, decoded: Decoded) -> Reading:
        serial = decoded.picture.pts
        own = None if serial is None else self._in_decoder.pop(serial, None)
        if own and own.has_presentation_time:
            return own.reading
        # Pictures leave the decoder in the order in which they were taken, one for each packet that goes in.
        assert self._newest
        time_s, fault = self._newest.reading
        if time_s <= self._last_time_s:  # The stream has ended, and the decoder gives up the pictures that it held.
            time_s = self._last_time_s + self._interval_s(decoded)
        return Reading(time_s, fault)

    def _place(self, reading: Reading) -> None:
        if reading.time_s < self._last_time_s + _SHORTEST_STEP_S:
            reading = Reading(self._last_time_s + _SHORTEST_STEP_S, reading.fault or UNTIMED)
        elif reading.fault is None and math.isfinite(self._last_time_s):
            self._steps_s.append(reading.time_s - self._last_time_s)
        self._last_time_s = reading.time_s
        self._in_filters.append(reading)

    def _interval_s(self, decoded: Decoded) -> float:
        # One or two steps may be gaps, so the stated duration has a vote until there are enough.
        return median_low(self._steps_s if len(self._steps_s) > 2 else (*self._steps_s, decoded.duration_s))

    def _packets(self) -> Iterator[Packet]:
        queue, serials = self._reader.queue, count()
        while not queue.is_exhausted:
            self._check_pictures_come()
            if (queued := queue.take(_POLL_S)) is None:
                continue
            if queued.packet is None:
                self._skip(queued)
                continue
            # The decoder copies a packet's timestamp to its picture, so a serial number there pairs the two.
            queued.packet.pts = serial = next(serials)
            self._in_decoder[serial] = self._newest = queued
            self._in_decoder.pop(serial - _MOST_PICTURES_IN_DECODER, None)  # A damaged packet gives no picture.
            packet, queued.packet = queued.packet, None
            yield packet
        if self._reader.error:
            raise self._reader.error

    def _skip(self, queued: QueuedPacket) -> None:
        times_s = [lost.reading.time_s for lost in (*self._in_decoder.values(), queued)]
        self._skipped_s += [time_s for time_s in times_s if time_s > self._last_time_s]
        self._in_decoder.clear()
        self._decoder.restart()

    def _check_pictures_come(self) -> None:
        if time.monotonic() - self._waiting_since > self._timeout_s:
            if self._last_fault:
                raise Refusal(f"no frame could be used for {self._timeout_s:g} s (the last because {self._last_fault})")
            raise Refusal(f"the source stalled: data came, but no picture for {self._timeout_s:g} s")
