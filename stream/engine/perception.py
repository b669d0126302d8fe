"""One picture to its tips, its eye and its encoder features. Stateless, so frames may run on any thread."""

from dataclasses import dataclass

import numpy as np

from ..bundle import Networks
from .geometry import Ellipse, Tip, scaling
from .letterbox import fitted_size, to_source
from .outline import fit_outline
from .shaft import has_shaft

# A peak with no shaft, or down to this share of the bundle's threshold, may continue a track but never start one.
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
    peaks, region_logits = networks.track(picture)

    width, height = fitted_size(source_wh, tracker.size_wh)
    stride = tracker.size_wh[0] // region_logits.shape[2]
    middle = (stride - 1) / 2
    limbus_logits, pupil_logits, instrument_logits = region_logits[:, : height // stride, : width // stride]
    limbus = fit_outline(limbus_logits)
    if limbus is None:
        return Percept([], [], None, None, encoding)

    matrix = to_source(source_wh, tracker.size_wh)
    tips, faint_tips = [], []
    for x, y, confidence in peaks.tolist():
        if confidence >= FAINT_SHARE * tracker.tip_threshold and x < width and y < height:
            source_x, source_y = (matrix @ (x, y, 1)).tolist()
            cell = complex(x - middle, y - middle) / stride
            is_tip = confidence >= tracker.tip_threshold and has_shaft(instrument_logits, cell, limbus.long)
            (tips if is_tip else faint_tips).append(Tip(source_x, source_y, confidence))
    from_cells = matrix @ np.vstack([scaling(stride, stride), (0, 0, 1)])
    pupil = fit_outline(pupil_logits)
    return Percept(tips, faint_tips, limbus.mapped(from_cells), pupil and pupil.mapped(from_cells), encoding)
