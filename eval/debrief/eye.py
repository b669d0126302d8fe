"""Pictures that may travel: the eye alone, centred and to scale, so that no burnt-in name goes with it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...stream import Frame
from ...stream.engine.geometry import as_xy, chained, scaling
from ...stream.engine.track import Track, TrackedFrame

FIELD = 1.1  # in limbus diameters
# Captions lie along the top and bottom and in the corners, and a large or decentred eye reaches there.
CAPTION_ROWS, CORNER_WH = 0.12, (0.3, 0.22)
WORKING, WHITE, BLACK = (86, 212, 255), (255, 255, 255), (0, 0, 0)
# A recording's times are rounded to milliseconds.
SAME_FRAME_S = 0.0015
_SUBPIXEL_BITS = 4


def result_for(frame: Frame, track: Track) -> TrackedFrame | None:
    """What was found in this very frame, if it was analysed."""
    return track.frame_at(frame.time, SAME_FRAME_S)


@dataclass(frozen=True)
class EyeView:
    side: int
    limbus_mm: float

    def picture(self, frame: Frame | None, found: TrackedFrame | None) -> np.ndarray:
        """Black wherever there is no eye, and all over if none was found."""
        side = self.side
        if not (frame and found and found.limbus):
            return np.zeros((side, side, 3), np.uint8)
        # No more pixels than the view needs, at one of a few sizes, since each size sets up a scaler of its own.
        share = min(1, math.ceil(6 * side / (FIELD * found.limbus.long) - 0.5) / 6 or 1 / 6)
        width, height = size_wh = max(1, round(share * frame.size_wh[0])), max(1, round(share * frame.size_wh[1]))
        rgb = frame.resized(size_wh, only_to_show=True)
        for columns, rows in (
            (width, round(CAPTION_ROWS * height)),
            np.multiply(CORNER_WH, size_wh).round().astype(int),
        ):
            for edge in (rgb[:rows], rgb[height - rows :]):
                edge[:, :columns] = edge[:, width - columns :] = 0
        to_source = scaling(found.size_wh[0] / width, found.size_wh[1] / height)
        view = cv2.warpAffine(rgb, chained(self._from_source(found), to_source), (side, side))
        return cv2.copyTo(
            view, cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), side // 2, 255, -1)
        )

    def draw_tips(self, picture: np.ndarray, found: TrackedFrame | None) -> None:
        if found and found.limbus:
            for tip in found.tips.values():
                x, y, _ = tip.mapped(self._from_source(found))
                for colour, width in ((BLACK, 3), (WHITE, 1.5)):
                    cv2.circle(picture, (round(x), round(y)), self.side // 36, colour, self._pen(width), cv2.LINE_AA)

    def draw_limbus(self, picture: np.ndarray) -> None:
        middle = self.side // 2
        cv2.circle(picture, (middle, middle), round(middle / FIELD), (200, 200, 200), self._pen(0.5), cv2.LINE_AA)

    def draw_path(self, picture: np.ndarray, places_mm: np.ndarray, colour: tuple[int, ...] = WORKING) -> None:
        """Broken wherever a place is NaN."""
        pieces = (piece[~np.isnan(piece)] for piece in np.split(places_mm, np.flatnonzero(np.isnan(places_mm))))
        lines = [np.rint(self.pixels(piece) * 2**_SUBPIXEL_BITS).astype(np.int32) for piece in pieces if len(piece) > 1]
        cv2.polylines(picture, lines, False, colour, self._pen(1.5), cv2.LINE_AA, _SUBPIXEL_BITS)

    def pixels(self, places_mm: np.ndarray) -> np.ndarray:
        return as_xy(places_mm) / (FIELD * self.limbus_mm) * self.side + self.side / 2

    def _pen(self, width: float) -> int:
        return max(1, round(width * self.side / 320))

    def _from_source(self, found: TrackedFrame) -> np.ndarray:
        assert found.limbus
        x, y, long, *_ = found.limbus
        zoom = self.side / (FIELD * long)
        return np.array([[zoom, 0, self.side / 2 - zoom * x], [0, zoom, self.side / 2 - zoom * y]])
