"""Gestures over time, true and predicted, as SVG to embed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...debrief.plots import STYLE, data_url
from ..dataset import RATE_HZ, UNLABELLED

GESTURES = {
    1: "reach for the needle",
    2: "position the needle",
    3: "push it through",
    4: "pass it to the right",
    5: "move to the centre",
    6: "pull with the left",
    7: "pull with the right",
    8: "orient the needle",
    9: "tighten with the right",
    10: "loosen the suture",
    11: "drop and finish",
    12: "reach with the left",
    13: "make a loop",
    14: "reach for the suture",
    15: "pull with both",
}


@rc_context(STYLE)
def timelines(records: Sequence[dict[str, Any]]) -> str:
    """Of the best, the middle and the worst trial, by these runs' mean accuracy."""
    by_trial: dict[str, dict[str, dict[str, Any]]] = {}
    for record in records:
        for one in record["predictions"]:
            by_trial.setdefault(one["trial"], {})[record["method"]] = one
    accuracy = {name: np.mean(list(map(_accuracy, own.values()))) for name, own in by_trial.items()}
    ranked = sorted(accuracy, key=lambda name: -accuracy[name])
    shown = {ranked[len(ranked) // 2]: "The middle"} | {ranked[-1]: "The worst", ranked[0]: "The best"}
    rows = [name for name in ranked if name in shown]
    figure = Figure((9.4, len(rows) * (0.75 + 0.19 * (len(records) + 1))), layout="constrained")
    drawn = set()
    for axes, name in zip(figure.subplots(len(rows), squeeze=False)[:, 0], rows, strict=True):
        own = by_trial[name]
        lines = {"true": next(iter(own.values()))["true"]}
        lines |= {f"{method}, {_accuracy(one):.0f}%": one["predicted"] for method, one in own.items()}
        for at, runs in enumerate(lines.values()):
            spans_s = [((first - 1) / RATE_HZ, (last - first + 1) / RATE_HZ) for first, last, _ in runs]
            axes.broken_barh(spans_s, (at - 0.42, 0.84), facecolors=[_colour(run[2]) for run in runs])
            drawn |= {run[2] for run in runs}
        axes.set_yticks(range(len(lines)), lines)
        axes.set(title=f"{shown[name]} trial, {name}", ylim=(len(lines) - 0.5, -0.5), xmargin=0)
    figure.axes[-1].set_xlabel("Seconds")
    key = [Patch(color=_colour(one), label=f"G{one} {GESTURES.get(one, '')}") for one in sorted(drawn)]
    figure.legend(handles=key, loc="outside right upper", frameon=False)
    return data_url(figure)


def _colour(gesture: int) -> Any:
    return colormaps["tab20"]((2 * (gesture - 1)) % 20 + (gesture > 10))


def _accuracy(prediction: dict[str, Any]) -> float:
    true, predicted = frames = np.full((2, prediction["frames"][1] + 1), UNLABELLED)
    for row, key in zip(frames, ("true", "predicted"), strict=True):
        for first, last, gesture in prediction[key]:
            row[first : last + 1] = gesture
    return 100 * float(np.mean((true == predicted)[true != UNLABELLED]))
