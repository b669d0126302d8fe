"""`jigsaws`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Config, Json, messages, print_json, progress_bars, split_commas
from .study import CACHE
from .training import need_eval_extra

METHODS_HELP = (
    "gmm-hmm, ksvd-shmm, msm-crf, sc-crf, semantic-crf; lds, bof; mfa-hmm, discrete-hmm; dcc."
    " By default, all that need no video."
)


def jigsaws(
    root: Annotated[Path, typer.Argument(help="The folder that the data set was unpacked into.")],
    tasks: Annotated[
        list[str] | None, typer.Option("--task", help="Suturing, Needle_Passing or Knot_Tying. By default, all there.")
    ] = None,
    problems: Annotated[
        list[str] | None,
        typer.Option("--problem", help="segmentation, classification, skill or regression. By default, all."),
    ] = None,
    methods: Annotated[list[str] | None, typer.Option("--method", help=METHODS_HELP)] = None,
    schemes: Annotated[
        list[str] | None, typer.Option("--scheme", help="louo, loso or loto. By default, those of the supplement.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder whose report gathers every run.")] = Path("jigsaws-benchmark"),
    marks: Annotated[Path | None, typer.Option(help="For semantic-crf: your table of objects and tool tips.")] = None,
    cache: Annotated[Path, typer.Option(help="Keeps each video's interest points, for bof.")] = CACHE,
    config: Config = "default",
    as_json: Json = False,
) -> None:
    """Run the JIGSAWS benchmark on its official splits. The first four options take lists, with commas."""
    need_eval_extra()
    from rich.console import Console

    from ..configs import load_settings
    from ..eval.jigsaws.benchmark import benchmark
    from ..eval.jigsaws.methods.model import Sources
    from ..eval.jigsaws.plan import planned
    from ..eval.jigsaws.report.files import claim, save, write_report
    from ..eval.jigsaws.report.terminal import results_table

    settings, records = load_settings(config), []
    plan = planned(root, *map(split_commas, (tasks, problems, methods, schemes)))
    claim(out, (run for run, _, _ in plan))
    try:
        for number, (run, folds, left_out) in enumerate(plan, 1):
            messages().print(f"{number} of {len(plan)}: {' '.join(run)}, in {len(folds)} folds")
            with progress_bars() as progress:
                records.append(record := benchmark(run, folds, left_out, Sources(settings, cache, marks, progress)))
            save(out, record)
            if as_json:
                print_json({key: value for key, value in record.items() if key not in ("predictions", "settings")})
    finally:
        if records:
            if not as_json:
                Console().print(results_table(records))
            notes = {f"Left out: {name}, as {why}." for one in records for name, why in one["left_out"].items()}
            messages().print(*sorted(notes), f"The report: {write_report(out)}", sep="\n", soft_wrap=True)
