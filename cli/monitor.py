"""`demo`, `replay` and `live`."""

import math
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from .options import (
    BAD_INPUT,
    CASES,
    Browser,
    Cases,
    Config,
    Device,
    Json,
    Model,
    Port,
    messages,
    print_case,
    print_error,
)

DEMO_CLIP = Path(__file__).with_name("phantom.mp4")

Headless = Annotated[bool, typer.Option("--headless", help="Serve no page.")]
Speed = Annotated[str, typer.Option(metavar="X|max", help="A multiple of the video's own pace, or max.")]


def demo(
    speed: Speed = "1",
    model: Model = "demo",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Run the whole monitor on a simulated capsulorhexis."""
    replay(DEMO_CLIP, speed, model, device, config, out, headless, browser, port, as_json)


def replay(
    video: Path,
    speed: Speed = "1",
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Play a recording through the monitor."""
    _monitor(str(video), False, _pace(speed), model, device, config, out, headless, browser, port, as_json)


def live(
    source: Annotated[str, typer.Argument(help="A capture device, or an rtsp, rtmp, udp, tcp or http URL.")],
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    out: Cases = CASES,
    headless: Headless = False,
    browser: Browser = True,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Watch the microscope. Ctrl-C ends the case."""
    _monitor(source, True, None, model, device, config, out, headless, browser, port, as_json)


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


def _monitor(
    source: str,
    is_live: bool,
    speed: float | None,
    model: str,
    device: Device,
    config: str,
    out: Path,
    headless: bool,
    browser: bool,
    port: int,
    as_json: bool,
) -> None:
    stop = threading.Event()
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: stop.set())

    from ..configs import load_settings
    from ..stream.bundle import open_bundle
    from ..stream.display.screens import open_screens
    from ..stream.live.supervisor import Plan, supervise
    from ..stream.video import duration_s

    if not is_live:
        duration_s(source)  # Refuses a bad file before a browser opens.
    bundle = open_bundle(model).for_video()
    plan = Plan(source, is_live, speed, bundle, device, load_settings(config).measures, out, not headless)
    with open_screens(plan, messages(), port, browser) as screens:
        outcome = supervise(plan, stop, screens.ready, screens.show)
        screens.ended(outcome)
    if outcome.case:
        print_case(outcome.case, as_json)
    elif outcome.folder:
        print_error(f"{outcome.folder}: holds every frame so far, but no summary; rhexis.stream.open_case reads it")
    if outcome.error:
        print_error(outcome.error)
        raise typer.Exit(1 if outcome.crashed else BAD_INPUT)
