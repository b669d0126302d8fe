"""A question's ROC curves and calibration, as SVG to embed."""

from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure

from ...debrief.plots import GREY, PALE, STYLE, data_url
from ..methods import NAMES
from ..study import Result

# Okabe and Ito's, which colour-blind eyes keep apart.
COLOURS = "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"
YARDSTICK_LINES = {"motion": (GREY, "--"), "duration": ("black", ":")}


@rc_context(STYLE)
def curves(results: Sequence[Result]) -> str:
    """Three classes have no one ROC curve."""
    is_binary = len(results[0].question.classes) == 2
    figure = Figure((9.4, 3.4), layout="constrained")
    first, second, key = figure.subplots(1, 3)
    calibration = second if is_binary else first
    for axes in (first, second) if is_binary else (first,):
        axes.plot([0, 1], [0, 1], color=PALE)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for result in results:
        if figures := result.figures:
            lap, at = divmod(NAMES.index(result.method), len(COLOURS))
            own = COLOURS[at], "-." if lap else "-"
            colour, dashes = YARDSTICK_LINES.get(result.method, own)
            line = {"color": colour, "linestyle": dashes, "linewidth": 1.5}
            if figures.roc:
                first.plot(*figures.roc, **line)
            label = f"{result.method}: {figures.auc_text}"
            calibration.plot(figures.reliability.said, figures.reliability.came_true, marker=".", label=label, **line)
    if is_binary:
        first.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity")
    else:
        second.set_axis_off()
    calibration.set(title="Calibration", xlabel="Probability given", ylabel="Share that came true")
    key.set_axis_off()
    (key if is_binary else second).legend(
        *calibration.get_legend_handles_labels(), title="AUC", loc="center left", frameon=False
    )
    return data_url(figure)
