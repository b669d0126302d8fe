"""The attention network's ResNet, which encodes each frame once."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configs import AttentionSettings
from .blocks import conv_norm, normalise, residual_stage

POSITION_UNIT_PX = 64
APPEARANCE_LEVELS = 3


class Encoder(nn.Module):
    """uint8 pictures to feature maps (batch, rows, columns, width), and to how unfamiliar each picture looks."""

    usual_appearance: Tensor
    whitening: Tensor

    def __init__(self, settings: AttentionSettings) -> None:
        super().__init__()
        widths = [settings.widths[0]]
        self.levels = nn.ModuleList([conv_norm(3, widths[0], 7, 2).append(nn.MaxPool2d(3, 2, 1))])
        for index, (planes, depth) in enumerate(zip(settings.widths, settings.depths, strict=True)):
            stage, width = residual_stage(widths[-1], planes, depth, 2 if index else 1, settings.bottleneck)
            self.levels.append(stage)
            widths.append(width)
        self.stride = 2 ** len(self.levels)
        self.width = settings.feature_width or widths[-1]
        self._is_frozen = bool(settings.change_lags)
        self.narrow = nn.Conv2d(widths[-1], self.width, 1, bias=not self._is_frozen) if settings.feature_width else None
        if self.narrow and self._is_frozen:
            # A random projection keeps distances, and unlike a fitted one has seen no test video.
            nn.init.orthogonal_(self.narrow.weight, (widths[-1] / self.width) ** 0.5)
        appearance_width = 2 * sum(widths[:APPEARANCE_LEVELS])
        self.register_buffer("usual_appearance", torch.zeros(appearance_width))
        self.register_buffer("whitening", torch.zeros(appearance_width, appearance_width))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features, appearance = self.look(pictures)
        return features, self.novelty(appearance)

    def look(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The features and the appearance."""
        levels = self._levels(pictures)
        return self._features(levels[-1]), _appearance(levels)

    def features(self, pictures: Tensor) -> Tensor:
        return self._features(self._levels(pictures)[-1])

    def novelty(self, appearance: Tensor) -> Tensor:
        """The Mahalanobis distance from the training pictures. Above 1 is unlike them."""
        return ((appearance - self.usual_appearance) @ self.whitening).square().sum(1).sqrt()

    def learn_appearance(self, appearances: Tensor, ridge: float) -> None:
        """No direction counts as varying less than `ridge` times the mean. Divide `whitening` by the limit next."""
        variances, axes = torch.linalg.eigh(appearances.double().T.cov())
        self.usual_appearance.copy_(appearances.mean(0))
        self.whitening.copy_(axes / (variances + ridge * variances.mean()).sqrt())

    def _levels(self, pictures: Tensor) -> list[Tensor]:
        levels = [normalise(pictures)]
        for level in self.levels:
            levels.append(level(levels[-1]))
        return levels[1:]

    def _features(self, maps: Tensor) -> Tensor:
        if self.narrow is None:
            return maps.permute(0, 2, 3, 1)
        if self._is_frozen:  # Unit length, so that a dim picture changes as much as a bright one.
            return self.narrow(functional.normalize(maps, eps=1e-6)).permute(0, 2, 3, 1)
        # Attention pools places away, and a narrow network has no channels to spare for learning where it is:
        # the first two channels are offsets from the cell's own place.
        features = self.narrow(maps).float().permute(0, 2, 3, 1)
        rows, columns = (torch.arange(n, device=features.device) - (n - 1) / 2 for n in features.shape[1:3])
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
        positions = (places + features[..., :2]) * self.stride / POSITION_UNIT_PX
        return torch.cat([positions, features[..., 2:]], -1)


def _appearance(levels: list[Tensor]) -> Tensor:
    """The means and spreads of the early layers' channels: colour and texture, whatever lies where."""
    parts = []
    for maps in levels[:APPEARANCE_LEVELS]:
        mean, square = maps.mean((2, 3)), maps.square().mean((2, 3))
        parts += [mean, (square - mean**2).clamp(min=1e-6).sqrt()]
    return torch.cat(parts, 1)
