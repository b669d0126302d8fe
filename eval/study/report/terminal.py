"""A study's AUCs and their tests, for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.console import Group
from rich.table import Table

from ..folds import SURGEON
from ..questions import TARGET_NAMES
from ..study import Result


def p_text(p: float) -> str:
    """With a third decimal, so that a p just over 0.05 does not read as 0.05."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def auc_tables(results: Sequence[Result]) -> Group:
    tables = []
    for target, group in groupby(results, lambda result: result.question.target):
        own = list(group)
        title = f"{TARGET_NAMES[target]}: AUC on {len(own[0].question.samples)} videos"
        table = Table(
            "Method", title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title), pad_edge=False
        )
        for kind in dict.fromkeys(result.question.folds.kind for result in own):
            for heading in ("Surgeons held out", "p", "Chance gives") if kind == SURGEON else ("The paper's folds",):
                table.add_column(heading)
        for method in dict.fromkeys(result.method for result in own):
            table.add_row(method, *(cell for result in own if result.method == method for cell in _cells(result)))
        tables.append(table)
    return Group(*tables)


def _cells(result: Result) -> list[str]:
    auc = result.figures.auc_text if result.figures else "not measured"
    if result.question.folds.kind != SURGEON:
        return [auc]
    test = result.test
    if not test or test.p is None or test.chance is None:
        return [auc, "", ""]
    low, high = test.chance
    return [auc, p_text(test.p), f"{low:.2f} to {high:.2f}"]
