"""Histograms of the gradients, the flow and the flow's gradients around interest points."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

DIRECTIONS = 8  # the first is rightwards, the third downwards
HOG_RADIUS, FLOW_RADIUS = 4, 8
# What a point needs on every side, in pixels and ticks.
MARGIN = FLOW_RADIUS + 1
# In pixels a tick. Slower flow goes to HoF's ninth bin.
STILL = 0.25
HOG, HOF, MBH_X, MBH_Y = PARTS = slice(0, 72), slice(72, 153), slice(153, 353), slice(353, 553)
LENGTH = 553
# A histogram with less than this in a bin of every patch is rounding, and is not blown up to unit length.
FAINT = 1.0


def describe(pictures: Sequence[np.ndarray], points: np.ndarray) -> np.ndarray:
    """For rows of tick, x and y. Each of the `PARTS` has unit length, as bytes in which 255 is 1."""
    sums, flow_of = np.zeros((len(points), LENGTH), np.float32), _flow_finder()
    ticks, places = points[:, 0], points[:, 1:]
    for tick in range(len(pictures) - 1):
        if (near := np.abs(ticks - tick) <= HOG_RADIUS).any():
            patches = _patches(pictures[tick], places[near], HOG_RADIUS).astype(np.float32)
            sums[near, HOG] += _of_gradients(patches, 3)
        if (near := np.abs(ticks - tick) <= FLOW_RADIUS).any():
            flow = flow_of.calc(pictures[tick], pictures[tick + 1], None)  # pyright: ignore[reportArgumentType, reportCallIssue]
            across, down = (_patches(flow[..., axis], places[near], FLOW_RADIUS) for axis in (0, 1))
            sums[near, HOF.start :] += np.hstack(
                [_of_flow(across, down), _of_gradients(across, 5), _of_gradients(down, 5)]
            )
    for part in PARTS:
        sums[:, part] /= np.maximum(np.linalg.norm(sums[:, part], axis=1, keepdims=True), FAINT)
    return (255 * sums).round().astype(np.uint8)


def _flow_finder() -> cv2.DISOpticalFlow:
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(1)  # The preset's is too coarse for a patch to show a boundary.
    return finder


def _patches(plane: np.ndarray, places_xy: np.ndarray, radius: int) -> np.ndarray:
    """With a rim of one pixel, for the gradients."""
    left, top = (places_xy - radius - 1).T
    return sliding_window_view(plane, (2 * radius + 3,) * 2)[top, left]


def _of_gradients(patches: np.ndarray, cells: int) -> np.ndarray:
    across, down = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    return _histograms(*_polar(across, down), cells, DIRECTIONS)


def _of_flow(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    speeds, bins = _polar(across[:, 1:-1, 1:-1], down[:, 1:-1, 1:-1])
    bins[speeds < STILL] = DIRECTIONS
    return _histograms(np.maximum(speeds, STILL), bins, 3, DIRECTIONS + 1)


def _polar(across: np.ndarray, down: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths, angles = cv2.cartToPolar(across.reshape(len(across), -1), down.reshape(len(down), -1))
    bins = (angles * (DIRECTIONS / (2 * np.pi)) + 0.5).astype(np.int32) & (DIRECTIONS - 1)
    return lengths.reshape(across.shape), bins.reshape(across.shape)


def _histograms(weights: np.ndarray, bins: np.ndarray, cells: int, count: int) -> np.ndarray:
    """For each patch: by row of cells, then column, then bin."""
    patches, side, _ = weights.shape
    line, length = (2 * np.arange(side) + 1) * cells // (2 * side), cells * cells * count
    slots = bins + (line[:, None] * cells + line) * count + np.arange(patches)[:, None, None] * length
    return np.bincount(slots.ravel(), weights.ravel(), patches * length).reshape(patches, length)
