"""Reads a live source's packets on a thread of their own, and times each as it arrives."""

import errno
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

import av.error
from av import Packet, VideoStream
from av.container import InputContainer

from .arrival_clock import ArrivalClock
from .live_clock import LiveClock, Reading
from .packet_queue import PacketQueue, QueuedPacket
from .real_time import real_time_s
from .refusal import Refusal
from .streams import has_timestamps, read_packets

_HANG_UPS = (errno.ECONNRESET, errno.EPIPE, errno.EIO)  # HTTP and RTMP report a closed connection as EIO.
# AVFoundation keeps only its newest frame, so it must be asked several times in each frame interval.
_ASK_AGAIN_S = 0.002
# A picture that claims to be shown longer than this after it is decoded has a damaged timestamp.
_LONGEST_REORDERING_S = 1.0


def stalled(timeout_s: float) -> str:
    return f"the source stalled: nothing came for {timeout_s:g} s"


class PacketReader:
    """Owns the container, and closes it.

    If reading waited for decoding, a slow decoder would leave the video in the network's buffers, where nobody can
    tell how old it is.
    """

    def __init__(
        self,
        container: InputContainer,
        stream: VideoStream,
        clock: LiveClock | ArrivalClock,
        is_network: bool,
        timeout_s: float,
        on_data: Callable[[], None],
    ) -> None:
        self.queue = PacketQueue()
        self.error: Exception | None = None
        self._container = container
        self._stream = stream
        self._clock = clock
        self._is_network = is_network
        self._timeout_s = timeout_s
        self._on_data = on_data
        self._has_timestamps = has_timestamps(stream)
        self._untimed: deque[Packet] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="packet reader", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Waits until the device or port is free again, unless a driver holds on to it past every timeout."""
        self._closing.set()
        self._thread.join(3 * self._timeout_s)

    def _run(self) -> None:
        with self._container:
            try:
                self._read()
            except Exception as error:
                self.error = error  # The decoding thread raises it.
            self.queue.end()
            self._closing.wait()  # The decoder uses the container's stream until then.

    def _read(self) -> None:
        try:
            for packet in self._packets():
                if self._closing.is_set():
                    return
                if packet.stream_index == self._stream.index:
                    arrived_s = real_time_s()
                    self._on_data()
                    self._untimed.append(packet)
                    # Packets come in decoding order, so only their decoding timestamps rise evenly.
                    stamp_s = self._seconds(packet.dts) if self._has_timestamps else None
                    self._enqueue(self._clock.add(stamp_s, arrived_s))
        except av.error.FFmpegError as error:
            if not (self._is_network and error.errno in _HANG_UPS):
                raise
        finally:
            self._enqueue(self._clock.finish())

    def _packets(self) -> Iterator[Packet]:
        """AVFoundation does not wait for a frame, but answers EAGAIN. FFmpeg's own timeout then never runs out."""
        heard_at = time.monotonic()
        while not self._closing.is_set():
            try:
                for packet in read_packets(self._container):
                    yield packet
                    heard_at = time.monotonic()
                return
            except av.error.BlockingIOError:
                if time.monotonic() - heard_at > self._timeout_s:
                    raise Refusal(stalled(self._timeout_s)) from None
                time.sleep(_ASK_AGAIN_S)

    def _enqueue(self, readings: list[Reading]) -> None:
        for time_s, fault in readings:
            packet = self._untimed.popleft()
            shown_s, decoded_s = self._seconds(packet.pts), self._seconds(packet.dts)
            has_presentation_time = False
            if self._has_timestamps and shown_s is not None and decoded_s is not None:
                has_presentation_time = abs(shown_s - decoded_s) <= _LONGEST_REORDERING_S
                time_s += (shown_s - decoded_s) * self._clock.scale if has_presentation_time else 0.0
            self.queue.put(QueuedPacket(packet, Reading(time_s, fault), has_presentation_time, real_time_s()))

    def _seconds(self, ticks: int | None) -> float | None:
        time_base = self._stream.time_base
        return None if ticks is None or time_base is None else float(ticks * time_base)
