"""Finds one surgery that is listed twice, though it was encoded anew, rescaled or trimmed.

Two cases at one microscope look alike, but they do not move alike. So a video's signature is how the coarsest
brightness patterns change from tick to tick, and two are compared at every offset.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy import fft

from ...archive.cohort import Sample
from .source import Reader, Source, load

THUMBNAIL, PATTERNS = 16, 4
# Over this many ticks, so that a copy at another frame rate, whose samples fall a little apart, still agrees.
LAG = 4
# In grey levels. Less is a codec's noise; more counts no more, so that one flash or cut cannot make two videos alike.
CLEAR_CHANGE = 0.5
MIN_OVERLAP_SHARE, MIN_OVERLAP_TICKS = 0.5, 60
# Cutting a longer signature bounds the work, and leaves nine minutes to compare.
MAX_TICKS = 8192


class SignatureSource(Source):
    @property
    def settings(self) -> object:
        return THUMBNAIL, PATTERNS

    def reader(self, sample: Sample, bulk: Path) -> Reader:
        patterns = []
        while shown := (yield None):
            if shown.ticks:
                grey = shown.frame.resized((THUMBNAIL, THUMBNAIL)).mean(2)
                patterns += [cv2.dct(grey)[:PATTERNS, :PATTERNS].ravel()[1:] / THUMBNAIL] * len(shown.ticks)
        yield {"patterns": np.reshape(patterns, (-1, PATTERNS**2 - 1)).astype(np.float32)}


def lookalikes(entries: Sequence[Path], limit: float) -> Iterator[tuple[int, int]]:
    """Each video that correlates above `limit` with an earlier one, after the first such."""
    signatures = [_signature(*load(entry, "patterns")) for entry in entries]
    size = fft.next_fast_len(2 * max(map(len, signatures)) + 2, True) or 2
    lengths = np.array([len(one) for one in signatures])
    spectra, energies, extents = (
        np.array([fft.rfft(part(one), size, 0) for one in signatures])
        for part in (lambda one: one, lambda one: (one**2).sum(1), lambda one: np.ones(len(one), np.float32))
    )
    for index in range(1, len(signatures)):
        products = np.einsum("nfk,fk->nf", spectra[:index], spectra[index].conj())
        ours, theirs = extents[:index] * energies[index].conj(), energies[:index] * extents[index].conj()
        overlaps = extents[:index] * extents[index].conj()
        products, ours, theirs, overlaps = np.asarray(fft.irfft([products, ours, theirs, overlaps], size))
        needed = np.maximum(MIN_OVERLAP_SHARE * np.minimum(lengths[:index], lengths[index]), MIN_OVERLAP_TICKS)
        likeness = products / np.sqrt((ours * theirs).clip(0) + 1) * (overlaps >= needed[:, None])
        if limit < 1 and len(alike := np.flatnonzero(likeness.max(1) > limit)):
            yield int(alike[0]), index


def _signature(patterns: np.ndarray) -> np.ndarray:
    changes = (patterns[LAG:] - patterns[:-LAG])[:MAX_TICKS] if len(patterns) > LAG else np.zeros((1, PATTERNS**2 - 1))
    return (changes / np.hypot(np.linalg.norm(changes, axis=1, keepdims=True), CLEAR_CHANGE)).astype(np.float32)
