"""`import`, `evaluate` and `train skill`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .options import (
    Columns,
    Config,
    Device,
    Encoding,
    Json,
    Scheduler,
    messages,
    print_json,
    progress_bars,
    split_commas,
)
from .training import checked_export, need_eval_extra

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..configs import Settings
    from ..eval.archive.cohort import Cohort

CACHE = Path("rhexis-cache")
NETWORKS = "attention", "no-attention", "keypoints"

Cache = Annotated[Path, typer.Option(help="Keeps each video's features and each model's predictions, for reuse.")]
Trackers = Annotated[
    list[str] | None,
    typer.Option("--model", help="The tracker. Of several, each test fold takes the first that has not seen it."),
]


def import_labels(
    name: Annotated[Literal["cataract-101", "cataract-1k", "cataract-lmm", "jigsaws"], typer.Argument(metavar="SET")],
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", help="That hold its label files and videos.")],
    out: Annotated[Path, typer.Option(help="The new manifest.")] = Path("manifest.csv"),
    task: Annotated[str | None, typer.Option(help="For jigsaws: Suturing, Knot_Tying or Needle_Passing.")] = None,
) -> None:
    """Write a manifest from a public set: cataract-101, cataract-1k, cataract-lmm or jigsaws."""
    from ..eval.archive.public_sets import write_manifest

    rows, missing = write_manifest(name, folders, out, task)
    lacking = f" Videos not found, to be put beside it: {missing}." if missing else ""
    messages().print(f"{out}: {rows} rows.{lacking}")


def evaluate(
    manifest: Annotated[Path, typer.Argument(help="A CSV or xlsx table of videos and their ratings.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="M...",
            help="By default attention, no-attention, keypoints. Also tip-attention, combined, bow, aug-bow, dft-dct,"
            " smt, entropy, motion, duration.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the report and the predictions.")] = Path("study"),
    targets: Annotated[
        list[str] | None, typer.Option("--target", help="skill, cf, rf or rating; repeatable. By default, all it has.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    models: Trackers = None,
    cache: Cache = CACHE,
    config: Config = "default",
    device: Device = "auto",
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Cross-validate ways to rate skill, beside two yardsticks, and write the study's report."""
    need_eval_extra()
    from ..configs import load_site_settings
    from ..eval.archive.workers import cluster
    from ..stream.files import check_replaceable

    settings = load_site_settings(config)
    with progress_bars() as progress, cluster(scheduler) as workers:
        cohort = _read(manifest, columns, encoding, settings, progress)
        # Only now, since they take seconds to load, and a manifest's faults need not wait for that.
        from ..eval.study.methods import METHODS, YARDSTICKS
        from ..eval.study.questions import questions_of
        from ..eval.study.report.caveats import limits
        from ..eval.study.report.files import study_files, write_study
        from ..eval.study.report.terminal import auc_tables
        from ..eval.study.study import checked_methods, cross_validate
        from ..eval.study.supplies import Supplies

        # `--method a b` leaves b as an argument.
        chosen = checked_methods([*(split_commas(methods) or NETWORKS), *split_commas(more), *YARDSTICKS])
        questions, lacks = questions_of(cohort, split_commas(targets), settings.study)
        check_replaceable(*study_files(out))
        needs_frames = any(kind.reads_frames for name, kind in METHODS.items() if name in chosen)
        supplies = Supplies(cohort, settings, models or ["default"], needs_frames, cache, device)
        results = cross_validate(questions, chosen, supplies, progress, workers)
        page = write_study(out, results, supplies, notes := limits(results, supplies, lacks))
    if as_json:
        for result in results:
            print_json(result.record())
    else:
        from rich.console import Console

        Console().print("", auc_tables(results))
    messages().print(*notes, f"The report: {page}", sep="\n", soft_wrap=True)


def skill(
    out: Annotated[Path, typer.Option(help="The new bundle's folder; with --phantom, the run's.")],
    manifest: Annotated[Path | None, typer.Argument(help="A CSV or xlsx table of videos and their ratings.")] = None,
    phantom: Annotated[bool, typer.Option("--phantom", help="Train on the phantom instead, for `export`.")] = False,
    method: Annotated[
        str | None,
        typer.Option(
            help="duration, motion, keypoints, attention, combined, tip-attention or no-attention. By default, the"
            " first of the first five that passes the test over surgeons and that no other clearly beats."
        ),
    ] = None,
    unproven: Annotated[
        bool, typer.Option("--unproven", help="For research: keep a model that does not pass, and label its scores.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    models: Trackers = None,
    cache: Cache = CACHE,
    config: Config = "default",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Make a bundle for the monitor from rated videos, if a model beats chance on held-out surgeons."""
    need_eval_extra()
    from ..configs import load_settings, load_site_settings
    from ..stream import InputError

    if phantom == (manifest is not None):
        raise InputError("train skill: give either a manifest or --phantom")
    with progress_bars() as progress:
        if manifest is None:
            from ..eval.train.loop import training_device
            from ..eval.train.skill import train_skill

            train_skill(out, load_settings(config), training_device(device), progress)
            return
        settings = load_site_settings(config)
        cohort = _read(manifest, columns, encoding, settings, progress)
        from ..eval.study.deploy import train_bundle

        trackers = models or ["default"]
        with checked_export():
            deployed = train_bundle(cohort, out, method, trackers, settings, cache, device, progress, unproven)
    if as_json:
        print_json({"bundle": str(out), **deployed.record()})
    messages().print(*deployed.account(), f"Use it with --model {out}", sep="\n", soft_wrap=True)


def _read(
    manifest: Path, columns: list[str] | None, encoding: str | None, settings: Settings, progress: Progress
) -> Cohort:
    from ..eval.archive.cohort import read_cohort

    return read_cohort(
        manifest, columns or (), settings.picture, lambda ones: progress.track(ones, description="checks"), encoding
    )
