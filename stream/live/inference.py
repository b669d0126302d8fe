"""The inference process: runs one case after another on the frames that come, and publishes what to show."""

import sys
import time

import cv2
import numpy as np
import zmq

from ..bundle import Networks, open_bundle
from ..case.batch import WORKERS
from ..case.reader import is_case, read_marks
from ..case.record import COMPLETE, STOPPED, Header
from ..case.writer import CaseWriter
from ..engine.causal import Engine
from ..engine.marks import Marks
from ..errors import InputError
from ..video.real_time import real_time_s
from .link import Link
from .orders import InferenceOrder, InferenceReport
from .pipes import Tie, run_child
from .running import RunningCase
from .view import QUEUED_VIEWS, View
from .wire import Ask, Parcel, bind_loopback

FIRST_ANSWER_S = 5.0


class Inference:
    def __init__(self, tie: Tie[InferenceOrder], networks: Networks) -> None:
        self._tie, self._networks = tie, networks
        context = zmq.Context()
        self._link, self._views = Link(context, tie.order.keys), context.socket(zmq.PUB)
        self._views.sndhwm = QUEUED_VIEWS
        tie.order.view_keys.serve(self._views)
        self._address = bind_loopback(self._views)
        self._case = self._resumed()
        self._closing: list[RunningCase] = []
        self._jpeg = b""
        self._at_end = False
        self._error: str | None = None

    def serve(self) -> None:
        tie, deadline = self._tie, time.perf_counter() + FIRST_ANSWER_S
        while not tie.stop.is_set():
            if received := self._link.receive(tie.order.frames_address, self._ask):
                self._take(*received)
            elif tie.order.keys and not tie.order.waits and self._link.heard_at < 0 < time.perf_counter() - deadline:
                cause = "no answer; check the address, that `rhexis capture` runs, and that the keys are a pair"
                raise InputError(f"{tie.order.source}: {cause}")
            if tie.is_time_to_report():
                self._report()
        if self._case:
            self._case.end(STOPPED)
        self._report(waits=True)

    def _resumed(self) -> RunningCase | None:
        if not (self._tie.order.running and is_case(self._tie.order.running[1])):
            return None
        number, folder = self._tie.order.running
        case = RunningCase(number, CaseWriter.reopen(folder), self._networks, read_marks(folder))
        case.started_at = self._tie.order.started_at
        return case

    def _ask(self) -> Ask:
        order, attention, so_far = self._tie.order, self._networks.bundle.manifest.attention, {}
        if self._case and self._case.number == max(order.marks):
            folder, (frame, time_s) = self._case.writer.folder, self._case.writer.last or (-1, None)
            so_far = {"folder": folder and folder.name, "next_frame": frame + 1, "last_time_s": time_s}
            if self._case.started_at is not None:
                so_far["elapsed_s"] = real_time_s() - self._case.started_at
        return Ask(
            monitor=order.monitor,
            case=max(order.marks),
            picture=order.picture,
            picture_wh=self._networks.bundle.tracker.picture_wh,
            previews=order.previews,
            window_hz=attention and attention.rate_hz,
            **so_far,
        )

    def _take(self, parcel: Parcel, pictures: list[bytes]) -> None:
        for drop in parcel.drops:
            if case := self._case_numbered(drop.stamp.case):
                case.drop(drop)
        self._close_before(parcel.case)
        self._at_end, self._error = parcel.at_end, parcel.error
        if (facts := parcel.frame) and (case := self._case_numbered(facts.stamp.case)):
            (pixels, jpeg), decoded_at = pictures, self._link.local_time(facts.decoded_at)
            taken_at = None if facts.taken_at is None else self._link.local_time(facts.taken_at)
            if facts.is_review:
                case.review(facts)
            if facts.is_review or case.analyse(facts, pixels, decoded_at, taken_at):
                self._jpeg = jpeg
                self._publish(case.view())
                case.run.engine.catch_up()
        elif self._case and self._tie.order.file_name is not None:
            self._case.rest()
            # Again and again, since a subscriber that has only just joined has missed the last.
            self._publish(self._case.view())
        if parcel.at_end and self._case:
            self._case.end(parcel.error or COMPLETE)

    def _publish(self, view: View | None) -> None:
        if view:
            self._views.send(view.packed(self._jpeg))

    def _case_numbered(self, number: int) -> RunningCase | None:
        """It begins with its first frame, so a source that cannot be read leaves no folder behind."""
        self._close_before(number)
        order = self._tie.order
        if self._case is None and number == max(order.marks):
            header = Header.new(order.source, order.parts, self._networks, order.measures, order.picture)
            writer = CaseWriter(order.out, order.file_name or time.strftime("live-%Y%m%d-%H%M%S"), header)
            self._case = RunningCase(number, writer, self._networks, order.marks.get(number, Marks()))
            self._report()
        return self._case if self._case and self._case.number == number else None

    def _close_before(self, number: int) -> None:
        if self._case and self._case.number < number:
            self._case.run.set_marks(self._tie.order.marks.get(self._case.number, self._case.run.marks))
            self._case.end(COMPLETE)
            self._closing.append(self._case)
            self._case = None

    def _report(self, waits: bool = False) -> None:
        current, send = self._case, self._tie.reports.send
        cases = [*self._closing, *filter(None, [current])]
        finished = [(case.number, case.tend(self._tie.order.marks.get(case.number), waits)) for case in cases]
        for case in [case for case in self._closing if case.is_settled]:
            case.run.close()
            self._closing.remove(case)
        at_end = self._at_end and all(case.is_settled for case in cases)
        report = InferenceReport(address=self._address, provider=self._networks.provider, health=self._link.health)
        if current:
            writer = current.writer
            report.running = writer.folder and (current.number, writer.folder)
            report.started_at = current.started_at
            report.analysed, report.analysed_to_s = writer.analysed, writer.last and writer.last[1]
            report.is_too_slow = current.thinning.is_too_slow
            report.unsaved, report.segments = writer.fault, [dict(segment) for segment in current.segments]
        for number, case in finished:
            if case:
                send(report.model_copy(update={"finished": (number, dict(case))}), keep=True)
        report.at_end, report.error = at_end, self._error if at_end else None
        send(report)


def _warm_networks(order: InferenceOrder) -> Networks:
    """A GPU's first run takes seconds, which would pass for a hang."""
    bundle = open_bundle(order.model)
    if bundle.fingerprint != order.fingerprint:
        raise InputError(f"{order.model}: the bundle has changed since the monitor started")
    networks = Networks(bundle, order.device, WORKERS)
    width, height = bundle.tracker.picture_wh
    engine, picture = Engine(networks), np.zeros((height, width, 3), np.uint8)
    engine.perceive(engine.admit(0, 0, (width, height), lambda: picture), picture)
    if side := bundle.tracker.eye_crop:
        networks.track(np.zeros((side, side, 3), np.uint8))
    return networks


def main(tie: Tie[InferenceOrder]) -> None:
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.0005)  # The scorer must hand the interpreter back to a frame at once.
    try:
        networks = _warm_networks(tie.order)
        tie.listen()
        Inference(tie, networks).serve()
    except InputError as error:
        tie.reports.send(InferenceReport(error=str(error)))


if __name__ == "__main__":
    run_child(InferenceOrder, main)
