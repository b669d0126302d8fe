"""Starts the capture and inference processes, feeds the displays, and ends them all in order."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import zmq

from ...configs import MeasureSettings
from ..bundle import Bundle, Device
from ..case.reader import open_case
from ..case.record import Case
from ..video import redact
from .child import Child
from .wire import POLL_MS, CaptureOrder, InferenceOrder, Report

# Leaves time to exit within 2 s of Ctrl-C. A case that is not summarised by then is still readable.
STOP_DEADLINE_S = 1.3


@dataclass(frozen=True)
class Plan:
    source: str
    is_live: bool
    speed: float | None
    bundle: Bundle
    device: Device
    measures: MeasureSettings
    out: Path
    previews: bool

    @property
    def shown_source(self) -> str:
        return redact(self.source) if self.is_live else self.source


@dataclass
class Outcome:
    """A source that fails midway gives both a case and an error."""

    folder: Path | None = None
    case: Case | None = None
    error: str | None = None
    crashed: bool = False

    def note_crash(self, child: Child) -> None:
        self.error, self.crashed = f"the {child.name} process ended unexpectedly", True


def supervise(
    plan: Plan, stop: threading.Event, on_ready: Callable[[str], None], on_view: Callable[[bytes], None]
) -> Outcome:
    """Run until the source ends or `stop` is set. `on_ready` hears the provider; `on_view`, the newest packed View."""
    with ExitStack() as stack:
        capture, inference = Child("capture"), Child("inference")
        stack.callback(capture.kill)
        stack.callback(inference.kill)
        views = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
        views.linger, views.conflate = 0, 1
        views.subscribe(b"")
        capture.order(_capture_order(plan))

        outcome, deadline, finished = Outcome(), None, False
        while not finished and not (deadline and time.monotonic() > deadline):
            if views.poll(POLL_MS // 2):
                on_view(views.recv())
            if stop.is_set() and deadline is None:
                deadline = time.monotonic() + STOP_DEADLINE_S
                capture.stop()
                inference.stop()
            for news in _news(capture):
                if news and news.address:
                    inference.order(_inference_order(plan, news.address))
                elif not stop.is_set():
                    outcome.note_crash(capture)
                    stop.set()
            for news in _news(inference):
                if news and news.address and news.provider:
                    views.connect(news.address)
                    on_ready(news.provider)
                elif news and news.folder:
                    outcome.folder = news.folder
                else:
                    if news:
                        outcome.case, outcome.error = cast(Case | None, news.case), outcome.error or news.error
                    elif not stop.is_set():
                        outcome.note_crash(inference)
                    finished = True
                    break
    if outcome.folder and not outcome.case and not stop.is_set():
        outcome.case = open_case(outcome.folder)
    return outcome


def _news(child: Child) -> list[Report | None]:
    return [child.reports.get() for _ in range(child.reports.qsize())]


def _capture_order(plan: Plan) -> CaptureOrder:
    return CaptureOrder(
        source=plan.source,
        is_live=plan.is_live,
        speed=plan.speed,
        picture_wh=plan.bundle.tracker.picture_wh,
        previews=plan.previews,
    )


def _inference_order(plan: Plan, frames_address: str) -> InferenceOrder:
    return InferenceOrder(
        frames_address=frames_address,
        model=str(plan.bundle.folder.resolve()),
        device=plan.device,
        measures=plan.measures,
        out=plan.out,
        case_name=time.strftime("live-%Y%m%d-%H%M%S") if plan.is_live else Path(plan.source).stem,
        source=plan.shown_source,
    )
