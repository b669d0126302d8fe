"""`analyze` and `detect`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import (
    BAD_INPUT,
    CASES,
    Cases,
    Config,
    Device,
    Json,
    Model,
    print_case,
    print_error,
    print_json,
    progress_bars,
)


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Videos, or folders of them.")],
    out: Cases = CASES,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """Track, measure and score recordings as fast as the machine goes."""
    from ..configs import load_settings
    from ..stream import InputError
    from ..stream.bundle import Networks, open_bundle
    from ..stream.case.batch import analyze_video, find_videos
    from ..stream.video import duration_s

    videos, settings = find_videos(paths), load_settings(config).measures
    networks = Networks(open_bundle(model).for_video(), device)

    def analyze_one(video: Path, label: str) -> None:
        with progress_bars() as progress:
            task = progress.add_task(label, total=duration_s(video))
            case = analyze_video(video, out, networks, settings, lambda time_s: progress.update(task, completed=time_s))
        print_case(case, as_json)

    refused = False
    for number, video in enumerate(videos, 1):
        try:
            analyze_one(video, f"{number}/{len(videos)} {video.name}")
        except InputError as error:
            print_error(error)
            refused = True
    raise typer.Exit(BAD_INPUT if refused else 0)


def detect(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    model: Model = "default",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find the instrument tips and the eye in stills."""
    from ..stream import InputError
    from ..stream.bundle import Networks, open_bundle
    from ..stream.case.stills import describe, detect_stills

    refused = False
    for found in detect_stills(images, Networks(open_bundle(model), device)):
        if isinstance(found, InputError):
            print_error(found)
            refused = True
        elif as_json:
            print_json(found)
        else:
            typer.echo(describe(found))
    raise typer.Exit(BAD_INPUT if refused else 0)
