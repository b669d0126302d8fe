"""The paper's five methods on interest points: a vocabulary, features of its words, and a linear SVM."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import product
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...baselines.entropy import approximate_entropies, cross_entropies
from ...baselines.events import Events
from ...baselines.ngrams import Grams, TfIdf
from ...baselines.selection import ForwardSelection
from ...baselines.spectra import lowest_frequencies
from ...baselines.svm import LinearSvm
from ...baselines.texture import Pairs, neighbours, textures
from ...baselines.vocabulary import Vocabulary
from ..inputs.points import descriptors_of
from ..inputs.source import load
from .method import Method, Rated, Video

Choice = dict[str, Any]
Measure = Callable[[Events], np.ndarray]
NO_POINTS = "it has no interest points: it is too short, or nothing in it starts, stops or turns"


class Classical(Method):
    """Tries its grid in order, and keeps the first that validates best."""

    reads_points = True
    # The keys of `baselines` that it chooses from, those dearest to change first.
    grid: ClassVar[tuple[str, ...]] = ()
    # On one core, for a minute of video at one choice.
    cost_s: ClassVar[float]

    @property
    def recipe(self) -> object:
        return super().recipe, self.settings.baselines

    def why_unscored(self, video: Video) -> str | None:
        assert video.points
        return video.why_spoiled() if len(descriptors_of(video.points)) else NO_POINTS

    def seconds_to_fit(self, training: int, scored: int, duration_s: float) -> float:
        choices, minutes = list(self._choices()), (training + scored) * duration_s / 60
        vocabularies = len({(one["words"], one.get("distances")) for one in choices})
        return len(choices) * minutes * self.cost_s + vocabularies * (0.1 + 0.003 * minutes)

    def _learn(self, training: Rated, validation: Rated | None) -> None:
        self._training, best = training.videos, None
        videos, count = [*training.videos, *(validation.videos if validation else ())], len(training.videos)
        words = cache(lambda *vocabulary: self._events(videos, *vocabulary))
        for choice in self._choices():
            events = words(choice["words"], choice.get("distances", "euclidean"))
            measure = self._measure(events[:count], choice)
            measured = list(map(measure, events))
            reduction = self._reduction().fit(measured[:count], training.labels)
            features = reduction.transform(measured)
            for c in self.settings.baselines.c:
                svm = LinearSvm(features[:count], training.labels, c, self.classes)
                verdict = self._judge(validation.labels, svm.probabilities(features[count:])) if validation else ()
                if best is None or verdict < best:
                    best, self.chosen_, self.choice_ = verdict, choice | {"c": c}, choice
                    self.measure_, self.reduction_, self.svm_ = measure, reduction, svm
                if not validation:
                    return

    def _predict(self, videos: list[Video]) -> np.ndarray:
        events = self._events(videos, self.choice_["words"], self.choice_.get("distances", "euclidean"))
        return self.svm_.probabilities(self.reduction_.transform(list(map(self.measure_, events))))

    @abstractmethod
    def _measure(self, training: list[Events], choice: Choice) -> Measure: ...

    def _reduction(self) -> Any:
        """A transformer from what was measured to the SVM's features."""
        return StandardScaler()

    def _choices(self) -> Iterator[Choice]:
        keys = "words", *self.grid
        for values in product(*(getattr(self.settings.baselines, key) for key in keys)):
            yield dict(zip(keys, values, strict=True))

    def _events(self, videos: list[Video], words: int, distance: str) -> list[Events]:
        """All five methods share a fold's vocabularies, and the words of its videos."""
        training, entries = ([video.points for video in part if video.points] for part in (self._training, videos))
        made_of = [entry.name for entry in training], words, distance, self.seed

        def learn() -> dict[str, np.ndarray]:
            return vars(Vocabulary.learn(list(map(descriptors_of, training)), words, distance, self.seed))

        def assign() -> dict[str, np.ndarray]:
            vocabulary = Vocabulary(**self.bench.remember(learn, "vocabulary", made_of))
            return {entry.stem: vocabulary.words(descriptors_of(entry)) for entry in entries}

        found = self.bench.remember(assign, "words", made_of, [entry.name for entry in entries])
        timing = (load(entry, "times", "ticks") for entry in entries)
        return [
            Events(found[one.stem], times, int(ticks), words)
            for one, (times, ticks) in zip(entries, timing, strict=True)
        ]


class AugmentedBow(Classical):
    grid, cost_s = ("distances", "encodings", "n"), 0.002

    def _measure(self, training: list[Events], choice: Choice) -> Measure:
        return Grams.learn(training, choice["encodings"], choice["n"], self.settings.baselines.time_bins).codes

    def _reduction(self) -> Any:
        return TfIdf()


class Bow(AugmentedBow):
    grid, cost_s = (), 0.001

    def _measure(self, training: list[Events], choice: Choice) -> Measure:
        return attrgetter("words")


class Spectra(Classical):
    cost_s = 0.003

    def _measure(self, training: list[Events], choice: Choice) -> Measure:
        return partial(_spectra, self.settings.baselines.frequencies)

    def _reduction(self) -> Any:
        return make_pipeline(StandardScaler(), ForwardSelection(self.settings.baselines.frequencies_kept))


class MotionTextures(Classical):
    grid, cost_s = ("windows", "variances", "grey_levels"), 0.002

    def _learn(self, training: Rated, validation: Rated | None) -> None:
        super()._learn(training, validation)
        _neighbours.cache_clear()

    def _measure(self, training: list[Events], choice: Choice) -> Measure:
        return partial(_textures, choice["windows"], choice["variances"], choice["grey_levels"])

    def _reduction(self) -> Any:
        return make_pipeline(StandardScaler(), ForwardSelection(self.settings.baselines.textures_kept))


class Entropy(Classical):
    grid, cost_s = ("m",), 0.01

    def _measure(self, training: list[Events], choice: Choice) -> Measure:
        return partial(_entropies, choice["m"], self.settings.baselines.radii)


def _spectra(kept: int, video: Events) -> np.ndarray:
    return lowest_frequencies(video.counts(), kept)


def _textures(windows: int, variance: float, levels: int, video: Events) -> np.ndarray:
    return textures(_neighbours(video, windows), variance, levels)


@lru_cache(maxsize=256)
def _neighbours(video: Events, windows: int) -> list[Pairs]:
    return neighbours(video.counts(), windows)


def _entropies(m: int, radii: tuple[float, ...], video: Events) -> np.ndarray:
    return np.vstack(
        [entropies(video.counts(), m, radii) for entropies in (approximate_entropies, cross_entropies)]
    ).ravel()
