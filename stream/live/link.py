"""Inference's end of the line to capture."""

import math
import time
from collections import deque
from collections.abc import Callable

import zmq
from pydantic import ValidationError

from ..errors import InputError
from ..video.real_time import real_time_s
from .keys import Keys
from .wire import CREDITS, MAX_PARCEL_BYTES, POLL_S, SILENT_S, Ask, Health, Parcel

# Credits that were on their way when a network failed are gone, and only a new connection is sure to have none.
REJOIN_S = 1.0


class Link:
    """With `keys`, capture is on another machine."""

    def __init__(self, context: zmq.Context, keys: Keys | None) -> None:
        self._context, self._keys = context, keys
        self._socket = context.socket(zmq.DEALER)
        self._address: str | None = None
        self._credits_out = 0
        self._joined_at, self.heard_at = 0.0, -math.inf
        self._health = Health()
        self._lags_s: deque[float] = deque(maxlen=300)

    @property
    def health(self) -> Health:
        if real_time_s() - self.heard_at <= SILENT_S:
            return self._health
        return Health(trouble=f"the capture {'machine' if self._keys else 'process'} does not answer")

    def local_time(self, capture_time: float) -> float:
        """Another machine's clock is set by its quickest recent parcel, whose own travel is thus not counted."""
        return capture_time + (min(self._lags_s) if self._keys else 0)

    def receive(self, address: str | None, ask: Callable[[], Ask]) -> tuple[Parcel, list[bytes]] | None:
        """Gives a credit for each parcel that has been dealt with, and waits a moment for the next."""
        if address is None:
            time.sleep(POLL_S)
            return None
        is_lost = self._keys and real_time_s() - max(self.heard_at, self._joined_at) > REJOIN_S
        if address != self._address or is_lost:
            self._join(address)
        while self._credits_out < CREDITS:
            try:
                self._socket.send(ask().model_dump_json().encode(), zmq.NOBLOCK)
            except zmq.Again:  # The peer has refused us.
                break
            self._credits_out += 1
        if not self._socket.poll(round(1000 * POLL_S)):
            return None
        head, *pictures = self._socket.recv_multipart()
        self._credits_out, self.heard_at = self._credits_out - 1, real_time_s()
        parcel = self._checked(head, pictures, ask)
        self._health = parcel.health
        self._lags_s.append(self.heard_at - parcel.sent_at)
        return parcel, pictures

    def _join(self, address: str) -> None:
        self._socket.close(0)
        self._socket = self._context.socket(zmq.DEALER)
        self._socket.maxmsgsize = MAX_PARCEL_BYTES
        if self._keys:
            self._keys.join(self._socket)
        self._address, self._credits_out, self._joined_at = address, 0, real_time_s()
        self._lags_s.clear()
        try:
            self._socket.connect(address)
        except zmq.ZMQError:
            raise InputError(f"{address.removeprefix('tcp://')}: expected a host and a port") from None

    def _checked(self, head: bytes, pictures: list[bytes], ask: Callable[[], Ask]) -> Parcel:
        try:
            parcel = Parcel.model_validate_json(head)
        except ValidationError:
            raise InputError("the capture machine was not understood; install the same release on both") from None
        if self._keys and parcel.frame and [len(part) for part in pictures[:-1]] != [3 * math.prod(ask().picture_wh)]:
            raise InputError("the capture machine sent a picture of another size than was asked for")
        return parcel
