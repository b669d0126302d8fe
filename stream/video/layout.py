"""How a stored picture is meant to be shown: which view, which way up and in what shape."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction

from av import VideoFrame

from ...configs import PictureSettings
from .refusal import Refusal, check_size

Filter = tuple[str, str]  # An FFmpeg filter's name and arguments.

# Values of FFmpeg's AVStereo3DType.
_SINGLE_VIEW = (0, 8)
_SIDE_BY_SIDE = (1, 5)
_TOP_AND_BOTTOM = 2

# By the site's `stereo` setting.
_STATED_PACKINGS = {
    "none": _SINGLE_VIEW[0],
    "side-by-side": _SIDE_BY_SIDE[0],
    "half-side-by-side": _SIDE_BY_SIDE[0],
    "top-bottom": _TOP_AND_BOTTOM,
    "half-top-bottom": _TOP_AND_BOTTOM,
}
_SQUEEZES: dict[str | None, Fraction] = {"half-side-by-side": Fraction(2), "half-top-bottom": Fraction(1, 2)}

# A factor of two apart, so that only one of "squeezed" and "whole" fits. 5:4 to 21:9 lie between.
_NARROWEST_VIEW, _WIDEST_VIEW = Fraction(6, 5), Fraction(12, 5)


@dataclass(frozen=True)
class Layout:
    """The filters that turn a stored picture upright, and the size at which to show the result."""

    filters: tuple[Filter, ...]
    size_wh: tuple[int, int]
    origin_xy: tuple[float, float]  # where a crop begins in the whole upright picture
    is_reshaped: bool  # by the site's `pixel_aspect` or `stereo`


def layout_of(picture: VideoFrame, pixel_aspect: Fraction, is_single_field: bool, site: PictureSettings) -> Layout:
    width, height, filters = picture.width, picture.height, []
    if view := _left_view(picture, site):
        width, height, left, top = view
        filters.append(("crop", f"{width}:{height}:{left}:{top}"))
    if picture.side_data.get("STEREO3D") is not None:  # Or a recording of this view would be flagged as stereo too.
        filters.append(("sidedata", "mode=delete:type=STEREO3D"))

    stored_wh = width, height
    aspect = width * _shown_pixel_aspect(pixel_aspect, site) / height
    if (view and not site.stereo) or is_single_field:
        aspect = _unsqueezed(aspect)
    if view or is_single_field:
        height = max(height, round(width / aspect))
    width = max(1, round(height * aspect))
    check_size(width, height)

    transposed, mirrored, upside_down = _orientation(picture)
    if transposed:
        filters.append(("transpose", "cclock_flip"))
        width, height, stored_wh = height, width, (stored_wh[1], stored_wh[0])
    if mirrored:
        filters.append(("hflip", ""))
    if upside_down:
        filters.append(("vflip", ""))

    for mask in site.masks:
        filters.append(("drawbox", "w={}:h={}:x={}:y={}:color=black:t=fill".format(*_covering(mask, stored_wh))))
    kept_width, kept_height, left, top = kept = _covering(site.crop, stored_wh)
    if (kept_width, kept_height) != stored_wh:
        filters.append(("crop", "{}:{}:{}:{}:exact=1".format(*kept)))
    across, down = width / stored_wh[0], height / stored_wh[1]
    size_wh = max(1, round(kept_width * across)), max(1, round(kept_height * down))
    is_reshaped = bool(site.pixel_aspect or (view and site.stereo))
    return Layout(tuple(filters), size_wh, (left * across, top * down), is_reshaped)


def _covering(box: tuple[float, float, float, float], size_wh: tuple[int, int]) -> tuple[int, int, int, int]:
    """Width, height, left and top of the pixels under a box, in whole pairs since two share a colour."""
    pairs = [round(share * size / 2, 3) for share, size in zip(box, size_wh * 2, strict=True)]
    left, top = (min(2 * math.floor(edge), size - 1) for edge, size in zip(pairs[:2], size_wh, strict=True))
    right, bottom = (min(2 * math.ceil(edge), size) for edge, size in zip(pairs[2:], size_wh, strict=True))
    return max(1, right - left), max(1, bottom - top), left, top


def _flagged_packing(picture: VideoFrame) -> tuple[int, bool]:
    """How the source says that its views are packed, and whether the right eye's comes first."""
    stereo = picture.side_data.get("STEREO3D")
    if stereo is None:
        return _SINGLE_VIEW[0], False
    packing, flags = struct.unpack_from("2i", bytes(stereo))
    return packing, bool(flags & 1)


def _left_view(picture: VideoFrame, site: PictureSettings) -> tuple[int, int, int, int] | None:
    """Width, height, left and top of the left eye's view, or None if there is only one view."""
    packing, right_first = _flagged_packing(picture)
    if site.stereo:
        packing = _STATED_PACKINGS[site.stereo]
    if packing in _SINGLE_VIEW:
        return None
    if packing in _SIDE_BY_SIDE:
        return picture.width // 2, picture.height, picture.width // 2 if right_first else 0, 0
    if packing == _TOP_AND_BOTTOM:
        return picture.width, picture.height // 2, 0, picture.height // 2 if right_first else 0
    raise Refusal("its two stereo views are interleaved; export one view, or both side by side")


def _shown_pixel_aspect(flagged: Fraction, site: PictureSettings) -> Fraction:
    """A pixel's shape, with the squeeze of a view that the site says is half the size."""
    squeeze = _SQUEEZES.get(site.stereo, Fraction(1))
    if site.pixel_aspect:
        return squeeze * Fraction(site.pixel_aspect).limit_denominator(10_000)
    # Some muxers state the squeeze as the pixels' shape, and it must not count twice.
    return squeeze if flagged == squeeze else squeeze * flagged


def _unsqueezed(aspect: Fraction) -> Fraction:
    """No flag says reliably whether half a picture was squeezed to fit, so its shape has to tell."""
    if aspect < _NARROWEST_VIEW:
        return aspect * 2
    return aspect / 2 if aspect >= _WIDEST_VIEW else aspect


def _orientation(picture: VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, then flip left to right, then flip top to bottom."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    # The stored point (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    if abs(b) + abs(c) > abs(a) + abs(d):
        return True, c < 0, b < 0
    return False, a < 0, d < 0
