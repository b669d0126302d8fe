"""What the tracker is trained to reduce."""

from torch import Tensor
from torch.nn import functional

from ...models.tracker import INSTRUMENT, LIMBUS, PUPIL, TIPS


def focal_loss(logits: Tensor, heat: Tensor, weights: Tensor, positive_weight: float) -> Tensor:
    """The weighted focal loss, on soft targets."""
    entropy = functional.binary_cross_entropy_with_logits(logits, heat, weights, reduction="none")
    return 150 * (entropy * (logits.sigmoid() - heat) ** 2 * (1 + (positive_weight - 1) * heat)).mean()


def tracker_loss(logits: Tensor, targets: Tensor, weights: Tensor, positive_weight: float) -> Tensor:
    """Focal loss on the tips; plain cross-entropy on the masks."""
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="none").mean((0, 2, 3))
    masks = entropy[LIMBUS] + 0.5 * entropy[PUPIL] + 2 * entropy[INSTRUMENT]
    return focal_loss(logits[:, TIPS], targets[:, TIPS], weights[:, TIPS], positive_weight) + masks
