"""Draws a forceps, a cystotome or a blunt probe on any picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from .motion import CYSTOTOME, FORCEPS

PROBE = 2
LENGTH_MM = 40.0
HALF_WIDTH_MM = 1.6


@dataclass(frozen=True)
class Steel:
    """How a case's instruments look."""

    colour: tuple[float, ...]
    shine: float
    girth: float
    bend_mm: float
    gape_mm: float
    opacity: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Steel:
        warmth = rng.uniform(0, 0.45)
        level = rng.uniform(25, 95) if rng.random() < 0.7 else rng.uniform(95, 190)
        colour = level * np.array([1, 1 - 0.7 * warmth, 1 - warmth])
        bend = rng.uniform(0.1, 0.45) * rng.choice([-1, 1])
        shine, girth, gape = rng.uniform(20, 170), rng.uniform(0.8, 1.3), rng.uniform(0.5, 1.1)
        return cls(tuple(colour), shine, girth, bend, gape, rng.uniform(0.82, 1))


def _rods(kind: int, steel: Steel, jaws: float, along: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each rod's centre line and half width, by distance from the tip."""
    if kind == FORCEPS:
        half = steel.girth * np.interp(along, [0, 1, 9, 20], [0.07, 0.12, 0.24, 0.5])
        apart = 0.8 * half + jaws * steel.gape_mm / 2 * np.interp(along, [0, 9], [1, 0.25])
        return [(apart, half), (-apart, half)]
    if kind == CYSTOTOME:
        centre = steel.bend_mm * np.interp(along, [0, 0.6, 9], [0, 1, 0])
        return [(centre, steel.girth * np.interp(along, [0, 0.7, 12, 14], [0.05, 0.19, 0.2, 0.6]))]
    return [(0 * along, steel.girth * np.interp(along, [0, 8, 16], [0.16, 0.24, 0.7]))]


def draw_instrument(
    picture: np.ndarray,
    tip: complex,
    shaft: complex,
    kind: int,
    steel: Steel,
    jaws: float = 0,
    mask: np.ndarray | None = None,
) -> None:
    """Draw in place, and into `mask`. `tip` is in pixels; `shaft` is one millimetre, in pixels, towards the handle."""
    height, width = picture.shape[:2]
    px_per_mm, direction = abs(shaft), shaft / abs(shaft)
    corners = np.array([0, width, 1j * height, width + 1j * height])
    length_px = int(min(LENGTH_MM * px_per_mm, ((corners - tip) / direction).real.max()))
    if length_px < 1:
        return
    margin, half_px = 2, int(HALF_WIDTH_MM * px_per_mm)
    along = np.arange(-margin, length_px) / px_per_mm
    across = np.arange(-half_px, half_px + 1, dtype=np.float32)[:, None]

    # Coverage from the distance to the edge keeps thin jaws right at any resolution.
    coverage = np.zeros((len(across), len(along)), np.float32)
    shine = np.zeros_like(coverage)
    for centre, half in _rods(kind, steel, jaws, along):
        offset, half_width = across - (centre * px_per_mm).astype(np.float32), (half * px_per_mm).astype(np.float32)
        coverage = np.maximum(coverage, np.clip(half_width - np.abs(offset) + 0.5, 0, 1))
        shine = np.maximum(shine, 1 - np.abs(offset - 0.3 * half_width) / (0.5 * half_width + 0.5))
    coverage *= (steel.opacity * np.clip(along * px_per_mm + 0.5, 0, 1)).astype(np.float32)
    shine *= (steel.shine * (0.6 + 0.4 * np.sin(1.3 * along + 5 * np.angle(shaft)))).astype(np.float32)
    colour = [cv2.convertScaleAbs(shine, beta=level) for level in steel.colour]
    sprite = cv2.merge([*colour, cv2.convertScaleAbs(coverage, alpha=255)])

    origin = tip - direction * (margin + 1j * half_px)
    outline = origin + direction * np.array([0, len(along), 1j * len(across), len(along) + 1j * len(across)])
    left, right = np.clip([outline.real.min(), outline.real.max() + 1], 0, width).astype(int)
    top, bottom = np.clip([outline.imag.min(), outline.imag.max() + 1], 0, height).astype(int)
    if left == right or top == bottom:
        return
    placed = cv2.warpAffine(sprite, affine(direction, origin - complex(left, top)), (right - left, bottom - top))
    opacity = placed[..., 3] * np.float32(1 / 255)
    region = np.s_[top:bottom, left:right]
    picture[region] = cv2.blendLinear(cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), picture[region], opacity, 1 - opacity)
    if mask is not None:
        mask[region] = np.maximum(mask[region], placed[..., 3])


def affine(factor: complex, shift: complex) -> np.ndarray:
    """The matrix of z -> factor * z + shift."""
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
