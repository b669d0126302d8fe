"""How a frozen encoder's maps change from step to step. Nothing in it is learnt, so its output can be cached."""

import torch
from torch import Tensor, nn

# This many cells of the encoder's map, each way, are one place to attend to.
POOL = 4
APPEARANCE_WIDTH = 16
# About what a codec's noise changes in a still picture. Differences below it would tell of the recorder.
NOISE_FLOOR = 0.1


class Change(nn.Module):
    """Maps (batch, steps, rows, columns, width) to coarser ones, for each step that has all its lags behind it.

    For each lag, the first channels hold the greatest and the mean logarithm of the change: how fast something
    moves there, and whether it keeps going or only shakes. No direction is in them. The rest hold its appearance.
    """

    def __init__(self, lags: tuple[int, ...], feature_width: int) -> None:
        super().__init__()
        self.lags, self.lead = lags, max(lags)
        self.motion_width = 2 * len(lags)
        self.width = self.motion_width + min(APPEARANCE_WIDTH, feature_width)

    def forward(self, maps: Tensor) -> Tensor:
        now = maps[:, self.lead :]
        squares = torch.stack([(now - maps[:, self.lead - lag : -lag]).square().sum(-1) for lag in self.lags], -1)
        changes, looks = _places((squares + NOISE_FLOOR**2).log()), _places(now[..., :APPEARANCE_WIDTH])
        return torch.cat([changes.amax((3, 5)), changes.mean((3, 5)), looks.mean((3, 5))], -1)


def _places(maps: Tensor) -> Tensor:
    """Axes 3 and 5 run over each place's cells."""
    rows, columns = maps.shape[2] // POOL, maps.shape[3] // POOL
    return maps[:, :, : rows * POOL, : columns * POOL].unflatten(3, (columns, POOL)).unflatten(2, (rows, POOL))
