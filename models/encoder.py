"""The attention network's ResNet, which encodes each frame once."""

import torch
from torch import Tensor, nn

from ..configs import AttentionSettings
from .blocks import conv_norm, normalise, residual_stage

POSITION_UNIT_PX = 64
APPEARANCE_STAGES = 2


class Encoder(nn.Module):
    """uint8 pictures to feature maps (batch, rows, columns, width), and to how unfamiliar each picture looks."""

    usual_appearance: Tensor
    whitening: Tensor

    def __init__(self, settings: AttentionSettings) -> None:
        super().__init__()
        width = settings.widths[0]
        self.stem = conv_norm(3, width, 7, 2).append(nn.MaxPool2d(3, 2, 1))
        self.stages = nn.ModuleList()
        appearance_width = 2 * width
        for index, (planes, depth) in enumerate(zip(settings.widths, settings.depths, strict=True)):
            stage, width = residual_stage(width, planes, depth, 2 if index else 1, settings.bottleneck)
            self.stages.append(stage)
            appearance_width += 2 * width * (index < APPEARANCE_STAGES)
        self.stride = 2 ** (len(self.stages) + 1)
        self.width = settings.feature_width or width
        self.narrow = nn.Conv2d(width, self.width, 1) if settings.feature_width else None
        self.register_buffer("usual_appearance", torch.zeros(appearance_width))
        self.register_buffer("whitening", torch.zeros(appearance_width, appearance_width))

    def describe(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps, and the appearance: the means and spreads of the early layers' channels."""
        levels = [self.stem(normalise(pictures))]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        appearance = []
        for maps in levels[: APPEARANCE_STAGES + 1]:
            mean, square = maps.float().mean((2, 3)), maps.float().square().mean((2, 3))
            appearance += [mean, (square - mean**2).clamp(min=1e-6).sqrt()]
        if self.narrow is None:
            return levels[-1].permute(0, 2, 3, 1), torch.cat(appearance, 1)
        # Attention pools places away, and a narrow network has no channels to spare for learning where it is:
        # the first two channels are offsets from the cell's own place.
        features = self.narrow(levels[-1]).float().permute(0, 2, 3, 1)
        rows, columns = (torch.arange(n, device=features.device) - (n - 1) / 2 for n in features.shape[1:3])
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
        positions = (places + features[..., :2]) * self.stride / POSITION_UNIT_PX
        return torch.cat([positions, features[..., 2:]], -1), torch.cat(appearance, 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features, appearance = self.describe(pictures)
        return features, self.novelty(appearance)

    def novelty(self, appearance: Tensor) -> Tensor:
        """The Mahalanobis distance from the training pictures. Above 1 is unlike them."""
        return ((appearance - self.usual_appearance) @ self.whitening).square().sum(1).sqrt()

    def learn_appearance(self, appearances: Tensor) -> None:
        """Fit on the first half of the rows, and put the limit where it admits 99% of the second."""
        fitting, checking = appearances.double().chunk(2)
        variances, axes = torch.linalg.eigh(fitting.T.cov())
        self.usual_appearance.copy_(fitting.mean(0))
        self.whitening.copy_(axes / (variances + 1e-4 * variances.mean()).sqrt())
        self.whitening /= self.novelty(checking.float()).quantile(0.99)
