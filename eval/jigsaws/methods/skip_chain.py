"""The skip-chain CRF of Lea et al. 2015: a frame's gesture depends on the one `skip` frames before it."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..dataset import UNLABELLED
from ..sequences.decoder import best_path
from ..sequences.frank_wolfe import structured_svm
from ..splits import Clip, Example
from .grammar import Grammar
from .model import Model, Scaling

# A trial is `skip` separate chains. Neighbouring ones are nearly the same, so only so many of them train.
CHAINS, PASSES = 6, 40


def decode_skipping(scores: np.ndarray, transitions: np.ndarray, skip: int) -> np.ndarray:
    states = np.empty(len(scores), int)
    for offset in range(min(skip, len(scores))):
        states[offset::skip] = best_path(scores[offset::skip], transitions).states
    return states


def train_chains(
    chains: list[tuple[np.ndarray, np.ndarray]], count: int, regularisation: float, passes: int
) -> tuple[np.ndarray, np.ndarray]:
    """From features and states, the weights by feature and state, and of each transition. The loss is Hamming's."""
    width, one_hot = chains[0][0].shape[1], np.eye(count)
    length = np.mean([len(states) for _, states in chains])
    truths = [(truth := one_hot[states], truth[:-1].T @ truth[1:]) for _, states in chains]

    def oracle(weights: np.ndarray, at: int) -> tuple[np.ndarray, float]:
        (features, states), (truth, pairs), rows = chains[at], truths[at], weights.reshape(-1, count)
        worst = best_path(features @ rows[:width] - truth, rows[width:]).states
        guess = one_hot[worst]
        excess = np.vstack([features.T @ (truth - guess), pairs - guess[:-1].T @ guess[1:]])
        return excess.ravel() / length, float(np.count_nonzero(worst != states) / length)

    rows = structured_svm(oracle, len(chains), (width + count) * count, regularisation, passes).reshape(-1, count)
    return rows[:width], rows[width:]


class SkipChain(Model):
    fitting = ("centre", "regularisation")

    def _learn(self, training: list[Example]) -> None:
        self._scaling, self._gestures = Scaling(training, self.choice["centre"]), Grammar.learn(training).gestures
        skip, chains = self.settings.skip, []
        for one in training:
            features, gestures = self._features(one.clip), one.gestures
            for offset in range(0, skip, -(-skip // CHAINS)):
                if len(rows := np.flatnonzero(gestures[offset::skip] != UNLABELLED) * skip + offset):
                    chains.append((features[rows], np.searchsorted(self._gestures, gestures[rows])))
        self._weights, self._pairs = train_chains(chains, len(self._gestures), self.choice["regularisation"], PASSES)

    def evidence(self, clips: list[Clip]) -> list[np.ndarray]:
        """The chains disagree near a boundary, so each frame takes the vote of those around it."""
        skip, one_hot = self.settings.skip, np.eye(len(self._gestures))
        paths = (decode_skipping(self._features(clip) @ self._weights, self._pairs, skip) for clip in clips)
        return [self._gestures[uniform_filter1d(one_hot[path], skip | 1, 0).round(9).argmax(1)] for path in paths]

    def _features(self, clip: Clip) -> np.ndarray:
        return np.column_stack([self._scaling(clip), np.ones(clip.end - clip.start)])
