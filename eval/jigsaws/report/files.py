"""A folder of results: a file for each run, and one page of all that it holds."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ....stream import InputError
from ....stream.files import check_replaceable, write_output
from ...debrief.pages import page_bytes
from ..benchmark import Run
from ..dataset import TASKS
from ..methods import METHODS
from ..published import REGRESSION
from ..splits import SCHEMES
from .timelines import timelines

PAGE, RUNS = "report.html", "results"
Record = dict[str, Any]


def claim(out: Path, runs: Iterable[Run]) -> None:
    """Refuse, before any work, a folder in which these runs would replace somebody's file."""
    check_replaceable(out / PAGE, *(_path(out, run) for run in runs))


def save(out: Path, record: Record) -> None:
    write_output(_path(out, Run(*(record[key] for key in Run._fields))), json.dumps(record, allow_nan=False).encode())


def write_report(out: Path) -> Path:
    records = _stored(out)
    tasks = [(task, _problems(list(own))) for task, own in groupby(records, lambda one: one["task"])]
    settings = list({json.dumps(one["settings"]): one["settings"] for one in records}.values())
    page = page_bytes(
        "jigsaws.html",
        Path(__file__).parent / "templates",
        tasks=tasks,
        settings=settings,
        regression=REGRESSION,
    )
    write_output(out / PAGE, page)
    return out / PAGE


def _problems(records: Sequence[Record]) -> list[dict[str, Any]]:
    sections = []
    for problem, group in groupby(records, lambda one: one["problem"]):
        own = list(group)
        schemes = groupby(own if problem == "segmentation" else (), lambda one: one["scheme"])
        left_out = {name: why for one in own for name, why in one["left_out"].items()}
        plots = {scheme: timelines(list(runs)) for scheme, runs in schemes}
        sections.append({"name": problem, "records": own, "left_out": left_out, "timelines": plots})
    return sections


def _stored(out: Path) -> list[Record]:
    runs = (
        Run(task, problem, method, scheme)
        for task in TASKS
        for problem in METHODS
        for scheme in SCHEMES
        for method in METHODS[problem]
    )
    records = []
    for path in filter(Path.exists, (_path(out, run) for run in runs)):
        try:
            records.append(json.loads(path.read_bytes()))
        except ValueError as error:
            raise InputError(f"{path}: not a result ({error}); remove it") from None
    return records


def _path(out: Path, run: Run) -> Path:
    return out / RUNS / f"{'.'.join(run)}.json"
