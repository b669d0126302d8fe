"""HRNet (Sun et al. 2019): branches at four resolutions that keep exchanging what they see."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from torch import Tensor, nn

from ..configs import TrackerSettings
from .blocks import conv_norm, normalise, relative_light, residual_stage
from .mobilenet import WIDTHS, MobileNet

STRIDE = 4


def _resample(widths: Sequence[int], source: int, target: int) -> nn.Module:
    """Bring one branch's maps to the width and resolution of another."""
    if source == target:
        return nn.Identity()
    if source > target:
        narrow = conv_norm(widths[source], widths[target], 1, relu=False)
        return narrow.append(nn.Upsample(scale_factor=2 ** (source - target)))
    halvings = [conv_norm(widths[source], widths[source], 3, 2) for _ in range(target - source - 1)]
    return nn.Sequential(*halvings, conv_norm(widths[source], widths[target], 3, 2, relu=False))


class Exchange(nn.Module):
    """Residual blocks on every branch, then each of the first `outputs` branches takes the sum of all."""

    def __init__(self, widths: Sequence[int], blocks: int, outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(residual_stage(width, width, blocks, 1, False)[0] for width in widths)
        self.links = nn.ModuleList(
            _resample(widths, source, target) for target in range(outputs) for source in range(len(widths))
        )

    def forward(self, branches: list[Tensor]) -> list[Tensor]:
        branches = [blocks(maps) for blocks, maps in zip(self.branches, branches, strict=True)]
        count = len(branches)
        parts = [link(branches[index % count]) for index, link in enumerate(self.links)]
        return [reduce(Tensor.add, parts[first : first + count]).relu() for first in range(0, len(parts), count)]


class HRNet(nn.Module):
    """uint8 pictures to the finest branch's maps, at 1/STRIDE of the picture's size."""

    def __init__(self, settings: TrackerSettings) -> None:
        super().__init__()
        first, second = settings.stem_widths
        widths = settings.widths
        bottlenecks, stem_width = residual_stage(second, second, settings.bottlenecks, 1, True)
        self.stem = nn.Sequential(conv_norm(3, first, 3, 2), conv_norm(first, second, 3, 2), bottlenecks)
        self.finest = conv_norm(stem_width, widths[0], 3)
        self.coarser = nn.ModuleList(conv_norm(a, b, 3, 2) for a, b in pairwise([stem_width, *widths[1:]]))
        self.stages = nn.ModuleList()
        for branches, modules in enumerate(settings.modules, start=2):
            outputs = [branches] * modules
            if branches == len(widths):
                outputs[-1] = 1
            self.stages.append(nn.Sequential(*(Exchange(widths[:branches], settings.blocks, n) for n in outputs)))

    def forward(self, pictures: Tensor) -> Tensor:
        coarsest = self.stem(normalise(pictures))
        branches = [self.finest(coarsest)]
        for coarser, stage in zip(self.coarser, self.stages, strict=True):
            branches = stage([*branches, coarser(coarsest)])
            coarsest = branches[-1]
        return branches[0]


class TrunkHRNet(nn.Module):
    """HRNet's last stage, on four branches that come from a trunk which can be pretrained."""

    def __init__(self, settings: TrackerSettings) -> None:
        super().__init__()
        self.trunk = MobileNet()
        self.narrowing = nn.ModuleList(conv_norm(a, b, 1) for a, b in zip(WIDTHS, settings.widths, strict=True))
        outputs = [len(WIDTHS)] * (settings.modules[-1] - 1) + [1]
        self.stage = nn.Sequential(*(Exchange(settings.widths, settings.blocks, count) for count in outputs))

    def forward(self, pictures: Tensor) -> Tensor:
        branches = self.trunk(relative_light(pictures))
        return self.stage([narrow(maps) for narrow, maps in zip(self.narrowing, branches, strict=True)])[0]
