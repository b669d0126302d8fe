"""A run's held-out figures, for the terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ...export.run import HeldOut

NAMES = {
    "f1": "F1",
    "recall": "Tips found",
    "precision": "Detections that are tips",
    "median_error_mm": "Median error, mm",
    "limbus_within_5_percent": "Limbus within 5%",
    "median_error_px": "Median error, px",
    "p90_error_px": "90% within, px",
    "reported": "Points above the threshold",
}


def held_out_table(scores: HeldOut) -> RenderableType:
    before, after = scores.before, scores.after
    if after is None:
        return Text("No frame was held out, so there is no figure.")
    columns = {"Before": before, "After": after} if before else {"After": after}
    table = Table(f"{after['frames']} held-out frames", *columns)
    for key in filter(after.__contains__, NAMES):
        table.add_row(NAMES[key], *("-" if figures[key] is None else str(figures[key]) for figures in columns.values()))
    old, new = (figures and figures.get("f1") for figures in (before, after))
    warnings = [scores.caveat] if scores.caveat else []
    if isinstance(old, float) and isinstance(new, float) and new <= old:
        warnings.append("No better than before on these frames: keep the old bundle, or label more.")
    return Group(table, *(Text(warning, "yellow") for warning in warnings))
