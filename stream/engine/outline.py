"""Reads an ellipse from a map of the logits of lying inside it."""

import math
import statistics

import cv2
import numpy as np

from .geometry import Ellipse

MIN_POINTS = 20
MIN_CERTAINTY = 3.0  # the logit that the region must reach somewhere
MIN_ROUNDNESS = 0.6
MIN_SEEN_OUTLINE = 0.4
MAX_MISFIT = 0.035  # mean distance of the edge from the ellipse, in long axes


def fit_outline(logits: np.ndarray, certainty: float = MIN_CERTAINTY) -> Ellipse | None:
    """The largest region's ellipse in cell coordinates, or None where the region is no eye's shape.

    Only edges inside the map count, so an eye that is partly out of the picture keeps its true size.
    """
    count, labels = cv2.connectedComponents((logits > 0).view(np.uint8), connectivity=4)
    if count < 2:
        return None
    region = labels == (1 + np.bincount(labels.ravel().astype(np.int32, copy=False))[1:].argmax() if count > 2 else 1)
    if logits[region].max() < certainty:
        return None
    points = np.concatenate([_crossings(logits, region), _crossings(logits.T, region.T)[:, ::-1]]).astype(np.float32)
    if len(points) < MIN_POINTS:
        return None
    ellipse = fit_ellipse(points)
    misfit = np.abs(ellipse.depth(*points.T))
    # A lid or a finger bites into the region; fit again without those edges.
    near = misfit <= max(0.5, 2.5 * statistics.median(misfit.tolist()))
    if not near.all():
        ellipse = fit_ellipse(points[near])
    # The whole outline of an ellipse crosses the grid about twice for each cell of its two axes.
    seen = near.sum() / (2 * (ellipse.long + ellipse.short))
    fits = misfit.mean() <= MAX_MISFIT * ellipse.long
    return ellipse if fits and seen >= MIN_SEEN_OUTLINE and ellipse.short >= MIN_ROUNDNESS * ellipse.long else None


def _crossings(logits: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Where the logits pass zero between a cell of the region and its neighbour in the row."""
    rows, columns = np.nonzero(region[:, :-1] != region[:, 1:])
    left, right = logits[rows, columns], logits[rows, columns + 1]
    return np.column_stack([columns + left / (left - right), rows])


def fit_ellipse(points: np.ndarray) -> Ellipse:
    (x, y), (first, second), degrees = cv2.fitEllipseDirect(points)
    short, long = sorted(max(axis, 1e-6) for axis in (first, second))
    return Ellipse(x, y, long, short, math.radians(degrees + 90 * (second > first)) % math.pi)
