"""Things on an eye that end in a point and are no instrument: ink, blood, lashes, cracks in the lens, a speculum."""

from dataclasses import replace

import cv2
import numpy as np

from ...stream.engine.geometry import as_xy
from ..phantom.motion import LIMBUS_MM
from .still import Still
from .views import any_turn

# Colour; then the ranges, in mm, of the distance from the eye's centre, the length and the width; then the curl.
KINDS = [
    ((55, 25, 80), (4.5, 8), (0.1, 2.5), (0.25, 0.9), 0.1),  # ink
    ((25, 20, 25), (0, 9), (0.1, 1.5), (0.2, 0.8), 0.3),  # pigment and debris
    ((125, 15, 15), (5.5, 10), (0.3, 4), (0.15, 1.2), 0.4),  # blood
    ((25, 15, 10), (7, 12), (2, 6), (0.06, 0.2), 0.12),  # lashes
    ((45, 15, 10), (0, 3.5), (0.8, 3.5), (0.06, 0.3), 0.3),  # cracks and folds
    ((235, 225, 205), (0, 10), (0.3, 3), (0.08, 0.4), 0.2),  # streaks of glare
    ((95, 85, 70), (8, 12), (3, 9), (0.5, 1.0), 0.25),  # speculum
]
JOINTS = 8


def add_clutter(still: Still, rng: np.random.Generator) -> Still:
    """Marks of up to three kinds, behind the instruments."""
    assert still.limbus
    px_per_mm, centre = still.limbus.long / LIMBUS_MM, still.eye_centre
    rgb = still.rgb
    for kind in rng.integers(len(KINDS), size=rng.integers(1, 4)):
        colour, distance, length, width, curl = KINDS[kind]
        marks = np.zeros_like(still.instruments)
        for _ in range(rng.integers(1, 7)):
            start = rng.uniform(*distance) * any_turn(rng)
            # Half run along a radius, as an instrument does.
            heading = np.angle(start) + rng.normal(0, rng.choice([0.2, 3])) + rng.normal(0, curl, JOINTS).cumsum()
            points = centre + px_per_mm * (start + rng.uniform(*length) / JOINTS * np.exp(1j * heading).cumsum())
            outline = as_xy(points).astype(np.int32)
            cv2.polylines(marks, [outline], False, (255,), max(1, round(rng.uniform(*width) * px_per_mm)), cv2.LINE_AA)
        marks = cv2.subtract(cv2.GaussianBlur(marks, (0, 0), rng.uniform(0.5, 1.6)), still.instruments)
        opacity = marks * np.float32(rng.uniform(0.4, 1) / 255)
        paint = np.full_like(rgb, np.clip(colour * rng.lognormal(0, 0.25, 3), 0, 255))
        rgb = cv2.blendLinear(paint, rgb, opacity, 1 - opacity)
    return replace(still, rgb=rgb)
