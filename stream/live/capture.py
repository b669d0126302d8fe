"""The capture process: decodes the source, and answers each credit with one parcel."""

import time

import cv2
import zmq
from pydantic import ValidationError

from ...configs import WHOLE_PICTURE
from ..video.real_time import real_time_s
from .feed import LiveFeed
from .orders import CaptureOrder, CaptureReport, FileSource
from .pipes import Tie, run_child
from .player import Player
from .wire import MAX_ASK_BYTES, POLL_S, Ask, Health, Parcel, bind_loopback

# After this long without a credit, another monitor may take over; after this long, the source is let go.
YIELD_S, ABANDONED_S = 3.0, 30.0


class Capture:
    """Serves one monitor at a time. The source opens with its first credit, or the first frames would be dropped."""

    def __init__(self, tie: Tie[CaptureOrder]) -> None:
        self._tie = tie
        self._feed: LiveFeed | Player | None = None
        self._monitor = tie.order.monitor
        self._asked_at = 0.0

    def serve(self, socket: zmq.Socket, address: str) -> None:
        while not self._tie.stop.is_set():
            if isinstance(self._feed, Player):
                self._feed.steer(self._tie.order.playback)
            elif self._feed and self._feed.connection.is_wedged:
                break
            elif time.monotonic() - self._asked_at > ABANDONED_S:
                self._let_go()
            if socket.poll(round(1000 * POLL_S)):
                peer, *_, message = socket.recv_multipart()
                parcel, pictures = self._answer(message)
                head = parcel.model_copy(update={"sent_at": real_time_s()}).model_dump_json().encode()
                socket.send_multipart([peer, head, *pictures])
            if self._tie.is_time_to_report():
                is_serving, health = time.monotonic() - self._asked_at < YIELD_S, self._feed and self._feed.health
                self._tie.reports.send(CaptureReport(address=address, is_serving=is_serving, health=health or Health()))
        self._let_go()

    def _answer(self, message: bytes) -> tuple[Parcel, list[bytes]]:
        if len(message) > MAX_ASK_BYTES:
            return _refusal(f"the capture machine takes no message over {MAX_ASK_BYTES >> 10} kB")
        try:
            ask = Ask.model_validate_json(message)
        except ValidationError:
            return _refusal("the capture machine did not understand; install the same release of Rhexis on both")
        if ask.monitor != self._monitor:
            if self._tie.order.monitor or time.monotonic() - self._asked_at < YIELD_S:
                return Parcel(health=Health(trouble="the capture machine is serving another monitor")), []
            self._let_go()
        self._monitor, self._asked_at = ask.monitor, time.monotonic()
        self._feed = self._feed or self._open(ask)
        return self._feed.answer(ask)

    def _open(self, ask: Ask) -> LiveFeed | Player:
        order = self._tie.order
        if isinstance(order.source, FileSource):
            return Player(order.source, order.playback, ask)
        # What either machine's site file hides stays hidden.
        own, asked = order.listening.picture if order.listening else WHOLE_PICTURE, ask.picture
        crop = asked.crop if own.crop == WHOLE_PICTURE.crop else own.crop
        # Where both state the same key, this machine's holds.
        picture = asked.model_copy(update=own.model_dump() | {"crop": crop, "masks": own.masks + asked.masks})
        return LiveFeed(order.source, picture, ask)

    def _let_go(self) -> None:
        if isinstance(self._feed, LiveFeed):
            self._feed.close()
        self._feed = None


def _refusal(cause: str) -> tuple[Parcel, list[bytes]]:
    return Parcel(at_end=True, error=cause), []


def main(tie: Tie[CaptureOrder]) -> None:
    tie.listen()
    cv2.setNumThreads(1)
    socket = zmq.Context().socket(zmq.ROUTER)
    # ZeroMQ hangs up on a longer message before it is in memory. A shorter one is told what is wrong.
    socket.maxmsgsize = 16 * MAX_ASK_BYTES
    if listening := tie.order.listening:
        listening.keys.serve(socket)
        try:
            socket.bind(f"tcp://{listening.address}")
        except zmq.ZMQError as error:
            tie.reports.send(CaptureReport(error=f"--listen {listening.address}: {zmq.strerror(error.errno or 0)}"))
            return
    Capture(tie).serve(socket, socket.getsockopt_string(zmq.LAST_ENDPOINT) or bind_loopback(socket))


if __name__ == "__main__":
    run_child(CaptureOrder, main)
