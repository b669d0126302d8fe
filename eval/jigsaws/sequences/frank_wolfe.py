"""A structured SVM, by block-coordinate Frank-Wolfe (Lacoste-Julien et al. 2013)."""

from collections.abc import Callable

import numpy as np

# For the weights and an example's number: how the true labelling's features exceed those of the labelling that
# violates the margin most, and that one's loss.
Oracle = Callable[[np.ndarray, int], tuple[np.ndarray, float]]


def structured_svm(oracle: Oracle, examples: int, width: int, regularisation: float, passes: int) -> np.ndarray:
    """Minimises `regularisation` / 2 times the squared weights, plus the mean hinge loss."""
    weights, average = np.zeros(width), np.zeros(width)
    blocks, losses, rng = np.zeros((examples, width)), np.zeros(examples), np.random.default_rng(0)
    for step, at in enumerate(np.concatenate([rng.permutation(examples) for _ in range(passes)]).tolist()):
        excess, loss = oracle(weights, at)
        towards, gain = excess / (regularisation * examples) - blocks[at], loss / examples - losses[at]
        gap, curvature = gain - regularisation * (towards @ weights), regularisation * (towards @ towards)
        share = min(max(gap / curvature, 0.0), 1.0) if curvature else float(gap > 0)
        towards *= share
        blocks[at] += towards
        weights += towards
        losses[at] += share * gain
        # Later steps weigh more. This average converges much faster than the weights do.
        average += 2 / (step + 2) * (weights - average)
    return average
