"""The still picture of a simulated eye, in its own plane."""

from dataclasses import dataclass

import cv2
import numpy as np

from .motion import LIMBUS_MM

# Beyond this distance from the centre there is only drape.
HALF_SIDE_MM = 15.0
IRIS_COLOURS = np.array([(95, 62, 35), (60, 38, 26), (112, 105, 62), (105, 122, 135), (150, 148, 120)])
REFLEX_COLOURS = np.array([(205, 72, 38), (235, 118, 52), (150, 42, 28), (85, 34, 26), (200, 140, 110)])
DRAPE_COLOURS = np.array([(190, 140, 105), (120, 80, 58), (50, 105, 125), (35, 60, 48)])


@dataclass(frozen=True)
class Anatomy:
    """Sizes in millimetres. The limbus's long axis, LIMBUS_MM, lies along x."""

    limbus_short: float
    pupil_centre: complex
    pupil_diameter: float
    texture_seed: int

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Anatomy:
        centre = complex(*rng.normal(0, 0.15, 2))
        return cls(rng.uniform(10.4, 11.6), centre, rng.uniform(6.4, 8.8), int(rng.integers(2**32)))


def paint_eye(anatomy: Anatomy, px_per_mm: float) -> np.ndarray:
    """A square RGB picture with the limbus's centre in its middle; the same eye at any resolution."""
    rng = np.random.default_rng(anatomy.texture_seed)
    half = round(HALF_SIDE_MM * px_per_mm)
    side = 2 * half + 1
    axis = (np.arange(side, dtype=np.float32) - half) / np.float32(px_per_mm)
    x, y = np.meshgrid(axis, axis)
    picture = np.empty((side, side, 3), np.uint8)

    def clouds(cells: int) -> np.ndarray:
        coarse = rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)

    def shaded(colour: np.ndarray, light: np.ndarray) -> np.ndarray:
        light = np.maximum(light, 0)
        return cv2.merge([cv2.convertScaleAbs(light, alpha=float(level)) for level in colour])

    def cover(layer: np.ndarray, opacity: np.ndarray) -> None:
        opacity = np.clip(opacity, 0, 1).astype(np.float32)
        cv2.blendLinear(layer, picture, opacity, 1 - opacity, picture)

    def pick(colours: np.ndarray) -> np.ndarray:
        return rng.dirichlet(np.full(len(colours), 0.3)) @ colours * rng.uniform(0.85, 1.15)

    def line(points: np.ndarray, colour: np.ndarray, width_mm: float, onto: np.ndarray) -> None:
        pixels = (np.stack([np.real(points), np.imag(points)], 1) * px_per_mm + half) * 16
        thickness = max(1, round(width_mm * px_per_mm))
        cv2.polylines(onto, [pixels.astype(np.int32)], False, colour.tolist(), thickness, cv2.LINE_AA, 4)

    sclera = np.array([220, 214, 205]) - rng.random() * np.array([0, 50, 72])
    picture[:] = shaded(sclera, 1 + 0.04 * clouds(12) + 0.015 * clouds(70))
    vessels = picture.copy()
    for _ in range(rng.integers(25, 90)):
        origin = rng.uniform(6, 13) * np.exp(2j * np.pi * rng.random())
        heading = np.angle(-origin) + rng.normal(0, 0.7) + rng.normal(0, 0.45, 22).cumsum()
        line(origin + 0.22 * np.exp(1j * heading).cumsum(), np.array([165, 48, 42]), rng.uniform(0.03, 0.12), vessels)
    cover(vessels, rng.uniform(0.3, 0.7) + 0.15 * clouds(20))
    cover(shaded(np.array([160, 30, 28]), 1 + 0.1 * clouds(30)), clouds(14) - rng.uniform(1.2, 3.2))

    from_pupil = np.hypot(x - np.float32(anatomy.pupil_centre.real), y - np.float32(anatomy.pupil_centre.imag))
    fibres = rng.standard_normal(181)
    around = np.interp(np.arctan2(y, x), np.linspace(-np.pi, np.pi, 181), fibres).astype(np.float32)
    iris = shaded(pick(IRIS_COLOURS), 1 + 0.09 * around + 0.09 * clouds(60) + 0.05 * np.sin(7 * from_pupil))
    inside_limbus = LIMBUS_MM / 2 - np.hypot(x, y * np.float32(LIMBUS_MM / anatomy.limbus_short))
    cover(iris, 0.5 + inside_limbus / rng.uniform(0.3, 1.0))

    slope_x, slope_y = map(float, rng.normal(0, 0.05, 2))
    glow = 1 + slope_x * x + slope_y * y + 0.08 * clouds(16) + rng.uniform(0.01, 0.07) * clouds(80)
    cover(shaded(pick(REFLEX_COLOURS), glow), 0.5 + (anatomy.pupil_diameter / 2 - from_pupil) / 0.15)

    opening_mm = rng.uniform(7.2, 11)
    beyond_lids = np.abs(y) - opening_mm * (1 - (x / rng.uniform(12.5, 14.5)) ** 2)
    cover(shaded(pick(DRAPE_COLOURS), 1 + 0.07 * clouds(25)), 0.5 + beyond_lids / 0.5)
    for lid in (-1, 1):
        arc = np.linspace(-1, 1, 20)
        speculum = rng.uniform(3, 4.5) * arc + 1j * lid * (opening_mm - 0.5 + 7 * arc**6)
        line(speculum, rng.uniform(60, 130) * np.ones(3), 0.7, picture)
        line(speculum - 0.12j, rng.uniform(170, 245) * np.ones(3), 0.18, picture)
    return picture
