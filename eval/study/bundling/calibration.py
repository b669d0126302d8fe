"""Turns a model's scores into probabilities, by what it gave surgeons whom it had not seen."""

from collections.abc import Sequence

import numpy as np

from ....models.skill import EXPERT
from ....stream.bundle.manifest import Calibration
from ..fits import Fit
from ..methods import YARDSTICKS
from ..methods.method import Rated
from ..statistics.calibration import calibrate
from ..study import Result


def calibration_of(members: Sequence[Result]) -> Calibration:
    """For the mean of one model of each member. A study averages several of each, and that is milder than a bundle."""
    question = members[0].question
    unscored = [at for member in members for at in member.unscored]
    indices, scores = [], []
    for number, split in enumerate(question.folds.splits):
        is_scored = ~np.isin(split.test, unscored)
        by_member = np.broadcast_arrays(*(_single_models_scores(member, number) for member in members))
        for one_models in np.mean(by_member, 0):
            indices.append(split.test[is_scored])
            scores.append(one_models[is_scored])
    videos = np.concatenate(indices)
    labels, surgeons = question.labels[videos], question.surgeons[videos]
    # Surgeons who are not named count as one of each class, since they may be no more.
    surgeons_by_class = np.array([len(set(surgeons[labels == label])) for label in (0, 1)])
    return calibrate(labels, np.concatenate(scores), surgeons_by_class, surgeons)


def _single_models_scores(result: Result, fold: int) -> np.ndarray:
    """A row for each model of this test fold, with a score for each of its videos."""
    fits, question = result.fits[fold], result.question
    if result.method not in YARDSTICKS:
        return np.array([fit.probabilities()[:, EXPERT] for fit in fits])

    # Validation chooses a regression's strength, and with it the scale of its scores. A bundle's has the fixed one.
    fit = fits[0]
    parts = [fit.training, fit.validation] if fit.validation else [fit.training]
    if result.method == "duration":
        # Its line is one that the calibration draws anew, so it is the bundle's own scale that must be calibrated.
        parts.append(Rated(fit.test, question.labels[question.folds.splits[fold].test]))
    videos = [video for part in parts for video in part.videos]
    labels = np.concatenate([part.labels for part in parts])
    regression = Fit(fit.method, Rated(videos, labels), None, [], fit.cache).train()
    return regression.predict_proba(fit.test)[None, :, EXPERT]
