"""The inference process: runs the engine on each frame, stores the case, and publishes what to show."""

import threading
import time
from array import array
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

import cv2
import numpy as np
import zmq

from ..bundle import Networks, open_bundle
from ..case.record import Case, Latency
from ..case.run import COMPLETE, STOPPED, CaseRun
from ..engine.provisional import MEMORY_S, RunningMeasures
from ..engine.track import Track
from ..engine.windows import Window
from ..errors import InputError
from .child import report, stop_signal, take_order
from .preview import attention_inset
from .wire import CREDIT, CREDITS, POLL_MS, FrameFacts, InferenceOrder, Parcel, Report, Rolling, View, bind_loopback

REFRESH_S = 0.25
# After the order to stop, how long a silent capture process is given to send its last parcel.
LAST_PARCEL_MS = 300


class LiveCase:
    """A running case with its provisional figures."""

    def __init__(self, order: InferenceOrder, networks: Networks, views: zmq.Socket) -> None:
        self.run = CaseRun(order.out, order.case_name, order.source, networks, order.measures)
        self.dropped = 0
        self._networks, self._views = networks, views
        self._running = RunningMeasures(networks, order.measures)
        self._recent: deque[tuple[float, list[float]]] = deque()
        self._rolling = Rolling()
        self._refresh: Future[Rolling] | None = None
        self._refresh_due_s = 0.0
        self._latencies_ms = array("f")
        self._published_at: deque[float] = deque(maxlen=120)

    def analyse(self, facts: FrameFacts, pixels: bytes, jpeg: bytes) -> None:
        bundle = self._networks.bundle
        picture = np.frombuffer(pixels, np.uint8).reshape(*bundle.tracker.picture_wh[::-1], 3)
        arrival = self.run.engine.admit(facts.index, facts.time_s, facts.size_wh, lambda: picture)
        frame, window = self.run.add(arrival, self.run.engine.perceive(arrival, picture))
        if self._refresh and self._refresh.done():
            self._rolling, self._refresh = self._refresh.result(), None

        now = time.perf_counter()
        self._latencies_ms.append(1000 * (now - facts.decoded_at))
        self._published_at.append(now)
        intervals = len(self._published_at) - 1
        view = View(
            time_s=frame.time_s,
            size_wh=frame.size_wh,
            limbus=frame.limbus,
            pupil=frame.pupil,
            tips=frame.tips,
            rolling=self._rolling,
            fps=intervals / (now - self._published_at[0]) if intervals else None,
            latency_ms=self._latencies_ms[-1],
            analysed=len(self._latencies_ms),
            dropped=self.dropped,
        )
        self._views.send(view.packed(jpeg))

        self._recent.append((frame.time_s, frame.row()))
        while self._recent[0][0] < frame.time_s - MEMORY_S:
            self._recent.popleft()
        # With a skill model, wait for a sampled frame: the attention map must be this picture's own.
        if frame.time_s >= self._refresh_due_s and not self._refresh and (arrival.ticks or not bundle.manifest.skill):
            self._refresh_due_s = frame.time_s + REFRESH_S
            rows = [row for _, row in self._recent]
            self._refresh = self.run.scorer.submit(self._roll, rows, window, picture, frame.size_wh)

    def finish(self, ended: str) -> Case:
        p50, p99, worst = np.percentile(self._latencies_ms, [50, 99, 100]).astype(float).round(2).tolist()
        return self.run.finish(ended, Latency(p50=p50, p99=p99, max=worst))

    def _roll(
        self, rows: list[list[float]], window: Window | None, picture: np.ndarray, size_wh: tuple[int, int]
    ) -> Rolling:
        figures = self._running.update(Track(np.array(rows)), window)
        inset = None if figures.attention_map is None else attention_inset(figures.attention_map, picture, size_wh)
        return Rolling.model_validate(vars(figures) | {"attention": inset})


def _parcels(frames: zmq.Socket, stop: threading.Event) -> Iterator[tuple[Parcel, list[bytes]]]:
    """Up to and including the last. A credit goes back as each frame is finished with."""
    for _ in range(CREDITS):
        frames.send(CREDIT)
    while True:
        stopping = stop.is_set()
        if frames.poll(LAST_PARCEL_MS if stopping else POLL_MS):
            head, *pictures = frames.recv_multipart()
            parcel = Parcel.model_validate_json(head)
            yield parcel, pictures
            if parcel.frame is None:
                return
            frames.send(CREDIT)
        elif stopping:
            yield Parcel(drops=[], stopped=True), []
            return


def serve(order: InferenceOrder, frames: zmq.Socket, views: zmq.Socket) -> None:
    networks = Networks(open_bundle(order.model), order.device)
    report(Report(address=bind_loopback(views), provider=networks.provider))
    frames.connect(order.frames_address)
    live, drops = None, []
    for parcel, pictures in _parcels(frames, stop_signal()):
        drops += parcel.drops
        if live is None and parcel.frame:
            # Only now, so that a source that cannot be read leaves no folder behind.
            live = LiveCase(order, networks, views)
            report(Report(folder=live.run.writer.folder))
        while live and drops:
            live.run.writer.add_drop(*drops.pop(0))
            live.dropped += 1
        if live and parcel.frame:
            live.analyse(parcel.frame, *pictures)
        else:
            case = live and dict(live.finish(parcel.error or (STOPPED if parcel.stopped else COMPLETE)))
            report(Report(case=case, error=parcel.error))


def main() -> None:
    order = take_order(InferenceOrder)
    cv2.setNumThreads(1)
    with zmq.Context() as context, context.socket(zmq.PAIR) as frames, context.socket(zmq.PUB) as views:
        frames.linger = views.linger = 0
        views.conflate = 1
        try:
            serve(order, frames, views)
        except InputError as error:
            report(Report(error=str(error)))
        except OSError as error:
            report(Report(error=f"{order.out}: the case cannot be saved: {error.strerror}"))


if __name__ == "__main__":
    main()
