"""Starts the capture and inference processes, keeps them running, feeds the displays, and ends them all in order."""

import logging
import secrets
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, cast

import zmq

from ..case.record import Case
from .child import Child
from .controls import Controls
from .keys import new_keys
from .orders import CaptureOrder, CaptureReport, InferenceOrder, InferenceReport
from .pipes import BEAT_S
from .plan import Plan, RemoteSource
from .view import QUEUED_VIEWS
from .wire import SILENT_S, Health

log = logging.getLogger(__name__)

# Leaves time to exit within 2 s of Ctrl-C. A case that is not summarised by then is still readable.
STOP_DEADLINE_S = 1.3
# A file that kills a process this often at one place always will.
FILE_ATTEMPTS = 3
TICK_MS = 20


@dataclass
class Outcome:
    """A source that fails midway gives both a case and an error."""

    case: Case | None = None
    unsummarised: dict[int, Path] = field(default_factory=dict)
    error: str | None = None
    crashed: bool = False  # the error is the machine's or Rhexis's own, and not the input's


class Displays(Protocol):
    def show(self, packed_view: bytes) -> None: ...

    def tell(self, report: InferenceReport) -> None:
        """Ten times a second, whether or not inference lives."""

    def announce(self, news: str) -> None: ...

    def case_ended(self, case: Case) -> None:
        """Each but the last."""

    def is_watched(self) -> bool:
        """Whether a replay should stay open at its end."""
        ...


class Supervisor:
    def __init__(self, plan: Plan, controls: Controls, displays: Displays) -> None:
        self._plan, self._controls, self._displays = plan, controls, displays
        self._monitor, self._model = secrets.token_hex(8), str(plan.bundle.folder.resolve())
        self._publishing_keys, self._subscribing_keys = new_keys()
        self._outcome, self._latest = Outcome(), InferenceReport()
        self._failures_at: list[int] = []
        self._told_at = 0.0
        self._has_had_picture = False

    def run(self, stop: threading.Event) -> Outcome:
        """Until the source ends or `stop` is set."""
        with ExitStack() as stack:
            capture = None if isinstance(self._plan.source, RemoteSource) else Child("capture", CaptureReport)
            inference = Child("inference", InferenceReport)
            children: list[Child[Any]] = [inference, *filter(None, [capture])]
            for child in children:
                stack.callback(child.kill)
            views = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
            views.linger, views.rcvhwm = 0, QUEUED_VIEWS
            self._subscribing_keys.join(views)
            views.subscribe(b"")

            while not (stop.is_set() or self._is_over()):
                self._give_orders(capture, inference)
                self._listen(views, capture, inference)
                self._mend(children)
            self._give_orders(capture, inference)
            deadline = time.monotonic() + STOP_DEADLINE_S
            for child in children:
                child.stop()
            while time.monotonic() < deadline and not all(child.has_ended for child in children):
                self._listen(views, capture, inference)
        return self._outcome

    def _is_over(self) -> bool:
        return bool(self._outcome.error) or (self._latest.at_end and not self._displays.is_watched())

    def _give_orders(self, capture: Child[CaptureReport] | None, inference: Child[InferenceReport]) -> None:
        plan, source = self._plan, self._plan.source
        if isinstance(source, RemoteSource):
            address, keys, waits = source.address, source.keys, source.waits or self._has_had_picture
        else:
            assert capture
            capture.order(CaptureOrder(source=source, playback=self._controls.playback, monitor=self._monitor))
            address, keys, waits = capture.report and capture.report.address, None, True
        order = InferenceOrder(
            monitor=self._monitor,
            frames_address=address,
            keys=keys,
            view_keys=self._publishing_keys,
            waits=waits,
            model=self._model,
            fingerprint=plan.bundle.fingerprint,
            device=plan.device,
            measures=plan.settings.measures,
            picture=plan.settings.picture,
            previews=plan.previews,
            out=plan.out,
            source=plan.shown_source,
            file_name=plan.file and Path(plan.name).stem,
            parts=plan.file.parts if plan.file else (),
            marks=self._controls.marks,
            running=self._latest.running,
            started_at=self._latest.started_at,
        )
        inference.order(order)

    def _listen(self, views: zmq.Socket, capture: Child[Any] | None, inference: Child[InferenceReport]) -> None:
        packed = None
        while views.poll(0 if packed else TICK_MS):
            packed = views.recv()
        if packed:
            self._controls.note_view(packed)
            self._displays.show(packed)
        if capture:
            capture.news()
        for report in inference.news():
            if report.address and report.address != self._latest.address:
                if self._latest.address:
                    views.disconnect(self._latest.address)
                views.connect(report.address)
            self._note(report)
        if time.monotonic() - self._told_at >= BEAT_S:
            self._told_at, report = time.monotonic(), self._latest
            if report.address and (inference.report is None or inference.silent_s > SILENT_S):
                report = report.model_copy(update={"health": Health(trouble="the analysis is being restarted")})
            self._displays.tell(report)

    def _note(self, report: InferenceReport) -> None:
        outcome = self._outcome
        if report.address is None and self._has_had_picture and not self._plan.file:
            self._displays.announce(report.error or "")  # The day goes on, and the next process may do better.
            return
        outcome.error = outcome.error or report.error
        if report.address is None:
            return
        if report.running and report.running != self._latest.running:
            outcome.unsummarised.update([report.running])
        self._latest, self._controls.source_fps = report, report.health.source_fps or self._controls.source_fps
        self._has_had_picture |= report.analysed_to_s is not None
        if report.finished:
            number, case = report.finished[0], cast(Case, report.finished[1])
            outcome.unsummarised.pop(number, None)
            if report.unsaved and number == self._controls.case:
                outcome.error = f"{self._plan.out}: the case cannot be saved: {report.unsaved}"
                outcome.crashed = True
            if number < self._controls.case:
                self._displays.case_ended(case)
            else:
                outcome.case = case

    def _mend(self, children: list[Child[Any]]) -> None:
        broken = next((child for child in children if child.fault), None)
        if broken is None or self._outcome.error:
            return
        log.warning("After %d frames, %s.", self._latest.analysed, broken.fault)
        self._failures_at = [*self._failures_at[1 - FILE_ATTEMPTS :], self._latest.analysed]
        is_hopeless = self._failures_at == [self._latest.analysed] * FILE_ATTEMPTS
        if is_hopeless and (self._plan.file or not self._latest.address):
            self._outcome.error, self._outcome.crashed = broken.fault, True
            return
        self._displays.announce(f"{broken.fault}; starting it again")
        # A file's frames that were on their way to inference must be read again.
        for child in children if self._plan.file and broken.name == "inference" else [broken]:
            child.restart()
