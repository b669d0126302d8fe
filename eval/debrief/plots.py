"""The debrief's charts, as SVG to embed."""

import base64
import io
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...stream.engine.marks import clock
from .attempts import Attempt, Quantity
from .course import Course

# Blue, orange and greys, which colour-blind eyes and a black-and-white printer keep apart.
BLUE, ORANGE, GREY, PALE = "#0b63a8", "#c75b00", "#5b6470", "#e4e7eb"
MEDIAN_OF = 5
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
}


@rc_context(STYLE)
def over_time(course: Course) -> str:
    """The tip's speed, and below it each clip's score, if there are any."""
    segment, (times_s, _, speeds) = course.attempt.segment, course.samples
    figure = Figure((9, 2.5 if course.clips else 1.8), layout="constrained")
    rows: list[Axes] = figure.subplots(1 + bool(course.clips), sharex=True, squeeze=False)[:, 0].tolist()
    rows[0].plot(times_s, speeds, color=BLUE, linewidth=1.2)
    rows[0].set(ylabel="Speed, mm/s", xlim=(segment["start_s"], segment["end_s"]), ylim=(0, None))
    rows[0].broken_barh(
        [(start_s, end_s - start_s) for start_s, end_s in course.gaps_s], rows[0].get_ylim(), color=PALE
    )
    for clip in course.clips:
        rows[1].plot(
            [clip.start_s, clip.end_s], [clip.expert or 0] * 2, color=ORANGE, linewidth=2.5, solid_capstyle="butt"
        )
        rows[1].set(ylabel="Clip's score", ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
    for number, moment in enumerate(course.moments, 1):
        for axes in rows:
            axes.axvline(moment.time_s, color=GREY, linewidth=0.6, linestyle=":")
        rows[0].text(
            moment.time_s, 1.03, str(number), transform=rows[0].get_xaxis_transform(), ha="center", weight="bold"
        )
    rows[-1].xaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 3, 5, 6, 10], integer=True))
    rows[-1].xaxis.set_major_formatter(FuncFormatter(lambda time_s, _: clock(time_s)))
    return data_url(figure)


@rc_context(STYLE)
def learning_curve(attempts: Sequence[Attempt], quantity: Quantity, reference: Sequence[float]) -> str:
    """No median runs across a change of bundle, or takes in a part of a capsulorhexis."""
    figure = Figure((4.4, 2.2))
    axes = figure.add_axes((0.11, 0.12, 0.87, 0.75))
    if reference:
        low, high = np.percentile(reference, [25, 75])
        axes.axhspan(low, high, color=ORANGE, alpha=0.15, linewidth=0)
        axes.axhline(float(np.median(reference)), color=ORANGE, linewidth=1)
    for _, group in groupby(enumerate(attempts, 1), lambda numbered: numbered[1].method_of(quantity)):
        run = list(group)
        if run[0][0] > 1:
            axes.axvline(run[0][0] - 0.5, color=GREY, linewidth=1, linestyle="--")
        points = [(number, value, one.is_shared) for number, one in run if (value := one.value(quantity)) is not None]
        for is_shared, face in ((False, BLUE), (True, "white")):
            shown = np.reshape([point[:2] for point in points if point[2] == is_shared], (-1, 2))
            axes.plot(*shown.T, "o", markersize=4, color=BLUE, markerfacecolor=face, clip_on=False)
            if not is_shared and len(shown) > 1:
                around = (shown[max(0, at - MEDIAN_OF // 2) : at + MEDIAN_OF // 2 + 1, 1] for at in range(len(shown)))
                axes.plot(shown[:, 0], list(map(np.median, around)), color=BLUE, linewidth=1.5)
    axes.set(title=", ".join(filter(None, [quantity.name, quantity.unit])), xlim=(0.5, len(attempts) + 0.5))
    axes.set_ylim(0, 1 if quantity.digits == 2 else max(1.0, 1.12 * axes.dataLim.y1))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=quantity.digits == 0))
    return data_url(figure)


def data_url(figure: Figure) -> str:
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
