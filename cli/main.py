"""The `rhexis` command."""

import logging
import os
import sys
import warnings
from typing import Annotated

import typer

from ..stream.errors import InputError, is_bad_input
from ..stream.redaction import redact, redact_text
from . import batch, bench, debrief, doctor, jigsaws, labelling, marking, monitor, study, training
from .native_libraries import check_native_libraries
from .options import BAD_INPUT, FAULT, print_error, print_where_to_look

log = logging.getLogger(__name__)

# Only these can use a URL's password.
COMMANDS_THAT_CONNECT = "live", "capture", "doctor"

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


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"rhexis {version('rhexis')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print the log, with whole tracebacks.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    from ..stream.code_version import release
    from ..stream.log import VERBOSE, start_log

    if verbose:
        os.environ[VERBOSE] = "1"  # The child processes inherit it.
    start_log()
    log.info("`rhexis %s` starts: %s.", context.invoked_subcommand, release())
    check_native_libraries()


def _arguments() -> list[str]:
    """The command line, with `--verbose` moved to the front, where the parser expects it.

    A URL that was given by mistake loses its secrets here, so that no message or file can repeat them.
    """
    given = sys.argv[1:]
    options = given[: given.index("--")] if "--" in given else given
    arguments = [word for word in options if word != "--verbose"] + given[len(options) :]
    if arguments and arguments[0] not in COMMANDS_THAT_CONNECT:
        arguments = [redact(word) if "://" in word else word for word in arguments]
    return ["--verbose"] * ("--verbose" in options) + arguments


def _report(error: Exception) -> int:
    """Log the error and tell the user. Returns the exit status."""
    from ..configs import ConfigError

    is_users = isinstance(error, ConfigError) or is_bad_input(error)
    log.log(logging.INFO if is_users else logging.ERROR, "The command failed.", exc_info=error)
    if isinstance(error, ConfigError | InputError):
        print_error(error)
    elif is_users and isinstance(error, OSError):
        print_error(f"{error.filename}: {error.strerror}")
    else:
        print_error(redact_text(f"The command failed, through no fault of your input: {type(error).__name__}: {error}"))
        print_where_to_look()
    return BAD_INPUT if is_users else FAULT


def main() -> None:
    # Idle OpenBLAS threads spin, and take a core from the networks. The child processes inherit this.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.showwarning = lambda message, *_, **__: print_error(message)
    try:
        app(_arguments())
    except Exception as error:
        sys.exit(_report(error))
