"""Trains a bundle's methods on all the videos, and puts them in the forms that the engine runs."""

from collections import Counter
from dataclasses import dataclass
from typing import cast

import numpy as np
from rich.progress import Progress

from ....models.skill import EXPERT
from ....stream.bundle.manifest import MeasureName, Regression, Term
from ..fits import Fit
from ..inputs.tips import EYE_MEASURES
from ..methods import METHODS, Method, Motion, yardsticks
from ..methods.method import Rated, Video
from ..study import Result
from ..supplies import Supplies


@dataclass(frozen=True)
class FinalModel:
    method: Method
    videos: list[Video]

    @property
    def scorable(self) -> list[int]:
        return [at for at, video in enumerate(self.videos) if not self.method.why_unscored(video)]

    def scores(self) -> np.ndarray:
        """Uncalibrated, and NaN for a video that it cannot score."""
        scores, scorable = np.full(len(self.videos), np.nan), self.scorable
        scores[scorable] = self.method.predict_proba([self.videos[at] for at in scorable])[:, EXPERT]
        return scores

    def regression(self) -> Regression:
        """A yardstick's pipeline as plain numbers, with its scaling folded into the weights."""
        assert isinstance(self.method, yardsticks.Regression)
        imputer, scaler, fitted = (step for _, step in self.method.model_.steps)
        weights = fitted.coef_[0] / scaler.scale_
        names = ("duration_s", *EYE_MEASURES) if isinstance(self.method, Motion) else ("duration_s",)
        terms: dict[MeasureName, Term] = {
            cast(MeasureName, name): Term(weight=weight, if_missing=mean)
            for name, weight, mean in zip(names, weights, imputer.statistics_, strict=True)
        }
        return Regression(terms=terms, intercept=fitted.intercept_[0] - weights @ scaler.mean_)


def train_on_all(result: Result, supplies: Supplies, progress: Progress) -> FinalModel:
    """A network sees appearance if most validation folds chose that."""
    question, kind, settings = result.question, METHODS[result.method], supplies.settings
    chosen = Counter({value: count for (name, value), count in result.chosen().items() if name == "appearance"})
    if chosen[True] > chosen[False]:
        settings = settings.model_copy(update={"study": settings.study.model_copy(update={"appearance": "always"})})
    videos = supplies.videos(kind, question.samples, supplies.tips_for(kind, [], False))
    method = kind(settings, len(question.classes), settings.study.seed, supplies.bench)
    task = progress.add_task(f"{result.method}, on all videos", total=1)
    fit = Fit(method, Rated(videos, question.labels), None, [], supplies.cache)
    trained = fit.train(lambda share: progress.update(task, completed=share))
    progress.update(task, completed=1)
    return FinalModel(trained, videos)
