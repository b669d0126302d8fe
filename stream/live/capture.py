"""The capture process: decodes the source, and sends one frame for each credit."""

import os
import threading
import time

import zmq

from ..engine.letterbox import letterbox
from ..errors import InputError
from ..video import read_frames, read_live, redact
from .backlog import Backlog
from .child import report, stop_signal, take_order
from .preview import preview_jpeg
from .wire import POLL_MS, CaptureOrder, Parcel, Report, bind_loopback

LINGER_MS = 500


class Decoding(threading.Thread):
    """On a thread of its own, since a stalled source can block inside FFmpeg, and must not hold up a stop."""

    def __init__(self, order: CaptureOrder, backlog: Backlog) -> None:
        super().__init__(daemon=True)
        self._order, self._backlog = order, backlog
        self.error: str | None = None

    def run(self) -> None:
        order, started = self._order, None
        try:
            for frame in (read_live if order.is_live else read_frames)(order.source):
                if order.speed:
                    started = started or time.perf_counter()
                    time.sleep(max(0, started + frame.time / order.speed - time.perf_counter()))
                self._backlog.put(frame)
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            # Only its kind: the text of an error from FFmpeg can hold a URL's password.
            self.error = f"{redact(order.source)}: decoding failed ({type(error).__name__})"
        finally:
            self._backlog.close()


def main() -> None:
    order = take_order(CaptureOrder)
    stop, backlog = stop_signal(), Backlog(order.is_live)
    decoding = Decoding(order, backlog)
    with zmq.Context() as context, context.socket(zmq.PAIR) as socket:
        socket.linger = socket.sndtimeo = LINGER_MS
        report(Report(address=bind_loopback(socket)))
        # The source opens only once inference is ready, or its first frames would all be dropped.
        while not socket.poll(POLL_MS):
            if stop.is_set():
                return
        decoding.start()
        try:
            while not (stop.is_set() or backlog.exhausted):
                if socket.poll(POLL_MS) and (taken := backlog.take(POLL_MS / 1000)):
                    facts, frame = taken
                    socket.recv()
                    parcel = Parcel(drops=backlog.take_drops(), frame=facts).model_dump_json().encode()
                    jpeg = preview_jpeg(frame) if order.previews else b""
                    socket.send_multipart([parcel, letterbox(frame, order.picture_wh).tobytes(), jpeg])
            stopped = not backlog.exhausted
            backlog.abandon("the case was stopped")
            socket.send_string(
                Parcel(drops=backlog.take_drops(), error=decoding.error, stopped=stopped).model_dump_json()
            )
        except zmq.Again:
            return  # Inference has died, which the supervisor reports.
        # Closing with credits unread would reset the connection, and could lose the last parcels.
        stop.wait()


if __name__ == "__main__":
    main()
    # Without waiting for a decoder that is blocked in FFmpeg.
    os._exit(0)
