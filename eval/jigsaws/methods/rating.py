"""A trial's rating, from how much more it resembles the better half of the training trials than the worse half."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ..dataset import RATE_HZ, TOOLS
from ..sequences.curves import SYMBOLS, curve_code, motifs
from ..sequences.emissions import Gaussians, shrunk
from ..splits import Clip, Example, inner_folds
from .gmm_hmm import Projection
from .grammar import Grammar, by_gesture, joined, left_to_right
from .model import Model, Scaling

Scorer = Callable[[Clip], float]
# A tool that is slower, in metres a second, is at rest.
STILL_M_S = 0.002


class Rating(Model):
    def _learn(self, training: list[Example]) -> None:
        """The line is fitted to scores of trials that their models had not seen."""
        folds = inner_folds(training, self.context.scheme, 3) or [(training, training)]
        scorers = [(self._contrast(rest), held) for rest, held in folds]
        scores, ratings = np.transpose([(scorer(one.clip), one.rating) for scorer, held in scorers for one in held])
        slope = np.cov(scores, ratings, bias=True)[0, 1] / scores.var() if np.ptp(scores) else 0.0
        self._line, self._range = (slope, ratings.mean() - slope * scores.mean()), (ratings.min(), ratings.max())
        # Their mean, and not a model of all the trials, whose scores would have another scale.
        self._scorers = [scorer for scorer, _ in scorers]

    def evidence(self, clips: list[Clip]) -> list[float]:
        scores = [np.mean([scorer(clip) for scorer in self._scorers]) for clip in clips]
        return np.polyval(self._line, scores).clip(*self._range).tolist()

    def _contrast(self, training: list[Example]) -> Scorer:
        ranked = sorted(training, key=lambda one: one.rating)
        half = -(-len(ranked) // 2)
        worse, better = self._likelihoods(training, ranked[:half], ranked[-half:])
        return lambda clip: better(clip) - worse(clip)

    @abstractmethod
    def _likelihoods(self, training: list[Example], *halves: list[Example]) -> list[Scorer]:
        """For each half, the logarithm of a clip's likelihood, for each of its steps."""


class HmmRating(Rating):
    def _likelihoods(self, training: list[Example], *halves: list[Example]) -> list[Scorer]:
        settings = self.settings
        project = Projection(training, Scaling(training), settings.context, settings.states, settings.lda_dimensions)
        start = partial(Gaussians.start, components=settings.components, shape=partial(shrunk, settings.shrinkage[0]))

        def scorer(half: list[Example]) -> Scorer:
            models = [
                left_to_right(own, settings.states, start, settings.em_rounds) for own in by_gesture(half, project)
            ]
            whole = joined(models, Grammar.learn(half))
            return lambda clip: whole.log_likelihoods([project(clip)])[0] / (clip.end - clip.start)

        return list(map(scorer, halves))


class CurveRating(Rating):
    fitting = ("curve_step", "motif")

    def _likelihoods(self, training: list[Example], *halves: list[Example]) -> list[Scorer]:
        def scorer(half: list[Example]) -> Scorer:
            counts = np.sum([self._counts(one.clip) for one in half], 0) + 0.5
            chances = np.log(counts / counts.sum(1, keepdims=True))
            return lambda clip: float(((own := self._counts(clip)) * chances).sum() / max(own.sum(), 1))

        return list(map(scorer, halves))

    def _counts(self, clip: Clip) -> np.ndarray:
        return _motif_counts(clip, self.choice["curve_step"], self.choice["motif"])


@lru_cache(maxsize=128)
def _motif_counts(clip: Clip, step: int, length: int) -> np.ndarray:
    """By tool and motif."""
    codes = (curve_code(clip.kinematics[::step, columns], STILL_M_S * step / RATE_HZ) for columns in TOOLS.values())
    return np.array([np.bincount(motifs(code, length), minlength=SYMBOLS**length) for code in codes])
