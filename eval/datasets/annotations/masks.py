"""From masks to what the tracker learns: the eye's ellipses, and each instrument's tip."""

from dataclasses import dataclass

import cv2
import numpy as np

from ....stream.engine.geometry import Ellipse
from ....stream.engine.outline import fit_ellipse

EDGE_PX = 3
MIN_OUTLINE_POINTS = 30
# In limbus diameters: the side of a speck, and how far short of the farthest point an end, or a shorter jaw, may lie.
SPECK, END, JAW_END = 0.02, 0.01, 0.04


@dataclass(frozen=True)
class Masks:
    eye: np.ndarray
    pupil: np.ndarray
    instruments: np.ndarray
    tipped: list[tuple[np.ndarray, bool]]  # each instrument that has a tip, and whether it has jaws
    hiding: np.ndarray  # what lies in front of the eye


def _outline(mask: np.ndarray, min_area: float = 0) -> np.ndarray:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.concatenate([np.empty((0, 2), int), *(c[:, 0] for c in contours if cv2.contourArea(c) >= min_area)])


def _at_edge(points: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.minimum(points + 1, mask.shape[::-1] - points).min(1) <= EDGE_PX


def ellipse_of_mask(mask: np.ndarray, hiding: np.ndarray) -> Ellipse | None:
    """Fitted to the region's own outline, not to where the picture or an instrument cuts it off."""
    points = _outline(mask)
    near_hiding = cv2.dilate(hiding.view(np.uint8), np.ones((2 * EDGE_PX + 1,) * 2, np.uint8))
    points = points[~_at_edge(points, mask) & (near_hiding[points[:, 1], points[:, 0]] == 0)].astype(np.float32)
    if len(points) < MIN_OUTLINE_POINTS:
        return None
    misfit = np.abs(fit_ellipse(points).depth(*points.T))
    return fit_ellipse(points[misfit <= max(1.0, 3 * float(np.median(misfit)))])


def tip_of_mask(mask: np.ndarray, has_jaws: bool, limbus: Ellipse) -> complex | None:
    """The end farthest from where the instrument enters; for forceps, between the ends of the jaws."""
    points = _outline(mask, (SPECK * limbus.long) ** 2)
    if not len(points):
        return None
    places, entering = points @ np.array([1, 1j]), _at_edge(points, mask)
    if not entering.any():
        entering = [np.abs(places - complex(limbus.x, limbus.y)).argmax()]
    from_entry = places - places[entering].mean()
    farthest = from_entry[np.abs(from_entry).argmax()]
    # Along the instrument, and across it.
    local = from_entry * np.exp(-1j * np.angle(farthest))
    along, across = np.real(local), np.imag(local)
    end = np.flatnonzero(along >= along.max() - (JAW_END if has_jaws else END) * limbus.long)
    middle = (across[end].min() + across[end].max()) / 2
    return complex(places[along.argmax()] + 1j * middle * np.exp(1j * np.angle(farthest)))
