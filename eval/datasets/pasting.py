"""Puts more instruments on an eye: real ones from other frames, real outlines filled with steel, and drawn ones."""

from dataclasses import replace

import cv2
import numpy as np

from ...stream.engine.geometry import as_xy, mapped_places
from ..phantom.instruments import Steel, draw_instrument
from ..phantom.motion import LIMBUS_MM
from .annotations.meaning import Silhouette
from .still import Still
from .views import any_turn, placed, random_pose

COARSE = 8
CLEARANCE_PX = 2


def add_drawn_instrument(still: Still, rng: np.random.Generator) -> Still:
    assert still.limbus
    px_per_mm = still.limbus.long / LIMBUS_MM
    tip = still.eye_centre + px_per_mm * 6 * rng.random() ** 0.8 * any_turn(rng)
    rgb, cover = still.rgb.copy(), np.zeros_like(still.instruments)
    steel, shaft = Steel.draw(rng), px_per_mm * any_turn(rng)
    draw_instrument(rgb, tip, shaft, int(rng.integers(3)), steel, rng.random() ** 2, cover)
    return _with_tips(still, cv2.GaussianBlur(rgb, (3, 3), rng.uniform(0.3, 0.9)), cover, np.array([tip]), rng, 1)


def add_real_instruments(still: Still, donor: Still, rng: np.random.Generator) -> Still:
    """Turned about the eye, so that each part mostly keeps the kind of tissue behind it."""
    assert still.limbus and donor.limbus
    linear = still.limbus.long / donor.limbus.long * rng.lognormal(0, 0.12) * random_pose(rng, 0.15)
    at = still.eye_centre + complex(*rng.normal(0, 0.08 * still.limbus.long, 2))
    # Repeating the frame's edge lets a shaft run on out of the view.
    moved = donor.warped(placed(linear, donor.eye_centre, at), still.size_wh, cv2.BORDER_REPLICATE)
    # An instrument takes on the light and colour of the tissue around it; unmatched, it would stand out too well.
    gains = ((_tissue(still) + 12) / (_tissue(moved) + 12)) ** rng.uniform(0.6, 1)
    rgb = cv2.multiply(moved.rgb, cv2.resize(gains, still.size_wh), dtype=cv2.CV_8U)
    return _with_tips(still, rgb, moved.instruments, moved.tips, rng, rng.uniform(0.8, 1), rng.uniform(0.6, 1.6))


def add_silhouette(still: Still, silhouette: Silhouette, rng: np.random.Generator) -> Still:
    """Shaded as a rod that mirrors the lamp in streaks."""
    assert still.limbus
    at = still.eye_centre + complex(*rng.normal(0, 0.04 * still.limbus.long, 2))
    matrix = placed(still.limbus.long * rng.lognormal(0, 0.08) * random_pose(rng, 0.12), 0j, at)
    cover = np.zeros_like(still.instruments)
    outlines = [mapped_places(polygon, matrix) for polygon in silhouette.polygons]
    for outline in outlines:
        cv2.fillPoly(cover, [(16 * as_xy(outline)).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    (tip,) = mapped_places(np.array([silhouette.tip]), matrix)
    axis = np.concatenate(outlines).mean() - tip
    axis /= abs(axis) + 1e-9

    # How far the surface leans across the rod: -1 at one edge, 1 at the other.
    height = cv2.GaussianBlur(cover, (0, 0), rng.uniform(1, 3)).astype(np.float32)
    lean = cv2.Sobel(height, -1, 0, 1) * np.float32(axis.real) - cv2.Sobel(height, -1, 1, 0) * np.float32(axis.imag)
    lean /= np.abs(lean).max() + 1e-6
    shine = np.maximum(0, 1 - np.abs(lean - np.float32(rng.uniform(-0.6, 0.6))) / np.float32(rng.uniform(0.2, 0.7)))
    glints = rng.lognormal(0, 0.5, (int(rng.integers(5, 24)),) * 2).astype(np.float32)
    shine *= cv2.resize(glints, still.size_wh) * np.float32(rng.choice([40, 110, 220]) * rng.random())
    colour = np.array(Steel.draw(rng).colour) * rng.lognormal(0, 0.1, 3)
    rgb = cv2.merge([cv2.convertScaleAbs(shine, beta=level) for level in colour])
    return _with_tips(still, rgb, cover, np.array([tip]), rng, rng.uniform(0.6, 1), rng.uniform(0.4, 1.1))


def _tissue(still: Still) -> np.ndarray:
    """The colour of what is no instrument, coarsely, and carried on beneath the instruments."""
    size_wh = still.size_wh[0] // COARSE, still.size_wh[1] // COARSE
    rgb, cover = (cv2.resize(layer, size_wh, interpolation=cv2.INTER_AREA) for layer in (still.rgb, still.instruments))
    weights = ((1.02 - cover / np.float32(255)) ** 3 * (rgb.any(2) + np.float32(1e-3)))[..., None]
    blurred = cv2.GaussianBlur(np.dstack([rgb * weights, weights]), (0, 0), 1.3)
    return blurred[..., :3] / blurred[..., 3:]


def _with_tips(
    still: Still,
    rgb: np.ndarray,
    cover: np.ndarray,
    tips: np.ndarray,
    rng: np.random.Generator,
    strength: float,
    softness: float = 0.5,
) -> Still:
    """The still with `rgb` showing where `cover` is, unless a tip would lie on another's shaft."""
    if _touches(still.tips, cover) or _touches(tips, still.instruments):
        return still
    opacity = np.minimum(cv2.GaussianBlur(cover, (0, 0), softness) * np.float32(1.4 / 255), 1) * np.float32(strength)
    opacity *= _clear_of_wound(still, tips, rng)
    rgb = cv2.blendLinear(rgb, still.rgb, opacity, 1 - opacity)
    return replace(still, rgb=rgb, instruments=np.maximum(still.instruments, cover), tips=np.append(still.tips, tips))


def _touches(tips: np.ndarray, cover: np.ndarray) -> bool:
    corners = [(round(tip.imag) - CLEARANCE_PX, round(tip.real) - CLEARANCE_PX) for tip in tips]
    side = 2 * CLEARANCE_PX + 1
    return any(
        cover[max(0, top) : max(0, top + side), max(0, left) : max(0, left + side)].any() for top, left in corners
    )


def _clear_of_wound(still: Still, tips: np.ndarray, rng: np.random.Generator) -> np.ndarray | float:
    """A shaft grows faint in the cornea's tunnel. Without this lesson, the network puts a second tip there."""
    assert still.limbus
    px_per_mm = still.limbus.long / LIMBUS_MM
    middle, reach = rng.uniform(0.3, 1.2) * px_per_mm, rng.uniform(0.7, 1.6) * px_per_mm
    if (np.abs(still.limbus.depth(np.real(tips), np.imag(tips)) - middle) < reach).any():
        return 1.0
    width, height = still.size_wh
    depth = still.limbus.depth(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None])
    return (1 - rng.uniform(0, 1) * np.clip(2 - 2 * np.abs(depth - middle) / reach, 0, 1)).astype(np.float32)
