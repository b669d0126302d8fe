"""`analyze` and `detect`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from .options import (
    BAD_INPUT,
    CASES,
    FAULT,
    Cases,
    Columns,
    Config,
    Date,
    Device,
    Encoding,
    End,
    Json,
    Model,
    Scheduler,
    Start,
    Surgeon,
    messages,
    paused,
    print_case,
    print_error,
    print_json,
    print_where_to_look,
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
    encoding: Encoding = None,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    again: Annotated[bool, typer.Option("--again", help="Also analyse the cases that are finished in --out.")] = False,
    scheduler: Scheduler = None,
    decoder: Annotated[
        Literal["cuda", "qsv", "d3d11va", "videotoolbox"] | None, typer.Option(help="Decode video on this hardware.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Track, measure and score recordings as fast as the machine goes."""
    from ..configs import load_site_settings
    from ..eval.archive.batch import Order, run_batch
    from ..eval.archive.case_table import TABLE, write_case_table
    from ..eval.archive.jobs import find_jobs
    from ..eval.archive.sheet import SHEET_SUFFIXES
    from ..stream.bundle import open_bundle
    from ..stream.case.job import Job
    from ..stream.case.writer import check_holds_cases
    from ..stream.files import check_replaceable

    settings = load_site_settings(config)
    jobs = find_jobs(paths, settings.picture, start, end, surgeon, date, columns or (), encoding)
    bundle = open_bundle(model).for_video()
    order = Order(bundle.address, bundle.fingerprint, device, decoder, settings.measures, out, again)
    is_batch = len(paths) > 1 or paths[0].is_dir() or paths[0].suffix.lower() in SHEET_SUFFIXES
    check_holds_cases(out)
    check_replaceable(out / TABLE)
    faults, analysed, skipped, status = [], 0, 0, 0
    with progress_bars() as progress:
        whole, current = (
            progress.add_task("cases", total=len(jobs), visible=is_batch),
            progress.add_task("", visible=False),
        )

        def watch(job: Job) -> Callable[[float], None]:
            progress.reset(current, total=job.stated_length_s(), description=job.name, visible=True)
            return lambda time_s: progress.update(current, completed=job.done_s(time_s))

        for case, fault, is_old, is_bad_input in run_batch(jobs, order, watch, scheduler):
            progress.advance(whole)
            with paused(progress):
                if case:
                    print_case(case, as_json)
                else:
                    print_error(fault)
                    status = (status or BAD_INPUT) if is_bad_input else FAULT
            faults += [fault] if fault else []
            analysed, skipped = analysed + bool(case and not is_old), skipped + is_old
    if skipped:
        messages().print(f"Finished earlier, and not analysed again: {skipped}. --again would.")
    if (out / TABLE).exists() or (is_batch and analysed + skipped):
        table = write_case_table(out, faults)
        messages().print(f"{analysed} analysed, {len(faults)} refused. The table of all cases: {table}", soft_wrap=True)
    if status == FAULT:
        print_where_to_look()
    raise typer.Exit(status)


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
