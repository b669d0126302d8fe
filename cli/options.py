"""The options that recur, each with its one spelling, and the terminal that commands write to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

    from ..stream.case.record import Case

BAD_INPUT = 2
CASES = Path("cases")

Model = Annotated[str, typer.Option(help="default, demo, or a bundle's folder.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="auto takes CUDA where it loads.")]
Config = Annotated[str, typer.Option(help="default, paper, or a TOML file of settings.")]
Cases = Annotated[Path, typer.Option("--out", help="The folder that gets one folder for each case.")]
Browser = Annotated[bool, typer.Option(help="Open the page in the default browser.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port on 127.0.0.1; 0 takes a free one.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]


def messages() -> "Console":
    """Standard error, for all but results."""
    from rich.console import Console

    return Console(stderr=True, highlight=False, markup=False, emoji=False)


def progress_bars() -> "Progress":
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = messages()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


def print_error(error: object) -> None:
    typer.echo(f"rhexis: {error}", err=True)


def print_json(result: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(result, allow_nan=False))


def print_case(case: "Case", as_json: bool) -> None:
    if as_json:
        print_json(case)
        return
    from rich.console import Console

    from ..stream.display.terminal import case_summary

    Console().print(case_summary(case))
