"""The page and the dashboard together, as the monitor shows them."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.live import Live

from ..case.record import ModelRecord
from ..live.supervisor import Outcome, Plan
from .loopback import open_in_browser
from .server import PageServer
from .terminal import Dashboard, device_name, validation_note


class Screens:
    def __init__(self, plan: Plan, page: PageServer | None, opens_browser: bool) -> None:
        model = ModelRecord.of(plan.bundle)
        self.dashboard = Dashboard(plan.shown_source, model, page and page.url)
        self._page, self._opens_browser = page, opens_browser
        self._tell(
            source=plan.shown_source if plan.is_live else Path(plan.source).name,
            mode="Live" if plan.is_live else "Replay",
            model=model.name,
            notice=model.notice,
            validation=validation_note(model),
        )

    def ready(self, provider: str) -> None:
        self.dashboard.device = device_name(provider)
        self._tell(device=device_name(provider))
        if self._page and self._opens_browser:
            open_in_browser(self._page.url)

    def show(self, packed_view: bytes) -> None:
        self.dashboard.show(packed_view)
        if self._page:
            self._page.show(packed_view)

    def ended(self, outcome: Outcome) -> None:
        self._tell(ended=outcome.error or "Ended", failed=bool(outcome.error), case=outcome.case)

    def _tell(self, **facts: object) -> None:
        if self._page:
            self._page.tell(facts)


@contextmanager
def open_screens(plan: Plan, console: Console, port: int, opens_browser: bool) -> Iterator[Screens]:
    with PageServer(port) if plan.previews else nullcontext() as page:
        screens = Screens(plan, page, opens_browser)
        if console.is_terminal:
            with Live(screens.dashboard, console=console, refresh_per_second=4, transient=True, redirect_stdout=False):
                yield screens
        else:
            if page:
                console.print(f"The page is at {page.url}", soft_wrap=True)
            yield screens
