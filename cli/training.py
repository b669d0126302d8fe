"""`train tips`, `train skill`, `export`, `phantom` and `validate`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from .options import BAD_INPUT, Config, Device, Model, print_error, print_json, progress_bars

RunFolder = Annotated[
    Path, typer.Option("--out", help="The run's folder. The same command resumes a run that stopped.")
]


def _need_eval_extra() -> None:
    if missing := [name for name in ("torch", "onnxscript", "safetensors", "sklearn") if not find_spec(name)]:
        print_error(f'this command needs {", ".join(missing)}; in the checkout, run: pip install ".[eval]"')
        raise typer.Exit(BAD_INPUT)


def tips(
    data: Annotated[Path, typer.Argument(help="The folder with truth.jsonl and its frames.")],
    out: RunFolder,
    leave_out: Annotated[list[str] | None, typer.Option(metavar="SURGERY", help="Not to train on; repeatable.")] = None,
    config: Config = "default",
    device: Device = "auto",
) -> None:
    """Train the tracker of tips, limbus and pupil on real frames and the phantom."""
    _need_eval_extra()
    from ..configs import load_settings
    from ..eval.train.loop import training_device
    from ..eval.train.tips import train_tips

    with progress_bars() as progress:
        train_tips(data, out, leave_out or [], load_settings(config), training_device(device), progress)


def skill(
    out: RunFolder,
    phantom: Annotated[bool, typer.Option("--phantom", help="Train on the phantom, the only source so far.")],
    config: Config = "default",
    device: Device = "auto",
) -> None:
    """Train the attention network and the TCN."""
    _need_eval_extra()
    from ..configs import load_settings
    from ..eval.train.loop import training_device
    from ..eval.train.skill import train_skill

    with progress_bars() as progress:
        train_skill(out, load_settings(config), training_device(device), progress)


def export(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    model: Annotated[str, typer.Option(help="For a skill run: the bundle whose tracker to use.")] = "default",
) -> None:
    """Make a bundle of a training run. Fails unless ONNX gives what PyTorch gives."""
    _need_eval_extra()
    from ..export.bundle import export_bundle
    from ..export.check import ExportError

    try:
        with progress_bars() as progress:
            progress.add_task("exporting and checking", total=None)
            manifest = export_bundle(run, out, model)
    except ExportError as error:
        print_error(error)
        raise typer.Exit(1) from None
    print_json({"bundle": str(out), "worst_differences": manifest.validation["export"]})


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
    _need_eval_extra()
    from ..eval.bench.phantom import validate_on_phantom
    from ..stream.bundle import Networks, open_bundle
    from ..stream.bundle.folder import record_validation

    bundle = open_bundle(model)
    with progress_bars() as progress:
        figures = validate_on_phantom(Networks(bundle, device), progress.track(range(cases), description="cases"))
    if record:
        record_validation(bundle, "phantom", figures)
    print_json(figures)
