"""The augmented bag of words of Bettadapura et al. 2013, and the TF-IDF that it shares with the plain one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from .events import Events


@dataclass(frozen=True)
class Grams:
    """`interspersed` is n words with the time between each two, and `cumulative` with the time from first to last.

    `pyramid` is the interspersed ones of every length up to n. A time is given by its bin.
    """

    encoding: str
    n: int
    edges: np.ndarray

    @classmethod
    def learn(cls, videos: Sequence[Events], encoding: str, n: int, bins: int) -> Self:
        """The temporal vocabulary: bins that these videos' times fill equally."""
        spans = np.concatenate([_spans(one.times, n - 1 if encoding == "cumulative" else 1) for one in videos])
        return cls(encoding, n, np.quantile(spans, np.arange(1, bins) / bins) if len(spans) else np.empty(0))

    def codes(self, video: Events) -> np.ndarray:
        """A number for each occurrence, the same only for the same gram."""
        words, bins = video.words.astype(np.int64), len(self.edges) + 1
        # A leading 1 keeps grams of different lengths apart.
        levels, gaps = [video.vocabulary_size + words], np.digitize(_spans(video.times, 1), self.edges)
        for at in range(1, self.n):
            codes = levels[-1][:-1] if self.encoding == "cumulative" else levels[-1][:-1] * bins + gaps[at - 1 :]
            levels.append(codes * video.vocabulary_size + words[at:])
        if self.encoding == "cumulative":
            return levels[-1] * bins + np.digitize(_spans(video.times, self.n - 1), self.edges)
        return np.concatenate(levels) if self.encoding == "pyramid" else levels[-1]


class TfIdf:
    """Rows of unit length. A term that only one training video has can compare none, and is left out."""

    def fit(self, training: Sequence[np.ndarray], labels: object = None) -> Self:
        terms, videos = np.unique(np.concatenate([np.unique(one) for one in training]), return_counts=True)
        # The last is no term. It keeps a search inside the array, and a row from being empty.
        self._terms = np.append(terms[videos > 1], np.iinfo(np.int64).max)
        self._weighting = TfidfTransformer().fit(self._counts(training))
        return self

    def transform(self, videos: Sequence[np.ndarray]) -> sparse.csr_array:
        return sparse.csr_array(self._weighting.transform(self._counts(videos)))

    def _counts(self, videos: Sequence[np.ndarray]) -> sparse.csr_array:
        rows = []
        for terms, counts in (np.unique(one, return_counts=True) for one in videos):
            columns = np.searchsorted(self._terms, terms)
            known = self._terms[columns] == terms
            rows.append(sparse.csr_array((counts[known], columns[known], [0, known.sum()]), (1, len(self._terms))))
        return sparse.csr_array(sparse.vstack(rows), dtype=float)


def _spans(times: np.ndarray, steps: int) -> np.ndarray:
    return times[steps:] - times[: max(len(times) - steps, 0)]
