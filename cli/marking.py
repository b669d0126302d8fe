"""`mark`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import (
    Browser,
    Columns,
    Config,
    Date,
    Encoding,
    End,
    Json,
    OwnModel,
    Port,
    Start,
    Surgeon,
    messages,
    print_case,
)

OWN_MARKS = "a stored case keeps its own marks, so leave out --out. To keep the case as it is, copy its folder first"


def mark(
    folder: Annotated[Path, typer.Argument(help="Recordings, a manifest of them, or stored cases.")],
    out: Annotated[Path | None, typer.Option(help="The manifest to save to. [default: FOLDER/manifest.csv]")] = None,
    rater: Annotated[str, typer.Option(help="Whose ratings these are.")] = "",
    start: Start = None,
    end: End = None,
    surgeon: Surgeon = None,
    date: Date = None,
    segment: Annotated[int | None, typer.Option(min=1, help="Which of a case's segments those four change.")] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    model: OwnModel = None,
    config: Config = "default",
    browser: Browser = True,
    port: Port = 0,
    as_json: Json = False,
) -> None:
    """Mark and rate the capsulorhexis in recordings, into a manifest; or move the marks of stored cases."""
    from ..configs import load_site_settings
    from ..eval.archive.copying import copy_manifest
    from ..eval.archive.recordings import RecordingShelf
    from ..eval.archive.server import serve_marking
    from ..eval.archive.sheet import SHEET_SUFFIXES
    from ..eval.archive.shelf import CaseShelf
    from ..stream import InputError
    from ..stream.case.reader import find_cases, is_case
    from ..stream.case.record import HEADER
    from ..stream.case.remarking import change_marks
    from ..stream.case.scan import find_videos
    from ..stream.display.site import Site, open_in_browser
    from ..stream.video import duration_s

    given = {"start_s": start, "end_s": end, "surgeon": surgeon, "date": date}
    if changes := {name: value for name, value in given.items() if value is not None}:
        if not is_case(folder):
            raise InputError(f"{folder}: --start, --end, --surgeon and --date change one stored case, and this is none")
        if out:
            raise InputError(f"{folder}: {OWN_MARKS}")
        print_case(change_marks(folder, changes, segment, model), as_json)
        return
    if not folder.exists():
        raise InputError(f"{folder}: there is no such folder")
    picture = load_site_settings(config).picture
    if folder.suffix.lower() in SHEET_SUFFIXES and folder.is_file():
        videos = copy_manifest(folder, out, columns or (), encoding) if out else []
        manifest = out or folder
        shelf = RecordingShelf(videos, manifest, picture, rater, columns or (), encoding)
        after = _next_step(manifest, columns, encoding)
    elif videos := find_videos([folder], may_be_none=any(folder.rglob(HEADER))):
        if folder.is_file():
            duration_s(folder)  # Refuses what is no video.
        manifest = out or (folder if folder.is_dir() else folder.parent) / "manifest.csv"
        shelf = RecordingShelf(videos, manifest, picture, rater, columns or (), encoding)
        after = _next_step(manifest, columns, encoding)
    elif out:
        raise InputError(f"{folder}: {OWN_MARKS}")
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
        if isinstance(shelf, RecordingShelf):
            shelf.give_notices()
        if browser:
            open_in_browser(site.url)

    serve_marking(shelf, site, announce)
    console.print(progress_so_far() + after, soft_wrap=True)


def _next_step(manifest: Path, columns: list[str] | None, encoding: str | None) -> str:
    same_options = ", with the same --column and --encoding" if columns or encoding else ""
    return f" Next: rhexis analyze {manifest}{same_options}"
