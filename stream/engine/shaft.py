"""Tells a tip from a speck: a tip has a shaft behind it."""

import cv2
import numpy as np

# Rays in every direction, in limbus diameters: about 0.35 to 3.5 mm.
RAYS = np.exp(2j * np.pi * np.arange(48) / 48)[:, None] * np.linspace(0.03, 0.3, 12)
MIN_COVER = 0.35
MIN_SAMPLES = 3


def has_shaft(instrument_logits: np.ndarray, place: complex, limbus_diameter: float) -> bool:
    """Whether some straight ray from this place runs along an instrument. All in the map's cells."""
    rows, columns = instrument_logits.shape
    points = place + RAYS * limbus_diameter
    x, y = np.real(points).astype(np.float32), np.imag(points).astype(np.float32)
    # A shaft may leave the picture at once; what lies beyond counts neither way.
    inside = (x > -0.5) & (x < columns - 0.5) & (y > -0.5) & (y < rows - 0.5)
    cover = cv2.remap(0.5 + 0.5 * np.tanh(instrument_logits / 2), x, y, cv2.INTER_LINEAR) * inside
    return bool((cover.sum(1) >= MIN_COVER * np.maximum(inside.sum(1), MIN_SAMPLES)).any())
