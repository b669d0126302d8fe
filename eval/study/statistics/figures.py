"""Everything that a study says of one method, for one target under one kind of folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .calibration import Reliability, reliability
from .proportions import Proportion, accuracies, against_rest
from .ranking import Block, Interval, all_duels, auc_interval, bootstrap_draws, mean_aucs

# With fewer surgeons in a class, a bootstrap of them misses the true AUC too often.
SURGEONS_FOR_INTERVALS = 10


@dataclass(frozen=True)
class Figures:
    """Every interval counts surgeons. Where they are too few, or are not named, there is none."""

    auc: float
    auc_ci: Interval | None
    replicates: np.ndarray | None  # of the AUC; every method gets the same draws
    roc: tuple[np.ndarray, np.ndarray] | None  # for two classes
    confusions: np.ndarray  # by surgeon, true class and likeliest class
    reliability: Reliability

    @property
    def auc_text(self) -> str:
        if self.auc_ci is None:
            return f"{self.auc:.2f}"
        return f"{self.auc:.2f} ({self.auc_ci[0]:.2f} to {self.auc_ci[1]:.2f})"

    @property
    def confusion(self) -> np.ndarray:
        return self.confusions.sum(0)

    def accuracies(self) -> dict[str, Proportion | None]:
        return self._as_shown(accuracies(self.confusions))

    def against_rest(self, label: int) -> dict[str, Proportion | None]:
        return self._as_shown(against_rest(self.confusions, label))

    def _as_shown(self, shares: dict[str, Proportion | None]) -> dict[str, Proportion | None]:
        if self.auc_ci is not None:
            return shares
        return {name: share and Proportion(share.value) for name, share in shares.items()}


def has_enough_surgeons(labels: np.ndarray, surgeons: np.ndarray) -> bool:
    """For intervals, in every class that occurs."""
    return all(len(set(surgeons[labels == label])) >= SURGEONS_FOR_INTERVALS for label in set(labels))


def figures_of(
    labels: np.ndarray,
    blocks: Sequence[Block],
    pooled: bool,
    surgeons: np.ndarray,
    bootstraps: int,
    seed: int,
    order: np.ndarray | None = None,
) -> Figures | None:
    """`blocks` are the test folds' predictions, of scored videos only. None if no two classes can be compared."""
    together = np.concatenate([indices for indices, _ in blocks]), np.concatenate([rows for _, rows in blocks])
    if not (duels := all_duels(labels, [together] if pooled else blocks, order)):
        return None
    classes = together[1].shape[1]
    sums = np.zeros((len(labels), classes))
    np.add.at(sums, *together)
    tested = np.unique(together[0])
    means = (sums[tested] / sums[tested].sum(1, keepdims=True)).round(9)

    names, surgeon_of = np.unique(surgeons, return_inverse=True)
    confusions = np.zeros((len(names), classes, classes), int)
    np.add.at(confusions, (surgeon_of[tested], labels[tested], means.argmax(1)), 1)
    replicates = interval = None
    if has_enough_surgeons(labels[tested], surgeons[tested]):
        replicates = mean_aucs(duels, bootstrap_draws(surgeons, bootstraps, seed))
        interval = auc_interval(replicates, duels, surgeons)
    return Figures(
        auc=float(mean_aucs(duels, np.ones((1, len(labels))))[0]),
        auc_ci=interval,
        replicates=replicates,
        roc=duels[0].roc() if classes == 2 else None,
        confusions=confusions,
        reliability=reliability(labels[tested], means),
    )
