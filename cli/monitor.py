"""`demo`, `replay`, `live`, and `capture` with its `keys`."""

import math
import signal
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import (
    BAD_INPUT,
    CASES,
    FAULT,
    Browser,
    Cases,
    Codec,
    Config,
    Date,
    Device,
    End,
    Json,
    LiveSource,
    Model,
    Port,
    Rate,
    Size,
    Start,
    Surgeon,
    capture_settings,
    messages,
    print_case,
    print_error,
    print_where_to_look,
)

if TYPE_CHECKING:
    from ..configs import Settings
    from ..stream.engine.marks import Marks
    from ..stream.live import orders, plan

DEMO_CLIP = Path(__file__).with_name("phantom.mp4")
LOOPBACK = "127.0.0.1"

Headless = Annotated[bool, typer.Option("--headless", help="Serve no page.")]
Host = Annotated[str, typer.Option(help="The page's address; with 0.0.0.0, other machines can open it too.")]
Speed = Annotated[str, typer.Option(metavar="X|max", help="A multiple of the video's own pace, or max.")]
Record = Annotated[bool, typer.Option("--record", help="Keep the video with each case. It is patient data.")]


def demo(
    speed: Speed = "1",
    model: Model = "demo",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    host: Host = LOOPBACK,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Run the whole monitor on a simulated capsulorhexis."""
    monitor = _Monitor(_stop_signal(), model, device, out, headless, browser, host, port, as_json)
    from ..configs import load_settings

    monitor.replay(DEMO_CLIP, _pace(speed), load_settings(config))


def replay(
    video: Path,
    speed: Speed = "1",
    start: Start = None,
    end: End = None,
    surgeon: Surgeon = None,
    date: Date = None,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    host: Host = LOOPBACK,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Play a recording through the monitor."""
    monitor = _Monitor(_stop_signal(), model, device, out, headless, browser, host, port, as_json)
    from ..configs import load_site_settings

    monitor.replay(video, _pace(speed), load_site_settings(config), start, end, surgeon, date)


def live(
    source: LiveSource = None,
    size: Size = None,
    rate: Rate = None,
    codec: Codec = None,
    record: Record = False,
    surgeon: Surgeon = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for a source that is not there yet.")] = False,
    reconnect: Annotated[bool, typer.Option(help="Connect again to a source that ends or fails.")] = True,
    keys: Annotated[Path | None, typer.Option(help="monitor.key, for a SOURCE of rhexis://HOST:PORT.")] = None,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    host: Host = LOOPBACK,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Watch the microscope, case after case, until Ctrl-C."""
    monitor = _Monitor(_stop_signal(), model, device, out, headless, browser, host, port, as_json)
    from ..configs import load_site_settings
    from ..stream import InputError
    from ..stream.case.job import checked_marks
    from ..stream.live import orders, plan
    from ..stream.live.keys import read_keys
    from ..stream.video import check_live_source, redact

    settings = load_site_settings(config)
    address, mode = capture_settings(settings, source, size, rate, codec, monitor.stop if wait and not keys else None)
    if address.startswith(plan.REMOTE_SCHEME) != (keys is not None):
        raise InputError(f"{redact(address)}: --keys monitor.key and a SOURCE of rhexis://HOST:PORT go together")
    if keys and (record or size or rate or codec):
        raise InputError("give --record, --size, --rate and --codec to `rhexis capture`, which has the source")
    if keys:
        remote = redact(address).replace(plan.REMOTE_SCHEME, "tcp://").rstrip("/")
        found = plan.RemoteSource(remote, read_keys(keys, "monitor"), wait)
    else:
        check_live_source(address)
        found = orders.LiveSource(
            address=address, mode=mode, reconnects=reconnect, waits=wait, record_in=out if record else None
        )
    monitor.run(address, found, checked_marks("--surgeon", [], 0, surgeon=surgeon), None, settings)


def capture(
    keys: Annotated[Path, typer.Option(help="capture.key, from `rhexis keys`.")],
    listen: Annotated[str, typer.Option(metavar="ADDRESS:PORT", help="Such as 0.0.0.0:7700.")],
    source: LiveSource = None,
    size: Size = None,
    rate: Rate = None,
    codec: Codec = None,
    record: Record = False,
    config: Config = "default",
    out: Cases = CASES,
) -> None:
    """Send the microscope's picture, encrypted, to `rhexis live` on another machine."""
    stop = _stop_signal()
    from ..configs import load_site_settings
    from ..stream.live import orders
    from ..stream.live.keys import read_keys
    from ..stream.live.station import run_station
    from ..stream.video import check_live_source

    settings = load_site_settings(config)
    own_keys = read_keys(keys, "capture")
    address, mode = capture_settings(settings, source, size, rate, codec, wait_until=stop)
    check_live_source(address)
    order = orders.CaptureOrder(
        source=orders.LiveSource(address=address, mode=mode, waits=True, record_in=out if record else None),
        listening=orders.Listening(address=listen, keys=own_keys, picture=settings.picture),
    )
    run_station(order, stop, lambda news: typer.echo(news, err=True))


def keys(folder: Annotated[Path, typer.Argument(help="Gets capture.key and monitor.key.")] = Path("keys")) -> None:
    """Make the pair of keys for capture on one machine and the monitor on another."""
    from ..stream.live.keys import write_keys

    typer.echo("Give {} to `rhexis capture`, and {} to `rhexis live`. Keep both secret.".format(*write_keys(folder)))


def _stop_signal() -> threading.Event:
    stop = threading.Event()
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: stop.set())
    return stop


def _pace(speed: str) -> float | None:
    if speed == "max":
        return None
    try:
        pace = float(speed)
    except ValueError:
        pace = math.nan
    if not 0.01 <= pace < math.inf:
        raise typer.BadParameter(f"expected max or a number from 0.01 up, got {speed!r}", param_hint="--speed")
    return pace


@dataclass(frozen=True)
class _Monitor:
    stop: threading.Event
    model: str
    device: Device
    out: Path
    headless: bool
    browser: bool
    host: str
    port: int
    as_json: bool

    def replay(
        self,
        video: Path,
        speed: float | None,
        settings: Settings,
        start_s: float | None = None,
        end_s: float | None = None,
        surgeon: str | None = None,
        date: str | None = None,
    ) -> None:
        from ..stream.case.job import Job
        from ..stream.live.orders import FileSource
        from ..stream.video import duration_s

        job = Job.of(video, settings.picture, start_s, end_s, surgeon, date)
        ((start_s, end_s),) = job.spans_s
        stated_end_s = end_s if job.marks.segments else duration_s(video)
        file = FileSource(parts=job.footage.parts, start_s=start_s, end_s=end_s, stated_end_s=stated_end_s)
        self.run(str(video), file, job.marks, speed, settings)

    def run(
        self,
        name: str,
        source: orders.FileSource | orders.LiveSource | plan.RemoteSource,
        marks: Marks,
        speed: float | None,
        settings: Settings,
    ) -> None:
        from ..stream.bundle import open_bundle
        from ..stream.case.writer import check_holds_cases
        from ..stream.display.screens import open_screens
        from ..stream.display.site import Site
        from ..stream.live.controls import Controls
        from ..stream.live.plan import Plan
        from ..stream.live.supervisor import Supervisor

        check_holds_cases(self.out)
        bundle = open_bundle(self.model).for_video()
        plan = Plan(name, source, marks, speed, bundle, self.device, settings, self.out, previews=not self.headless)
        controls, site = Controls(plan), None if self.headless else Site(self.port, self.host)
        with open_screens(plan, controls, site, messages(), lambda case: print_case(case, self.as_json)) as screens:
            screens.opens_browser, screens.is_attended = self.browser, sys.stdout.isatty() and not self.as_json
            outcome = Supervisor(plan, controls, screens).run(self.stop)
            screens.ended(outcome)
        if outcome.case:
            print_case(outcome.case, self.as_json)
        for folder in outcome.unsummarised.values():
            print_error(f"{folder}: holds every frame so far, but no summary; `rhexis report` works it out")
        if outcome.error:
            print_error(outcome.error)
            if outcome.crashed:
                print_where_to_look()
            raise typer.Exit(FAULT if outcome.crashed else BAD_INPUT)
