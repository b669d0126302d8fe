"""The options that recur, each with its one spelling, and the terminal that commands write to."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    import threading

    from rich.console import Console
    from rich.progress import Progress

    from ..configs import CaptureSettings, Settings
    from ..stream.case.record import Case

FAULT, BAD_INPUT = 1, 2
CASES = Path("cases")

Model = Annotated[str, typer.Option(help="default, demo, or a bundle's folder.")]
OwnModel = Annotated[str | None, typer.Option(help="The bundle that analysed the case, if it has moved.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="auto takes CUDA where it loads.")]
Config = Annotated[str, typer.Option(help="default, paper, or a TOML file of settings.")]
Cases = Annotated[Path, typer.Option("--out", help="The folder that gets one folder for each case.")]
Browser = Annotated[bool, typer.Option(help="Open the page in the default browser.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 takes a free one.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=HEADING", help="Your manifest's heading for a column, or ignore=HEADING; repeatable."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, whose workers see the same files.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]


def _seconds(text: str) -> float:
    from ..stream.engine.marks import seconds

    try:
        return seconds(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _encoding(name: str) -> str:
    try:
        "text".encode(name)
    except LookupError, ValueError:
        raise typer.BadParameter(f"expected a name such as cp1250, cp1251 or shift_jis, got {name!r}") from None
    return name


Encoding = Annotated[
    str | None,
    typer.Option(parser=_encoding, metavar="NAME", help="Of a CSV manifest that is not UTF-8, such as cp1251."),
]
Start = Annotated[float | None, typer.Option(parser=_seconds, metavar="TIME", help="Of the capsulorhexis: 95 or 1:35.")]
End = Annotated[float | None, typer.Option(parser=_seconds, metavar="TIME", help="Of the capsulorhexis.")]
Surgeon = Annotated[str | None, typer.Option(help="Whose capsulorhexis it is.")]
Date = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Of the operation.")]
LiveSource = Annotated[
    str | None,
    typer.Argument(help="A device's name or number, or a URL. Without: the site file's, or the only device."),
]
Size = Annotated[str | None, typer.Option(metavar="WxH", help="Ask a device for this size, such as 1280x720.")]
Rate = Annotated[float | None, typer.Option(min=1, max=500, help="Ask a device for this many frames a second.")]
Codec = Annotated[str | None, typer.Option(help="Ask a device for this codec or pixel format, such as mjpeg.")]


def capture_settings(
    settings: Settings,
    source: str | None,
    size: str | None,
    rate: float | None,
    codec: str | None,
    wait_until: threading.Event | None = None,
) -> tuple[str, CaptureSettings]:
    """The source, and the site's mode for it as the options change it.

    Where no source is named, it is the only capture device. With `wait_until`, this waits for a device to be plugged
    in, and ends the command if that event is set first.
    """
    from ..stream.video.devices import list_devices, only_device, wait_for_device

    if size and not re.fullmatch(r"[1-9]\d{1,3}x[1-9]\d{1,3}", size):
        raise typer.BadParameter(f"expected a width and height such as 1280x720, got {size!r}", param_hint="--size")
    if codec and not re.fullmatch(r"\w+", codec):
        raise typer.BadParameter(f"expected a name such as mjpeg or yuyv422, got {codec!r}", param_hint="--codec")
    given = {"size_wh": size and tuple(map(int, size.split("x"))), "rate_hz": rate, "codec": codec}
    mode = settings.capture.model_copy(update={name: value for name, value in given.items() if value})
    if named := source or mode.source:
        return named, mode
    if wait_until and not list_devices():
        typer.echo("Waiting for a capture device. Plug it in, or press Ctrl-C to stop.", err=True)
        if not wait_for_device(wait_until):
            raise typer.Exit
    return only_device(), mode


def split_commas(values: list[str] | None) -> list[str]:
    return [name.strip().casefold() for value in values or () for name in value.split(",")]


def messages() -> Console:
    """Standard error, for all but results."""
    from rich.console import Console

    return Console(stderr=True, highlight=False, markup=False, emoji=False)


def progress_bars() -> Progress:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = messages()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


@contextmanager
def paused(progress: Progress) -> Iterator[None]:
    """To print results, which would otherwise run into the bars."""
    progress.stop()
    yield
    progress.start()


def print_error(error: object) -> None:
    typer.echo(f"rhexis: {error}", err=True)


def print_where_to_look() -> None:
    """After a fault that is not the input's."""
    from ..stream.log import log_file

    print_error(f"The details are in {log_file()}. `rhexis doctor --report FILE` writes what a bug report needs.")


def print_json(result: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(result, allow_nan=False))


def print_case(case: Case, as_json: bool) -> None:
    if as_json:
        print_json(case)
        return
    from rich.console import Console

    from ..stream.display.terminal import case_summary

    Console().print(case_summary(case))
