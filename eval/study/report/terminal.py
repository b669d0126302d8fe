"""A study's AUCs, for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.console import Group
from rich.table import Table

from ..folds import PAPER
from ..questions import TARGET_NAMES
from ..study import Result


def auc_tables(results: Sequence[Result]) -> Group:
    tables = []
    for target, group in groupby(results, lambda result: result.question.target):
        own = list(group)
        kinds = dict.fromkeys(result.question.folds.kind for result in own)
        title = f"{TARGET_NAMES[target]}: AUC on {len(own[0].question.samples)} videos"
        headings = ("The paper's folds" if kind == PAPER else "Surgeons held out" for kind in kinds)
        tables.append(
            table := Table(
                "Method", *headings, title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title)
            )
        )
        for method in dict.fromkeys(result.method for result in own):
            table.add_row(
                method,
                *(one.figures.auc_text if one.figures else "not measured" for one in own if one.method == method),
            )
    return Group(*tables)
