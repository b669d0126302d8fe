"""One picture to its tips, its eye and its encoder features. Stateless, so frames may run on any thread."""

from dataclasses import dataclass

import numpy as np

from ..bundle import Networks
from .geometry import Ellipse, Tip
from .letterbox import fitted_size, to_source
from .outline import fit_outline

# Peaks down to this share of the bundle's threshold may continue a track, but never start one.
FAINT_SHARE = 0.5


@dataclass(frozen=True)
class Encoding:
    features: np.ndarray
    novelty: float


@dataclass(frozen=True)
class Percept:
    """In source pixels. Where no eye is seen there are no tips."""

    tips: list[Tip]
    faint_tips: list[Tip]
    limbus: Ellipse | None
    pupil: Ellipse | None
    encoding: Encoding | None = None


def perceive(networks: Networks, picture: np.ndarray, source_wh: tuple[int, int], encode: bool = False) -> Percept:
    """`picture` is the letterboxed frame."""
    tracker = networks.bundle.tracker
    encoding = Encoding(*networks.encode(picture)) if encode else None
    peaks, eye_logits = networks.track(picture)

    width, height = fitted_size(source_wh, tracker.size_wh)
    matrix = to_source(source_wh, tracker.size_wh)
    stride = tracker.size_wh[0] // eye_logits.shape[2]
    from_cells = matrix @ np.array([[stride, 0, (stride - 1) / 2], [0, stride, (stride - 1) / 2], [0, 0, 1]])
    outlines = (fit_outline(logits[: height // stride, : width // stride]) for logits in eye_logits)
    limbus, pupil = (outline and outline.mapped(from_cells) for outline in outlines)
    if limbus is None:
        return Percept([], [], None, None, encoding)

    tips, faint_tips = [], []
    for x, y, confidence in peaks.tolist():
        if confidence >= FAINT_SHARE * tracker.tip_threshold and x < width and y < height:
            source_x, source_y = (matrix @ (x, y, 1)).tolist()
            tip = Tip(source_x, source_y, confidence)
            (tips if confidence >= tracker.tip_threshold else faint_tips).append(tip)
    return Percept(tips, faint_tips, limbus, pupil, encoding)
