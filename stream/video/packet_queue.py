"""Packets that have arrived from a live source and wait for the decoder."""

import threading
from collections import deque
from dataclasses import dataclass

from av import Packet

from .live_clock import Reading
from .real_time import real_time_s

# Once a packet has waited this long, the decoder skips ahead to a key frame.
LONGEST_WAIT_S = 0.3
MOST_BYTES = 256 << 20


@dataclass
class QueuedPacket:
    packet: Packet | None  # None once it has been skipped.
    reading: Reading  # When its picture was taken.
    has_presentation_time: bool
    queued_s: float


class PacketQueue:
    """Never makes the source wait. A packet that is skipped keeps its place, so that its frame can be accounted for."""

    def __init__(self) -> None:
        self._skipped: deque[QueuedPacket] = deque()
        self._waiting: deque[QueuedPacket] = deque()
        self._bytes = 0
        self._key_frames = 0
        self._needs_key_frame = False
        self._has_ended = False
        self._changed = threading.Condition()

    def put(self, queued: QueuedPacket) -> None:
        assert queued.packet is not None
        with self._changed:
            self._waiting.append(queued)
            self._bytes += queued.packet.size
            self._key_frames += queued.packet.is_keyframe
            self._skip_ahead()
            self._changed.notify()

    def end(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    @property
    def is_exhausted(self) -> bool:
        with self._changed:
            return self._has_ended and not (self._skipped or self._waiting)

    def take(self, timeout_s: float) -> QueuedPacket | None:
        with self._changed:
            self._changed.wait_for(lambda: self._skipped or self._waiting or self._has_ended, timeout_s)
            self._skip_ahead()
            if self._skipped:
                return self._skipped.popleft()
            return self._pop() if self._waiting else None

    def _skip_ahead(self) -> None:
        """Decoding can only go on from a key frame. While none waits, it goes on as it is, and may yet catch up."""
        overdue_s = real_time_s() - LONGEST_WAIT_S
        while self._waiting:
            first = self._waiting[0]
            assert first.packet is not None
            if first.packet.is_keyframe:
                self._needs_key_frame = False
            has_later_key_frame = self._key_frames > first.packet.is_keyframe
            is_overdue = first.queued_s < overdue_s and has_later_key_frame
            if not (is_overdue or self._needs_key_frame or self._bytes > MOST_BYTES):
                return
            self._pop().packet = None
            self._skipped.append(first)
            self._needs_key_frame = True

    def _pop(self) -> QueuedPacket:
        queued = self._waiting.popleft()
        assert queued.packet is not None
        self._bytes -= queued.packet.size
        self._key_frames -= queued.packet.is_keyframe
        return queued
