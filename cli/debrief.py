"""`mark`, `report` and `trend`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import (
    BAD_INPUT,
    Browser,
    Config,
    Date,
    End,
    Json,
    Port,
    Start,
    Surgeon,
    messages,
    print_case,
    print_error,
    print_json,
    progress_bars,
)

if TYPE_CHECKING:
    from ..eval.debrief.attempts import Gathered

REPORTS = Path("reports")

StoredCases = Annotated[list[Path], typer.Argument(metavar="CASE...", help="Case folders, or folders of them.")]
Out = Annotated[Path, typer.Option(help="A folder, or the .html file itself.")]
Reference = Annotated[list[Path] | None, typer.Option(help="A folder of cases to compare with; may be repeated.")]
OwnModel = Annotated[str | None, typer.Option(help="The bundle that analysed the case, if it has moved.")]


def mark(
    folder: Annotated[Path, typer.Argument(help="Recordings, a manifest of them, or stored cases.")],
    out: Annotated[Path | None, typer.Option(help="The manifest. [default: FOLDER/manifest.csv]")] = None,
    rater: Annotated[str, typer.Option(help="Whose ratings these are.")] = "",
    start: Start = None,
    end: End = None,
    surgeon: Surgeon = None,
    date: Date = None,
    segment: Annotated[int | None, typer.Option(min=1, help="Which of a case's segments those four change.")] = None,
    model: OwnModel = None,
    config: Config = "default",
    browser: Browser = True,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Mark and rate the capsulorhexis in recordings, into a manifest; or move the marks of stored cases."""
    from ..configs import load_site_settings
    from ..eval.archive.recordings import RecordingShelf
    from ..eval.archive.server import serve_marking
    from ..eval.archive.sheet import SHEET_SUFFIXES
    from ..eval.archive.shelf import CaseShelf
    from ..stream import InputError
    from ..stream.case.batch import find_videos
    from ..stream.case.reader import find_cases, is_case
    from ..stream.case.record import HEADER
    from ..stream.case.remarking import change_marks
    from ..stream.display.site import Site, open_in_browser
    from ..stream.video import duration_s

    given = {"start_s": start, "end_s": end, "surgeon": surgeon, "date": date}
    if changes := {name: value for name, value in given.items() if value is not None}:
        if not is_case(folder):
            raise InputError(f"{folder}: --start, --end, --surgeon and --date change one stored case, and this is none")
        print_case(change_marks(folder, changes, segment, model), as_json)
        return
    if not folder.exists():
        raise InputError(f"{folder}: there is no such folder")
    picture = load_site_settings(config).picture
    if folder.suffix.lower() in SHEET_SUFFIXES and folder.is_file():
        shelf, after = RecordingShelf([], folder, picture, rater), f" Next: rhexis analyze {folder}"
    elif videos := find_videos([folder], may_be_none=any(folder.rglob(HEADER))):
        if folder.is_file():
            duration_s(folder)  # Refuses what is no video.
        manifest = out or (folder if folder.is_dir() else folder.parent) / "manifest.csv"
        shelf, after = RecordingShelf(videos, manifest, picture, rater), f" Next: rhexis analyze {manifest}"
    else:
        shelf, after = CaseShelf(find_cases([folder]), picture, model), ""
    site, console = Site(port), messages()

    def progress_so_far() -> str:
        if not (done := list(shelf.listing().values())):
            raise InputError(f"{folder}: it lists no video")
        return f"{sum(done)} of {len(done)} marked."

    at_first = progress_so_far()  # Refuses a bad manifest before a browser opens.

    def announce() -> None:
        console.print(f"{at_first} Ctrl-C ends. Open {site.url}", soft_wrap=True)
        if browser:
            open_in_browser(site.url)

    serve_marking(shelf, site, announce)
    console.print(progress_so_far() + after, soft_wrap=True)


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

    folders, refused = find_cases(cases), False
    if len(folders) > 1 and (video or out.suffix.lower() in (".html", ".htm")):
        raise InputError(f"--video, and an --out that is a page, are for one case; these are {len(folders)}")
    site = load_site_settings(config).picture
    debrief = Debrief(out, _gathered(reference, "--reference").attempts, video or [], site, model, pictures, overlay)
    named_history = history and _gathered([history])
    beside = cache(lambda parent: gather(filter(is_case, sorted(parent.iterdir()))))
    for folder in folders:
        try:
            with progress_bars() as progress:
                written = debrief.write(folder, (named_history or beside(folder.resolve().parent)).attempts, progress)
        except InputError as error:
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

    gathered = _gathered(cases)
    written = write_trend(gathered, surgeon, _gathered(reference, "--reference").attempts, out)
    if as_json:
        print_json(written)
    else:
        typer.echo(f"{written['report']}\n{written['csv']}")
        for reason, count in written["left_out"].items():
            typer.echo(f"Left out ({count}): {reason}", err=True)
    raise typer.Exit(BAD_INPUT if gathered.errors else 0)


def _gathered(paths: list[Path] | None, needed_for: str | None = None) -> "Gathered":
    from ..eval.debrief.attempts import gather
    from ..stream import InputError
    from ..stream.case.reader import find_cases

    with progress_bars() as progress:
        gathered = gather(progress.track(find_cases(paths or []), description="cases"))
    if gathered.errors and not gathered.attempts:
        raise gathered.errors[0]
    if paths and needed_for and not gathered.attempts:
        raise InputError(f"{needed_for}: no case there holds a capsulorhexis; `rhexis mark` marks stored cases")
    for error in gathered.errors:
        print_error(error)
    return gathered
