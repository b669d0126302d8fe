"""`train tips`, `export`, `phantom` and `validate`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from .options import BAD_INPUT, Config, Device, Json, Model, messages, print_error, print_json, progress_bars

RunFolder = Annotated[
    Path, typer.Option("--out", help="The run's folder. The same command resumes a run that stopped.")
]


def need_eval_extra() -> None:
    needed = "torch", "onnxscript", "safetensors", "sklearn", "numba", "huggingface_hub"
    if missing := [name for name in needed if not find_spec(name)]:
        print_error(f'this command needs {", ".join(missing)}; in the checkout, run: pip install ".[eval]"')
        raise typer.Exit(BAD_INPUT)


def tips(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Label files, or folders that hold them.")],
    out: RunFolder,
    bundle: Annotated[Path | None, typer.Option(help="Also export the result to this new folder.")] = None,
    model: Annotated[str, typer.Option(help="The bundle whose weights to go on from.")] = "default",
    fresh: Annotated[bool, typer.Option("--fresh", help="Train a new tracker, as the shipped one was.")] = False,
    keypoints: Annotated[str | None, typer.Option(metavar="NAME,...", help="Train these points from nothing.")] = None,
    leave_out: Annotated[list[str] | None, typer.Option(metavar="SURGERY", help="To test on; repeatable.")] = None,
    config: Config = "default",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Adapt the tracker to your labels, and report its error on held-out frames before and after."""
    need_eval_extra()
    from ..configs import load_settings
    from ..eval.datasets.labelled import read_labelled
    from ..eval.train.keypoints import train_keypoints
    from ..eval.train.loop import training_device
    from ..eval.train.report import held_out_table
    from ..eval.train.tips import train_tips
    from ..stream import InputError
    from ..stream.bundle import open_bundle
    from ..stream.files import check_replaceable

    if bundle:
        check_replaceable(bundle, only_new=True, remedy="Move or rename it, or choose another --bundle.")
    if model != "default" and (fresh or keypoints):
        raise InputError("--model names weights to go on from, but --fresh and --keypoints start without any")
    settings, where = load_settings(config), training_device(device)
    if settings.tracker != load_settings().tracker and not (fresh or keypoints):
        raise InputError(f"--config {config}: changes [tracker], which shapes only a new network; add --fresh")
    labelled = read_labelled(data, leave_out or [], hold_some_out=not fresh)
    with progress_bars() as progress:
        if keypoints is not None:
            names = [name.strip() for name in keypoints.split(",")]
            scores = train_keypoints(labelled, out, names, settings, where, progress)
        else:
            scores = train_tips(
                labelled, out, None if fresh else open_bundle(model).for_video(), settings, where, progress
            )
    if as_json:
        print_json({"run": str(out), "held_out": scores.model_dump()})
    else:
        messages().print(held_out_table(scores))
    if bundle:
        _export(out, bundle, "default")
        messages().print(f"Use it with --model {bundle}")


def export(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    model: Annotated[str, typer.Option(help="For a skill run: the bundle whose tracker to use.")] = "default",
) -> None:
    """Make a bundle of a training run. Fails unless ONNX gives what PyTorch gives."""
    need_eval_extra()
    checks = _export(run, out, model)
    print_json({"bundle": str(out), "worst_differences": checks["export"], "in_half_precision": checks["export_half"]})


def _export(run: Path, out: Path, model: str) -> Mapping[str, object]:
    from ..export.bundle import export_bundle

    with checked_export(), progress_bars() as progress:
        progress.add_task("exporting and checking", total=None)
        return export_bundle(run, out, model).validation


@contextmanager
def checked_export() -> Iterator[None]:
    from ..export.check import ExportError

    try:
        yield
    except ExportError as error:
        print_error(error)
        raise typer.Exit(1) from None


def phantom(
    video: Annotated[Path, typer.Argument(help="The new MP4 file.")],
    seed: Annotated[int, typer.Option(min=0, help="Even seeds give experts, odd ones novices.")] = 0,
    width: Annotated[int, typer.Option(min=64, max=3840)] = 640,
    height: Annotated[int, typer.Option(min=64, max=2160)] = 480,
    fps: Annotated[float, typer.Option(min=1, max=240)] = 59.94,
) -> None:
    """Write a simulated capsulorhexis, and print its true skill and path length."""
    from ..eval.phantom.video import write_case

    with progress_bars() as progress:
        truth = write_case(video, seed, (width, height), fps, lambda times: progress.track(times, description="frames"))
    print_json(truth)


def validate(
    model: Model = "demo",
    cases: Annotated[int, typer.Option(min=2, max=10_000)] = 80,
    record: Annotated[bool, typer.Option("--record", help="Keep the figures in the bundle's manifest.")] = False,
    device: Device = "auto",
) -> None:
    """Measure a bundle's path error and skill AUC on phantom videos that no training sees."""
    need_eval_extra()
    from ..eval.bench.phantom import validate_on_phantom
    from ..stream.bundle import Networks, open_bundle
    from ..stream.bundle.folder import record_validation

    bundle = open_bundle(model).for_video()
    with progress_bars() as progress:
        figures = validate_on_phantom(Networks(bundle, device), progress.track(range(cases), description="cases"))
    if record:
        record_validation(bundle, "phantom", figures)
    print_json(figures)
