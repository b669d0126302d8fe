"""`analyze` and `detect`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import (
    BAD_INPUT,
    CASES,
    Cases,
    Columns,
    Config,
    Date,
    Device,
    End,
    Json,
    Model,
    Start,
    Surgeon,
    print_case,
    print_error,
    print_json,
    progress_bars,
)


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Videos, folders of them, or manifests.")],
    out: Cases = CASES,
    start: Start = None,
    end: End = None,
    surgeon: Surgeon = None,
    date: Date = None,
    columns: Columns = None,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """Track, measure and score recordings as fast as the machine goes."""
    from ..configs import load_site_settings
    from ..eval.archive.jobs import find_jobs
    from ..stream import InputError
    from ..stream.bundle import Networks, open_bundle
    from ..stream.case.batch import analyze_job
    from ..stream.case.job import Job

    settings = load_site_settings(config)
    jobs = find_jobs(paths, settings.picture, start, end, surgeon, date, columns or ())
    networks = Networks(open_bundle(model).for_video(), device)

    def analyze_one(job: Job, label: str) -> None:
        with progress_bars() as progress:
            task = progress.add_task(f"{label} {job.name}", total=job.stated_length_s())
            case = analyze_job(
                job,
                out,
                networks,
                settings.measures,
                lambda time_s: progress.update(task, completed=job.done_s(time_s)),
            )
        print_case(case, as_json)

    refused = False
    for number, make_job in enumerate(jobs, 1):
        try:
            analyze_one(make_job(), f"{number}/{len(jobs)}")
        except InputError as error:
            print_error(error)
            refused = True
    raise typer.Exit(BAD_INPUT if refused else 0)


def detect(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """Find the instrument tips and the eye in stills."""
    from ..configs import load_site_settings
    from ..stream import InputError
    from ..stream.bundle import Networks, open_bundle
    from ..stream.case.stills import describe, detect_stills

    refused = False
    for found in detect_stills(images, Networks(open_bundle(model), device), load_site_settings(config).picture):
        if isinstance(found, InputError):
            print_error(found)
            refused = True
        elif as_json:
            print_json(found)
        else:
            typer.echo(describe(found))
    raise typer.Exit(BAD_INPUT if refused else 0)
