"""`report` and `trend`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import (
    BAD_INPUT,
    Config,
    Json,
    OwnModel,
    print_error,
    print_json,
    progress_bars,
)

if TYPE_CHECKING:
    from ..eval.debrief.attempts import Attempt, Gathered

REPORTS = Path("reports")

StoredCases = Annotated[list[Path], typer.Argument(metavar="CASE...", help="Case folders, or folders of them.")]
Out = Annotated[Path, typer.Option(help="A folder, or the .html file itself.")]
Reference = Annotated[list[Path] | None, typer.Option(help="A folder of cases to compare with; may be repeated.")]


def report(
    cases: StoredCases,
    out: Out = REPORTS,
    reference: Reference = None,
    history: Annotated[Path | None, typer.Option(help="Where the earlier cases are. [default: beside each]")] = None,
    video: Annotated[list[Path] | None, typer.Option(help="The source, if it has moved; once for each part.")] = None,
    pictures: Annotated[bool, typer.Option(help="Show the eye, from the source or a recording.")] = True,
    overlay: Annotated[bool, typer.Option(help="Also write the overlay video.")] = True,
    model: OwnModel = None,
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """Write each case's debrief: a page to print, an overlay video, and CSV."""
    from ..configs import load_site_settings
    from ..eval.debrief.attempts import gather
    from ..eval.debrief.report import Debrief
    from ..stream import InputError
    from ..stream.case.reader import find_cases, is_case
    from ..stream.errors import is_bad_input

    folders, refused = find_cases(cases), False
    if len(folders) > 1 and (video or out.suffix.lower() in (".html", ".htm")):
        raise InputError(f"--video, and an --out that is a page, are for one case; these are {len(folders)}")
    site = load_site_settings(config).picture
    read = _reading_once()
    references = _gathered(reference, read, "--reference").attempts
    debrief = Debrief(out, references, video or [], site, model, pictures, overlay)
    named_history = history and _gathered([history], read)
    beside = cache(lambda parent: gather(filter(is_case, sorted(parent.iterdir())), read))
    for folder in folders:
        try:
            with progress_bars() as progress:
                written = debrief.write(folder, (named_history or beside(folder.resolve().parent)).attempts, progress)
        except InputError as error:
            if not is_bad_input(error):
                raise
            print_error(error)
            refused = True
            continue
        if as_json:
            print_json(written)
        else:
            typer.echo(
                "\n".join(filter(None, [written["report"], written["overlay"], written["measures"], written["track"]]))
            )
        if pictures and not written["pictures"]:
            typer.echo(
                f"{folder}: no pictures, as it has no recording and its source is not at hand; see --video", err=True
            )
    raise typer.Exit(BAD_INPUT if refused else 0)


def trend(
    cases: StoredCases,
    surgeon: Annotated[str | None, typer.Option(help="Only this surgeon; otherwise a section for each.")] = None,
    reference: Reference = None,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Draw a surgeon's learning curve over stored cases."""
    from ..eval.debrief.trend import write_trend

    read = _reading_once()
    gathered = _gathered(cases, read)
    written = write_trend(gathered, surgeon, _gathered(reference, read, "--reference").attempts, out)
    if as_json:
        print_json(written)
    else:
        typer.echo(f"{written['report']}\n{written['csv']}")
        for reason, count in written["left_out"].items():
            typer.echo(f"Left out ({count}): {reason}", err=True)
    raise typer.Exit(BAD_INPUT if gathered.errors else 0)


def _reading_once() -> Callable[[Path], list[Attempt]]:
    """The reference group is often among the very cases that it is compared with."""
    from ..eval.debrief.attempts import read_attempts

    known: dict[Path, list[Attempt]] = {}

    def read(folder: Path) -> list[Attempt]:
        if (path := folder.absolute()) not in known:
            known[path] = read_attempts(folder)
        return known[path]

    return read


def _gathered(
    paths: list[Path] | None, read: Callable[[Path], list[Attempt]], needed_for: str | None = None
) -> Gathered:
    from ..eval.debrief.attempts import gather
    from ..stream import InputError
    from ..stream.case.reader import find_cases

    with progress_bars() as progress:
        gathered = gather(progress.track(find_cases(paths or []), description="cases"), read)
    if gathered.errors and not gathered.attempts:
        raise gathered.errors[0]
    if paths and needed_for and not gathered.attempts:
        raise InputError(f"{needed_for}: no case there holds a capsulorhexis; `rhexis mark` marks stored cases")
    for error in gathered.errors:
        print_error(error)
    return gathered
