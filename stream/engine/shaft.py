"""Tells a tip from a speck, and from a glint on another tip's shaft. All in the cells of the instrument map."""

import cv2
import numpy as np

# Rays in every direction, in limbus diameters: about 0.35 to 3.5 mm.
RAYS = np.exp(2j * np.pi * np.arange(48) / 48)[:, None] * np.linspace(0.03, 0.3, 12)
MIN_COVER = 0.35
MIN_SAMPLES = 3
BETWEEN, BEYOND = np.linspace(0.1, 0.9, 12), np.linspace(0.03, 0.2, 12)
MIN_SHARED_COVER = 0.4


def _cover(instrument_logits: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The share of each row of points that lies on an instrument."""
    rows, columns = instrument_logits.shape
    x, y = np.real(lines).astype(np.float32), np.imag(lines).astype(np.float32)
    # A shaft may leave the picture at once; what lies beyond counts neither way.
    inside = (x > -0.5) & (x < columns - 0.5) & (y > -0.5) & (y < rows - 0.5)
    cover = cv2.remap(0.5 + 0.5 * np.tanh(instrument_logits / 2), x, y, cv2.INTER_LINEAR) * inside
    return cover.sum(1) / np.maximum(inside.sum(1), MIN_SAMPLES)


def has_shaft(instrument_logits: np.ndarray, place: complex, limbus_diameter: float) -> bool:
    """Whether some straight ray from this place runs along an instrument."""
    return bool(_cover(instrument_logits, place + RAYS * limbus_diameter).max() >= MIN_COVER)


def is_on_shaft(instrument_logits: np.ndarray, place: complex, tip: complex, limbus_diameter: float) -> bool:
    """Whether an instrument runs from `tip` to this place and straight on past it."""
    onwards = np.exp(1j * np.angle(place - tip)) * limbus_diameter
    lines = np.stack([tip + BETWEEN * (place - tip), place + BEYOND * onwards])
    return bool(_cover(instrument_logits, lines).min() >= MIN_SHARED_COVER)
