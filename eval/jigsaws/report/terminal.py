"""The runs' figures, for the terminal."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.table import Column, Table


def results_table(records: Sequence[dict[str, Any]]) -> Table:
    figures = (Column(heading, justify="right", no_wrap=True) for heading in ("Micro %", "Published"))
    table = Table(
        "Task", "Problem", "Method", "Scheme", *figures, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for one in records:
        ours = f"{one['micro']:.1f}" + (f"\n±{one['error']:.1f} points" if "error" in one else "")
        theirs = f"{'about ' * one['published_is_approximate']}{one['published']:.1f}" if one["published"] else ""
        table.add_row(one["task"], one["problem"], one["method"], one["scheme"], ours, theirs)
    return table
