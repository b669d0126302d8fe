"""The `rhexis` command."""

import os
import sys

import typer

from . import batch, bench, debrief, doctor, jigsaws, labelling, marking, monitor, study, training
from .options import BAD_INPUT, print_error

app = typer.Typer(
    help="Tracks instrument tips in cataract surgery video, measures their motion and rates skill.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
train = typer.Typer(help="Train the networks of a bundle.", no_args_is_help=True)
for command in (monitor.demo, monitor.live, monitor.replay, batch.analyze, batch.detect):
    app.command()(command)
for command in (marking.mark, debrief.report, debrief.trend, doctor.doctor, monitor.capture, monitor.keys):
    app.command()(command)
app.command("import")(study.import_labels)
for command in (
    study.evaluate,
    jigsaws.jigsaws,
    labelling.label,
    training.export,
    training.validate,
    training.phantom,
    bench.bench,
):
    app.command()(command)
for command in (training.tips, study.skill):
    train.command()(command)
app.add_typer(train, name="train")


def main() -> None:
    # Idle OpenBLAS threads spin, and take a core from the networks. The child processes inherit this.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (ValueError, OSError) as error:
        from ..configs import ConfigError
        from ..stream import InputError

        if not isinstance(error, ConfigError | InputError | OSError):
            raise
        print_error(error)
        sys.exit(BAD_INPUT)
