"""One picture to its tips, its eye and its encoder features. Stateless, so frames may run on any thread."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ...configs import TrackerSettings
from ..bundle import Networks
from .eye_crop import crop_to_source, resampled, still_fits
from .geometry import Ellipse, Tip, chained, scaling
from .letterbox import overview, to_source
from .outline import MIN_CERTAINTY, fit_outline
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
    thumbnail: np.ndarray | None = None


@dataclass(frozen=True)
class TipFinder:
    """A tracker network and the rules that read it. Each `picture` is a frame letterboxed to `settings.picture_wh`."""

    network: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    settings: TrackerSettings

    @classmethod
    def of(cls, networks: Networks) -> TipFinder:
        return cls(networks.track, networks.bundle.tracker)

    def whole(self, picture: np.ndarray, source_wh: tuple[int, int]) -> Percept:
        peaks, region_logits = self.network(overview(picture, self.settings.size_wh))
        matrix, width = self._overview_to_source(source_wh), self.settings.size_wh[0]
        return self._read(peaks, region_logits, width, matrix, source_wh, MIN_CERTAINTY)

    def find(
        self, picture: np.ndarray, source_wh: tuple[int, int], eye: Ellipse | None = None, index: int = 0
    ) -> Percept:
        """`eye` is where the eye lately was. If it is still there, the pass over the whole frame is saved.

        `index` is the frame's number in its video.
        """
        if eye:
            percept = self._around(eye, picture, source_wh, index)
            if percept.limbus and still_fits(eye, percept.limbus):
                return percept
        percept = self.whole(picture, source_wh)
        if percept.limbus and self.settings.eye_crop:
            return self._around(percept.limbus, picture, source_wh, index)
        return percept

    def keypoints(self, picture: np.ndarray, source_wh: tuple[int, int]) -> dict[str, Tip]:
        """For a tracker of named keypoints: the best place for each, however faint."""
        matrix, peaks = self._overview_to_source(source_wh), self.network(picture)[0].tolist()
        tips = [Tip(x, y, confidence).mapped(matrix) for x, y, confidence in peaks]
        return dict(zip(self.settings.keypoints, tips, strict=True))

    def _overview_to_source(self, source_wh: tuple[int, int]) -> np.ndarray:
        zoom = self.settings.picture_wh[0] / self.settings.size_wh[0]
        return chained(to_source(source_wh, self.settings.picture_wh), scaling(zoom, zoom))

    def _around(self, eye: Ellipse, picture: np.ndarray, source_wh: tuple[int, int], index: int) -> Percept:
        side = self.settings.eye_crop
        matrix = crop_to_source(eye, side, index)
        to_picture = chained(cv2.invertAffineTransform(to_source(source_wh, self.settings.picture_wh)), matrix)
        view = resampled(picture, to_picture, (side, side))
        # Every other frame is seen in a mirror: a second opinion for nothing, which smoothing averages with the first.
        peaks, region_logits = self.network(cv2.flip(view, 1) if index % 2 else view)
        if index % 2:
            peaks, region_logits = peaks * (-1, 1, 1) + (side - 1, 0, 0), region_logits[..., ::-1].copy()
        return self._read(peaks, region_logits, side, matrix, source_wh, self.settings.eye_certainty)

    def _read(
        self,
        peaks: np.ndarray,
        region_logits: np.ndarray,
        width: int,
        matrix: np.ndarray,
        source_wh: tuple[int, int],
        certainty: float,
    ) -> Percept:
        """The network's outputs for a view of this width, whose pixels `matrix` takes to the source's."""
        stride = width // region_logits.shape[2]
        from_cells = chained(matrix, scaling(stride, stride))
        # Only cells that lie wholly within the frame count: the black beyond it is no edge of the eye.
        to_cells = cv2.invertAffineTransform(from_cells)
        left, top = (max(0, math.ceil(edge + 0.499)) for edge in to_cells @ (-0.5, -0.5, 1))
        right, bottom = (max(0, math.floor(edge + 0.501)) for edge in to_cells @ (*np.subtract(source_wh, 0.5), 1))
        limbus_logits, pupil_logits, instrument_logits = region_logits[:, top:bottom, left:right]
        limbus = fit_outline(limbus_logits, certainty) if limbus_logits.size else None
        if limbus is None:
            return Percept([], [], None, None)

        threshold, tips, faint_tips = self.settings.tip_threshold, [], []
        for x, y, confidence in peaks.tolist():
            tip = Tip(x, y, confidence).mapped(matrix)
            in_frame = -0.5 <= tip.x < source_wh[0] and -0.5 <= tip.y < source_wh[1]
            if in_frame and confidence >= FAINT_SHARE * threshold:
                cell = complex(x + 0.5, y + 0.5) / stride - complex(left + 0.5, top + 0.5)
                is_tip = confidence >= threshold and (
                    not self.settings.needs_shaft or has_shaft(instrument_logits, cell, limbus.long)
                )
                (tips if is_tip else faint_tips).append(tip)
        from_cells = chained(from_cells, np.array([[1, 0, left], [0, 1, top]]))
        pupil = fit_outline(pupil_logits)
        return Percept(tips, faint_tips, limbus.mapped(from_cells), pupil and pupil.mapped(from_cells))
