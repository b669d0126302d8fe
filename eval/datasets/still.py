"""A picture with its tips, eye and instrument mask."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...stream.engine.eye_crop import resampled
from ...stream.engine.geometry import Ellipse, mapped_places, scaling


@dataclass(frozen=True)
class Still:
    rgb: np.ndarray
    instruments: np.ndarray  # coverage, 0 to 255
    tips: np.ndarray  # complex, x + iy
    limbus: Ellipse | None
    pupil: Ellipse | None
    surgery: str
    doubtful: bool = False  # the labels may be wrong
    knows_masks: bool = True  # false where only the tips were labelled

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    @property
    def eye_centre(self) -> complex:
        assert self.limbus
        return complex(self.limbus.x, self.limbus.y)

    def warped(self, matrix: np.ndarray, size_wh: tuple[int, int], border: int = cv2.BORDER_CONSTANT) -> Still:
        """Picture and labels under a 2x3 affine map, resampled as the engine's crop is."""
        back = cv2.invertAffineTransform(matrix)
        rgb, instruments = (resampled(layer, back, size_wh, border) for layer in (self.rgb, self.instruments))
        return self.relabelled(matrix, rgb, instruments)

    def scaled(self, factor: float) -> Still:
        """Resized with area averaging, as the reader does it."""
        height, width = self.instruments.shape
        size_wh = round(width * factor), round(height * factor)
        matrix = scaling(size_wh[0] / width, size_wh[1] / height)
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        rgb, instruments = (cv2.resize(layer, size_wh, interpolation=method) for layer in (self.rgb, self.instruments))
        return self.relabelled(matrix, rgb, instruments)

    def relabelled(self, matrix: np.ndarray, rgb: np.ndarray, instruments: np.ndarray) -> Still:
        """These pictures, with the tips and eye under the map that made them."""
        tips = mapped_places(self.tips, matrix)
        limbus, pupil = (ellipse and ellipse.mapped(matrix) for ellipse in (self.limbus, self.pupil))
        return replace(self, rgb=rgb, instruments=instruments, tips=tips, limbus=limbus, pupil=pupil)
