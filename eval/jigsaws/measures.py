"""The supplement's measures, and two of how well segments are found. All are in percent."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_auc_score

from .dataset import LEVELS, UNLABELLED, Segment

OVERLAPS = 10, 25, 50


def accuracies(truths: Sequence[np.ndarray], predictions: Sequence[np.ndarray]) -> dict[str, Any]:
    """From each fold's labels. Macro and precision are over the true classes; one never predicted has precision 0."""
    truth, predicted = np.concatenate(truths), np.concatenate(predictions)
    classes = np.union1d(truth, predicted)
    counts = confusion_matrix(truth, predicted, labels=np.append(classes, UNLABELLED))[:-1, :-1]
    right, is_true = counts.diagonal(), counts.sum(1) > 0
    recalls, precisions = (100 * (right / np.maximum(counts.sum(axis), 1))[is_true] for axis in (1, 0))
    by_fold = [100 * float(np.mean(one == other)) for one, other in zip(truths, predictions, strict=True)]
    return {
        "n": len(truth),
        "right": int(right.sum()),
        "micro": 100 * right.sum() / len(truth),
        "macro": recalls.mean(),
        "macro_std": recalls.std(),
        "precision": precisions.mean(),
        "precision_std": precisions.std(),
        "micro_by_fold": by_fold,
        "beta": beta_fit(by_fold),
        "classes": classes.tolist(),
        "confusion": counts.tolist(),
    }


def beta_fit(percentages: Sequence[float]) -> dict[str, Any] | None:
    """The beta distribution with the folds' mean and variance, and its central 95%. None where there is no such one."""
    shares = np.array(percentages) / 100
    mean, variance = shares.mean(), shares.var(ddof=1) if len(shares) > 1 else 0
    if not 1e-12 < variance < mean * (1 - mean):
        return None
    size = mean * (1 - mean) / variance - 1
    interval = stats.beta.ppf([0.025, 0.975], mean * size, (1 - mean) * size)
    return {"mean": 100 * mean, "std": 100 * variance**0.5, "interval": (100 * interval).tolist()}


def runs(labels: np.ndarray) -> list[Segment]:
    bounds = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    return [Segment(start, end, int(labels[start])) for start, end in pairwise(bounds)]


def segmental(truths: Sequence[np.ndarray], predictions: Sequence[np.ndarray]) -> dict[str, Any]:
    """From each trial's frames. The edit score is the trials' mean, and F1 is of all their segments together."""
    pairs = [(runs(truth), runs(predicted)) for truth, predicted in zip(truths, predictions, strict=True)]
    total = sum(len(truth) + len(predicted) for truth, predicted in pairs)
    return {
        "edit": np.mean([_edit_score(*pair) for pair in pairs]),
        "f1": {str(least): 200 * sum(_found(*pair, least / 100) for pair in pairs) / total for least in OVERLAPS},
    }


def regression(ratings: np.ndarray, scores: np.ndarray, levels: np.ndarray, may_rank: bool) -> dict[str, Any]:
    """Errors are in points, and similarity is 100 less the mean error as a percentage of the ratings' range."""
    errors, varies = np.abs(scores - ratings), may_rank and np.ptp(ratings) and np.ptp(scores)
    auc = None
    if may_rank and len(set(levels[outer := levels != LEVELS.index("I")])) == 2:
        auc = roc_auc_score(levels[outer], scores[outer])
    return {
        "error": errors.mean(),
        "error_std": errors.std(),
        "similarity": 100 * (1 - errors.mean() / np.ptp(ratings)) if np.ptp(ratings) else None,
        "spearman": np.corrcoef(stats.rankdata([ratings, scores], axis=1))[0, 1] if varies else None,
        "auc": auc,
    }


def _edit_score(truth: list[Segment], predicted: list[Segment]) -> float:
    """100 less Levenshtein's distance between the two orders of gestures, as a percentage of the longer."""
    row = list(range(len(predicted) + 1))
    for at, true in enumerate(truth, 1):
        above, row = row, [at]
        for column, guess in enumerate(predicted):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (true.gesture != guess.gesture)))
    return 100 * (1 - row[-1] / max(len(truth), len(predicted)))


def _found(truth: list[Segment], predicted: list[Segment], least: float) -> int:
    """The true segments that are some predicted one's best match, by that intersection over union."""
    found = set()
    for guess in predicted:
        overlaps = [
            (min(true.end, guess.end) - max(true.start, guess.start))
            / (max(true.end, guess.end) - min(true.start, guess.start))
            * (true.gesture == guess.gesture)
            for true in truth
        ]
        if max(overlaps) >= least:
            found.add(int(np.argmax(overlaps)))
    return len(found)
