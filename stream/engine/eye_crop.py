"""A square around the eye at a fixed scale, so that the network's pixels go where the tips are."""

import cv2
import numpy as np

from .geometry import Ellipse, chained, scaling

# The crop's side in limbus diameters: it reaches 2.6 mm beyond the limbus.
SIDE = 1.45
# Beyond these, the eye has moved or grown too much for the crop that was chosen earlier.
MAX_SHIFT, MAX_ZOOM = 0.12, 1.15
# Interpolation between four pixels skips detail when it shrinks by more than this.
MAX_SHRINK = 1.8
# Steps by powers of the plastic number cover a square evenly within any few frames.
DITHER_PX, DITHER_STEPS = 16, np.array([0.7548777, 0.5698403])


def crop_to_source(eye: Ellipse, side_px: int, frame_index: int = 0) -> np.ndarray:
    """The 2x3 affine map from the crop's pixels to the source's.

    The network's error depends on where its grid falls. Moving the grid from frame to frame turns that slow wander,
    which would pass for motion, into noise that smoothing removes.
    """
    step = SIDE * eye.long / side_px
    reach = step * (side_px - 1) / 2
    across, down = step * DITHER_PX * ((frame_index * DITHER_STEPS + 0.5) % 1 - 0.5)
    return np.array([[step, 0, eye.x - reach + across], [0, step, eye.y - reach + down]])


def resampled(picture: np.ndarray, to_picture: np.ndarray, size_wh: tuple[int, int], border: int = 0) -> np.ndarray:
    """The view whose pixels `to_picture` maps into this picture. `border` is OpenCV's; by default black."""
    while np.hypot(*to_picture[:, 0]) > MAX_SHRINK and min(picture.shape[:2]) > 1:
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        picture = cv2.resize(picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        to_picture = chained(scaling(0.5, 0.5), to_picture)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_picture, size_wh, flags=flags, borderMode=border)


def still_fits(cropped_for: Ellipse, found: Ellipse) -> bool:
    shift = np.hypot(found.x - cropped_for.x, found.y - cropped_for.y) / found.long
    return bool(shift <= MAX_SHIFT and 1 / MAX_ZOOM <= found.long / cropped_for.long <= MAX_ZOOM)
