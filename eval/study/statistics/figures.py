"""Everything that a study says of one method, for one target under one kind of folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix

from ..folds import rarer_count
from .calibration import Reliability, reliability
from .ranking import Block, Interval, all_duels, auc_interval, bootstrap_draws, mean_aucs, percentile_interval

# In all, and of the rarer class.
SURGEONS_TO_BOOTSTRAP = 8, 4


@dataclass(frozen=True)
class Figures:
    auc: float
    auc_ci: Interval
    replicates: np.ndarray  # of the AUC; every method gets the same draws
    roc: tuple[np.ndarray, np.ndarray] | None  # for two classes
    confusion: np.ndarray
    reliability: Reliability

    @property
    def auc_text(self) -> str:
        return f"{self.auc:.2f} ({self.auc_ci[0]:.2f} to {self.auc_ci[1]:.2f})"

    def difference(self, other: Figures) -> tuple[float, float, float]:
        """Of the AUCs, with its interval."""
        return self.auc - other.auc, *percentile_interval(self.replicates - other.replicates)


def resampled_by(labels: np.ndarray, surgeons: np.ndarray) -> str:
    counts = len(set(surgeons)), rarer_count(labels, surgeons)
    return "surgeon" if np.all(np.greater_equal(counts, SURGEONS_TO_BOOTSTRAP)) else "video"


def figures_of(
    labels: np.ndarray, blocks: Sequence[Block], pooled: bool, surgeons: np.ndarray, bootstraps: int, seed: int
) -> Figures | None:
    """`blocks` are the test folds' predictions. None if no two classes can be compared."""
    sums = np.zeros((len(labels), blocks[0][1].shape[1]))
    for indices, probabilities in blocks:
        sums[indices] += probabilities
    tested = np.flatnonzero(sums.any(1))
    means = (sums[tested] / sums[tested].sum(1, keepdims=True)).round(9)
    together = np.concatenate([indices for indices, _ in blocks]), np.concatenate([rows for _, rows in blocks])
    if not (duels := all_duels(labels, [together] if pooled else blocks)):
        return None
    units = surgeons if resampled_by(labels, surgeons) == "surgeon" else np.arange(len(labels))
    replicates = mean_aucs(duels, bootstrap_draws(units, bootstraps, seed))
    commoner = max(len(set(units[labels == label])) for label in set(labels))
    return Figures(
        auc=float(mean_aucs(duels, np.ones((1, len(labels))))[0]),
        auc_ci=auc_interval(replicates, rarer_count(labels, units), commoner),
        replicates=replicates,
        roc=duels[0].roc() if sums.shape[1] == 2 else None,
        confusion=confusion_matrix(labels[tested], means.argmax(1), labels=np.arange(sums.shape[1])),
        reliability=reliability(labels[tested], means),
    )
