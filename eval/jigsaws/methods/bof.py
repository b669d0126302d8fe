"""A bag of the video's interest points in each segment."""

from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from ....stream import InputError
from ...baselines.descriptors import HOF, HOG
from ...baselines.vocabulary import Vocabulary
from ...study.inputs.points import descriptors_of
from ...study.inputs.source import load
from ..splits import Clip, Example
from ..videos import interest_points
from .kernels import KernelMachine
from .model import Choice, Sources

CHANNELS = HOG, HOF


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.sum(1)[:, None] + second.sum(1) - cdist(first, second, "cityblock")) / 2


def chi_squared(first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Equation 2, from the chi-squared distances."""
    return (first.sum(1)[:, None] + second.sum(1) - distances) / 2


class BagOfFeatures(KernelMachine):
    needs: ClassVar = {"video"}
    deciding = "bof_kernel", "svm_c"

    @classmethod
    def prepare(cls, clips: list[Clip], sources: Sources) -> dict[tuple[str, int, int], tuple[Path, slice]]:
        """Where each clip's descriptors are."""
        found = interest_points({clip.trial for clip in clips}, sources.settings, sources.cache, sources.progress)
        frames = {trial: load(entry, "times")[0] * frames_a_tick for trial, (entry, frames_a_tick) in found.items()}
        return {
            clip.key: (found[clip.trial][0], slice(*np.searchsorted(frames[clip.trial] + 0.5, clip[1:])))
            for clip in clips
        }

    def _learn(self, training: list[Example]) -> None:
        super()._learn(training)
        descriptors = self._descriptors(self.clips)
        if not any(map(len, descriptors)):
            raise InputError(
                f"{self.clips[0].trial.video}: neither it nor any other training video has interest points"
            )
        self._vocabularies = [
            Vocabulary.learn([one[:, channel] for one in descriptors], self.settings.bof_words, "euclidean", 0)
            for channel in CHANNELS
        ]

    def evidence(self, clips: list[Clip]) -> dict[str, np.ndarray]:
        """A segment with no points has an empty histogram."""
        descriptors, kernels = self._descriptors(self.clips + clips), []
        for channel, vocabulary in zip(CHANNELS, self._vocabularies, strict=True):
            counts = [
                np.bincount(vocabulary.words(one[:, channel]), minlength=self.settings.bof_words) for one in descriptors
            ]
            shares = np.array(counts) / np.maximum(np.sum(counts, 1, keepdims=True), 1)
            pair = shares, shares[: len(self.clips)]
            distances = -additive_chi2_kernel(*pair)
            kernels.append((intersection(*pair), chi_squared(*pair, distances), self.relative(distances)))
        overlap, chi, distances = np.mean(kernels, 0)
        return {"intersection": overlap, "chi-squared": chi, "rbf": np.exp(-distances)}

    def _kernel(self, evidence: dict[str, np.ndarray], choice: Choice) -> np.ndarray:
        return evidence[choice["bof_kernel"]]

    def _descriptors(self, clips: list[Clip]) -> list[np.ndarray]:
        opened = cache(descriptors_of)
        return [opened(entry)[rows] for entry, rows in (self.context.prepared[clip.key] for clip in clips)]
