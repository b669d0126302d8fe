"""A few numbers about each frame's picture, by which a summary can tell edited or packed footage from ordinary."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from .letterbox import fitted_size

THUMBNAIL_WH = 128, 96
# Each cell is the mean of four pixels of the thumbnail, which takes out most of the noise.
CELLS_WH = 64, 48
STEREO_EVERY_S = 0.5
# How far one view of a stereo pair may be shifted against the other, as shares of its width and height.
MAX_DISPARITY = 0.2, 0.08
# A true match leads by this much over any that lies farther than this from it.
MIN_MATCH_LEAD, MATCH_RADIUS_PX = 0.15, 4


class Appearance(NamedTuple):
    """All but the last two are in grey levels, of 255. NaN is for what is not known."""

    # Since the frame before: how much cells brightened or how much they darkened, whichever is less, at most and on
    # average. Whatever moves does both, while glare or a change of the lamp does only one.
    change: float = math.nan
    mean_change: float = math.nan
    # These three are of the picture's middle, away from captions and the edge of the field.
    brightness: float = math.nan
    fine_detail: float = math.nan
    coarse_detail: float = math.nan
    # The correlation of the left half with the right, and of the top half with the bottom.
    match_across: float = math.nan
    match_down: float = math.nan


UNKNOWN_APPEARANCE = Appearance()


def thumbnail_of(picture: np.ndarray, source_wh: tuple[int, int]) -> np.ndarray:
    """A letterboxed picture without its padding, grey, and stretched to THUMBNAIL_WH."""
    width, height = fitted_size(source_wh, (picture.shape[1], picture.shape[0]))
    small = cv2.resize(picture[:height, :width], THUMBNAIL_WH, interpolation=cv2.INTER_LINEAR)
    return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)


class AppearanceMeter:
    """Takes thumbnails in order. What it gives for one depends on that one and the one before alone."""

    def __init__(self) -> None:
        self._last_cells: np.ndarray | None = None
        self._last_time_s = 0.0

    def read(self, time_s: float, thumbnail: np.ndarray) -> Appearance:
        cells = cv2.resize(thumbnail, CELLS_WH, interpolation=cv2.INTER_AREA)
        change = mean_change = match_across = match_down = math.nan
        if self._last_cells is not None:
            difference = cells - self._last_cells
            lowest, highest, _, _ = cv2.minMaxLoc(difference)
            change = max(0.0, min(highest, -lowest))
            one_way = abs(cv2.sumElems(difference)[0])
            mean_change = (cv2.norm(difference, cv2.NORM_L1) - one_way) / difference.size
            if time_s // STEREO_EVERY_S != self._last_time_s // STEREO_EVERY_S:
                match_across, match_down = _matches_of_halves(thumbnail)
        self._last_cells = cells
        self._last_time_s = time_s
        return Appearance(
            change=change,
            mean_change=mean_change,
            brightness=cv2.mean(_middle(cells))[0],
            fine_detail=_detail(thumbnail),
            coarse_detail=_detail(cells),
            match_across=match_across,
            match_down=match_down,
        )


def _middle(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape
    return picture[height // 8 : -height // 8, width // 8 : -width // 8]


def _detail(picture: np.ndarray) -> float:
    """The root mean square of the Laplacian."""
    edges = cv2.Laplacian(_middle(picture), cv2.CV_32F)
    return cv2.norm(edges, cv2.NORM_L2) / math.sqrt(edges.size)


def _matches_of_halves(thumbnail: np.ndarray) -> tuple[float, float]:
    texture = cv2.GaussianBlur(thumbnail, (0, 0), 1) - cv2.blur(thumbnail, (9, 9))
    # Black borders and colour bars repeat in both halves of any picture. They are the same all along a row or column.
    texture -= texture.mean(0)
    texture -= texture.mean(1, keepdims=True)
    return _best_match(*np.hsplit(texture, 2)), _best_match(*np.vsplit(texture, 2))


def _best_match(first: np.ndarray, second: np.ndarray) -> float:
    """The highest correlation of the first view's middle with a part of the second; 0 if other parts do as well.

    A straight edge that crosses both halves, such as a lid's, correlates well all along its length.
    """
    height, width = first.shape
    across = round(MAX_DISPARITY[0] * width)
    down = round(MAX_DISPARITY[1] * height)
    middle = first[down:-down, across:-across]
    if min(middle.std(), second.std()) < 0.1:
        return math.nan
    correlations = cv2.matchTemplate(second, middle, cv2.TM_CCOEFF_NORMED)
    _, best, _, place = cv2.minMaxLoc(correlations)
    cv2.circle(correlations, place, MATCH_RADIUS_PX, 0, cv2.FILLED)
    return best if best - correlations.max() >= MIN_MATCH_LEAD else 0.0
