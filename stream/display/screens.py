"""The page and the dashboard together, as the monitor shows them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from rich.console import Console
from rich.live import Live

from ..case.record import Case, ModelRecord
from ..engine.scoring import MODEL_NAMES
from ..live.controls import Controls
from ..live.orders import FileSource, InferenceReport
from ..live.plan import Plan
from ..live.supervisor import Outcome
from .score_labels import ROLLING_NOTE, ROLLING_TITLE, score_title, validation_note
from .server import PageServer
from .site import Site, open_in_browser
from .terminal import Dashboard, alarms, device_name

RELOAD_S = 1.5


class Screens:
    """`is_attended` says that a person started it, who may want to seek in a replay that has ended."""

    def __init__(
        self, plan: Plan, controls: Controls, page: PageServer | None, console: Console, on_case: Callable[[Case], None]
    ) -> None:
        model = ModelRecord.of(plan.bundle)
        self.dashboard = Dashboard(plan.shown_source, model, page and page.site.url)
        self.opens_browser = self.is_attended = False
        self._plan, self._controls, self._page, self._console, self._on_case = plan, controls, page, console, on_case
        self._watched_at = -math.inf
        self._alarms: list[str] = []
        self._has_had_picture = False
        self._tell(
            source=Path(plan.name).name if plan.file else plan.shown_source,
            mode="Replay" if plan.file else "Live",
            span_s=plan.file and (plan.file.start_s, plan.file.stated_end_s),
            keys=plan.settings.keys.model_dump(),
            model=model.name,
            notice=model.notice,
            score_names=MODEL_NAMES,
            stored_score={"title": score_title(model), "note": validation_note(model)},
            rolling_score={"title": ROLLING_TITLE, "note": ROLLING_NOTE},
        )

    def show(self, packed_view: bytes) -> None:
        self._has_had_picture = True
        self.dashboard.show(packed_view)
        if self._page:
            self._page.show(packed_view)

    def tell(self, report: InferenceReport) -> None:
        controls, raised = self._controls, alarms(report)
        self.dashboard.report = report
        if self._page and self.opens_browser and report.provider:
            self.opens_browser = False
            open_in_browser(self._page.site.local_url)
        self._tell(
            **report.health.model_dump(),
            **report.model_dump(include={"segments", "analysed_to_s", "at_end"}),
            alarms=raised,
            device=report.provider and device_name(report.provider),
            case=controls.case,
            marks=controls.marks[controls.case].model_dump(mode="json"),
            playback=controls.playback.model_dump(),
        )
        source = self._plan.source
        # A first failure that ends the monitor is told once, as its error.
        if report.health.trouble and not isinstance(source, FileSource) and (self._has_had_picture or source.waits):
            raised = [*raised, report.health.trouble]
        for alarm in raised:
            if alarm not in self._alarms:
                self.announce(alarm)
        if self._alarms and not raised:
            self.announce("all is well again")
        self._alarms = raised

    def announce(self, news: str) -> None:
        with suppress(OSError):  # The log may lie on the disk that is full.
            self._console.print(f"{time.strftime('%H:%M:%S')} {news}", soft_wrap=True)

    def case_ended(self, case: Case) -> None:
        with suppress(OSError):
            self._on_case(case)

    def is_watched(self) -> bool:
        if self._plan.file and self._page and self._page.has_viewers and (self.is_attended or self._controls.were_used):
            self._watched_at = time.monotonic()
        return time.monotonic() - self._watched_at < RELOAD_S

    def ended(self, outcome: Outcome) -> None:
        segments = outcome.case["segments"] if outcome.case else []
        self._tell(ended=outcome.error or "Ended", failed=bool(outcome.error), segments=segments)

    def _tell(self, **facts: object) -> None:
        if self._page:
            self._page.tell(facts)


@contextmanager
def open_screens(
    plan: Plan, controls: Controls, site: Site | None, console: Console, on_case: Callable[[Case], None]
) -> Iterator[Screens]:
    with PageServer(site, controls.obey) if site else nullcontext() as page:
        if not console.is_terminal:
            if site:
                console.print(f"The page is at {site.url}", soft_wrap=True)
            yield Screens(plan, controls, page, console, on_case)
            return

        def print_above(case: Case) -> None:
            terminal.stop()
            on_case(case)
            terminal.start()

        screens = Screens(plan, controls, page, console, print_above)
        with Live(
            screens.dashboard, console=console, refresh_per_second=5, transient=True, redirect_stdout=False
        ) as terminal:
            yield screens
