"""Sequential forward selection."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.class_weight import compute_sample_weight

RIDGE = 10.0


class ForwardSelection(TransformerMixin, BaseEstimator):
    def __init__(self, count: int) -> None:
        self.count = count

    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        self.columns_ = forward_selection(features, labels, self.count)
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        return features[:, self.columns_]


def forward_selection(features: np.ndarray, labels: np.ndarray, count: int) -> list[int]:
    """Each step adds the column that most lowers a ridge classifier's squared error on each row left out in turn.

    That error has a closed form, and so has its change by one column, so all are tried at once. Columns should be
    standardised. Classes count equally.
    """
    weights = np.sqrt(compute_sample_weight("balanced", labels))[:, None]
    columns, targets = weights * features, weights * np.where(labels[:, None] == np.unique(labels), 1.0, -1.0)
    # The inverse of the regularised Gram matrix, at first of a constant column alone.
    inverse = np.linalg.inv(weights @ weights.T + RIDGE * np.eye(len(labels)))
    solved, duals, diagonal = inverse @ columns, inverse @ targets, inverse.diagonal()[:, None]
    chosen: list[int] = []
    for _ in range(min(count, features.shape[1])):
        steps = solved / (1 + np.einsum("ij,ij->j", columns, solved))
        diagonals = diagonal - steps * solved
        errors = np.zeros(features.shape[1])
        for dual in duals.T:
            errors += (((dual[:, None] - steps * (dual @ columns)) / diagonals) ** 2).sum(0)
        errors[chosen] = np.inf
        chosen.append(best := int(errors.argmin()))
        step, column = steps[:, [best]], columns[:, best]
        solved, duals, diagonal = (
            solved - step * (column @ solved),
            duals - step * (column @ duals),
            diagonals[:, [best]],
        )
    return chosen
