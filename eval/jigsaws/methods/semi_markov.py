"""The Markov/semi-Markov CRF of Tao et al. 2013: classifiers of blocks and of whole segments, with learnt weights."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ..dataset import UNLABELLED, Segment
from ..measures import runs
from ..sequences.decoder import Path, best_path
from ..sequences.frank_wolfe import structured_svm
from ..splits import Clip, Example, inner_folds
from .grammar import UNSEEN, Grammar
from .model import Model, Scaling

# A segment is described by the means of so many parts of it.
PARTS = 3
# No classifier is believed beyond this logarithm of a chance.
FLOOR = -8.0
REGULARISATION, PASSES = 0.003, 20


class Potentials(NamedTuple):
    """Each is linear in its own weights, along the last axis."""

    segments: np.ndarray  # by last block, length less one, and gesture
    pairs: np.ndarray  # by a segment's gesture and the next one's

    def decode(self, weights: np.ndarray, extra: np.ndarray | float = 0.0) -> Path:
        split = self.segments.shape[-1]
        scores = self.segments.reshape(-1, split) @ weights[:split].astype(self.segments.dtype)
        return best_path(scores.reshape(self.segments.shape[:-1]) + extra, self.pairs @ weights[split:])

    def of(self, segments: list[Segment]) -> np.ndarray:
        starts, ends, states = np.transpose(segments)
        own = self.segments[ends - 1, ends - starts - 1, states]
        return np.concatenate([own.sum(0, float), self.pairs[states[:-1], states[1:]].sum(0)])


def segments_of(path: Path) -> list[Segment]:
    starts = np.flatnonzero(path.starts).tolist()
    return [Segment(a, b, int(path.states[a])) for a, b in zip(starts, [*starts[1:], len(path.states)], strict=True)]


def sums(rows: np.ndarray, longest: int) -> np.ndarray:
    """Of every run, by its last row and its length less one."""
    starts, ends = _spans(len(rows), longest)
    totals = _running(rows)
    return totals[ends] - totals[starts]


class SemiMarkov(Model):
    fitting = ("centre",)

    def _learn(self, training: list[Example]) -> None:
        self._scaling, grammar = Scaling(training, self.choice["centre"]), Grammar.learn(training)
        self._gestures, longest = grammar.gestures, self.settings.longest_blocks
        known = {one: (self._blocks(one.clip), self._segments(one)) for one in training}
        starts, ends, states = np.concatenate([segments for _, segments in known.values()]).T
        lengths, sizes = (
            [np.log((ends - starts)[states == state]) for state in range(len(self._gestures))],
            np.arange(1, longest + 1)[:, None],
        )
        means, spreads = (
            np.array([one.mean() for one in lengths]),
            np.array([np.hypot(one.std(), 0.2) for one in lengths]),
        )
        moves = np.full((len(lengths), len(lengths)), UNSEEN)
        for _, segments in known.values():
            labels = _labels(segments)
            np.add.at(moves, (labels[:-1], labels[1:]), 1)
        moves = np.log(moves / moves.sum(1, keepdims=True))
        # By length and gesture: a log-normal duration, and the Markov chain's staying.
        duration = -(((np.log(sizes) - means) / spreads) ** 2) / 2 - np.log(sizes * spreads)
        self._timing = duration.clip(FLOOR), (sizes - 1) * moves.diagonal()
        self._pairs = np.dstack([moves, np.log(grammar.following)])

        # The weights must learn how far each classifier can be trusted on trials that it has not seen.
        examples = []
        for rest, held in inner_folds(training, self.context.scheme, 3) or [(training, training)]:
            classifiers = self._classifiers([known[one] for one in rest])
            examples += [(self._potentials(known[one][0], classifiers), known[one][1]) for one in held]
        self._weights, self._fitted = train_weights(examples), self._classifiers(list(known.values()))

    def evidence(self, clips: list[Clip]) -> list[np.ndarray]:
        paths = (self._potentials(self._blocks(clip), self._fitted).decode(self._weights) for clip in clips)
        frames = (self._gestures[path.states].repeat(self.settings.block) for path in paths)
        return [one[: clip.end - clip.start] for one, clip in zip(frames, clips, strict=True)]

    def _blocks(self, clip: Clip) -> np.ndarray:
        """Each variable's mean and deviation in each block."""
        frames, size = self._scaling(clip), self.settings.block
        blocks = np.pad(frames, ((0, -len(frames) % size), (0, 0)), "edge").reshape(-1, size, frames.shape[1])
        return np.hstack([blocks.mean(1), np.sqrt(blocks.std(1))])

    def _segments(self, example: Example) -> list[Segment]:
        """In blocks and states. Unlabelled blocks go to the gesture before them, and too long a segment is cut."""
        gestures, longest = example.gestures, self.settings.longest_blocks
        labelled = np.flatnonzero(gestures != UNLABELLED)
        middles = np.arange(0, len(gestures), self.settings.block) + self.settings.block // 2
        states = np.searchsorted(
            self._gestures, gestures[labelled[(np.searchsorted(labelled, middles, "right") - 1).clip(0)]]
        )
        return [Segment(at, min(at + longest, b), state) for a, b, state in runs(states) for at in range(a, b, longest)]

    def _classifiers(self, known: list[tuple[np.ndarray, list[Segment]]]) -> list[np.ndarray]:
        blocks, labels = np.vstack([one for one, _ in known]), np.concatenate([_labels(one) for _, one in known])
        parts = [np.hstack(_parts(_running(one), *np.transpose(segments)[:2])) for one, segments in known]
        states = np.array([segment.gesture for _, segments in known for segment in segments])
        return [self._regression(blocks[::2], labels[::2], 0.02), self._regression(np.vstack(parts), states, 0.1)]

    def _regression(self, features: np.ndarray, states: np.ndarray, c: float) -> np.ndarray:
        """Weights by feature and state, and last the constants. A state that it has not seen is all but impossible."""
        weights, seen = np.zeros((features.shape[1] + 1, len(self._gestures)), np.float32), np.unique(states)
        weights[-1] = np.where(np.isin(np.arange(len(self._gestures)), seen), 0, -100)
        if len(seen) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted = LogisticRegression(alpha=1 / c, max_iter=60).fit(features, states)
            weights[:, seen[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
        return weights

    def _potentials(self, blocks: np.ndarray, classifiers: list[np.ndarray]) -> Potentials:
        (of_blocks, of_segments), longest = classifiers, self.settings.longest_blocks
        starts, ends = _spans(len(blocks), longest)
        logits = of_segments[-1]
        for part, weights in enumerate(np.split(of_segments[:-1], PARTS)):
            logits = logits + _parts(_running(blocks @ weights), starts, ends, [part])[0]
        unary = sums(log_softmax(blocks @ of_blocks[:-1] + of_blocks[-1], 1).clip(FLOOR), longest)
        whole = log_softmax(logits, 2).clip(FLOOR) * (ends - starts)[..., None]
        return Potentials(np.stack(np.broadcast_arrays(unary, whole, *self._timing), -1, dtype=np.float32), self._pairs)


def train_weights(examples: list[tuple[Potentials, list[Segment]]]) -> np.ndarray:
    """With the share of wrong blocks as the loss."""
    _, longest, count, _ = examples[0][0].segments.shape
    truths = [(potentials.of(segments), _labels(segments)) for potentials, segments in examples]
    losses = [sums((labels[:, None] != np.arange(count)).astype(np.float32), longest) for _, labels in truths]

    def oracle(weights: np.ndarray, at: int) -> tuple[np.ndarray, float]:
        potentials, (features, labels) = examples[at][0], truths[at]
        worst = potentials.decode(weights, losses[at])
        return (features - potentials.of(segments_of(worst))) / len(labels), float(np.mean(worst.states != labels))

    return structured_svm(oracle, len(examples), len(truths[0][0]), REGULARISATION, PASSES)


def _labels(segments: list[Segment]) -> np.ndarray:
    return np.concatenate([np.full(end - start, state) for start, end, state in segments])


def _spans(count: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    ends = np.arange(1, count + 1)[:, None]
    return (ends - np.arange(1, longest + 1)).clip(0), ends


def _running(rows: np.ndarray) -> np.ndarray:
    return np.pad(rows.cumsum(0), ((1, 0), (0, 0)))


def _parts(
    totals: np.ndarray, starts: np.ndarray, ends: np.ndarray, parts: Iterable[int] = range(PARTS)
) -> list[np.ndarray]:
    """The means of those parts of each span. They overlap where it does not divide."""
    lengths, means = ends - starts, []
    for part in parts:
        first, last = starts + lengths * part // PARTS, ends - lengths * (PARTS - 1 - part) // PARTS
        means.append((totals[last] - totals[first]) / (last - first)[..., None].astype(np.float32))
    return means
