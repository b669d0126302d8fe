"""Teaches an encoder which pictures are like its training videos', so that other footage gets no score."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import Tensor

from ...models.encoder import Encoder

# A few dozen videos show few of the ways in which the next will differ.
RIDGE = 0.01
FOLDS = 20
# The engine withholds a clip by its upper quartile. A few odd videos must not let all footage in.
OF_FRAMES, OF_VIDEOS, MARGIN = 0.75, 0.75, 1.4


@torch.no_grad()
def learn_familiarity(encoder: Encoder, appearances: Sequence[Tensor], groups: Sequence[str]) -> None:
    """The limit is how far a video lies from the others when its group, a surgeon if known, is left out."""
    distances = []
    for known, new in GroupKFold(min(FOLDS, len(set(groups)))).split(np.zeros(len(groups)), groups=groups):
        encoder.learn_appearance(torch.cat([appearances[at] for at in known]), RIDGE)
        distances += [encoder.novelty(appearances[at]).quantile(OF_FRAMES).item() for at in new]
    encoder.learn_appearance(torch.cat(list(appearances)), RIDGE)
    encoder.whitening /= MARGIN * float(np.quantile(distances, OF_VIDEOS))
