"""The trunk of MobileNetV4-Conv-Small (Qin et al. 2024), laid out so that timm's ImageNet weights load in order."""

import torch
from torch import Tensor, nn

from .blocks import conv_norm

WIDTHS = (32, 64, 96, 128)
# For each block: the kernels of the depthwise filters before and after the expansion (0 for none), and its ratio.
SIXTEENTH = [(5, 5, 3), *[(0, 3, 2)] * 4, (3, 0, 4)]
THIRTY_SECOND = [(3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)]


class Depthwise(nn.Conv2d):
    def __init__(self, width: int, kernel: int, stride: int = 1) -> None:
        super().__init__(width, width, kernel, stride, kernel // 2, groups=width, bias=False)
        # On a CPU, the gradients of such filters take up to 200 times as long in bfloat16.
        self._needs_float32 = kernel > 3 or stride > 1

    def forward(self, input: Tensor) -> Tensor:
        if not (self._needs_float32 and input.is_cpu and input.dtype == torch.bfloat16):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).bfloat16()


class InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, before: int, after: int, ratio: int) -> None:
        super().__init__()
        wide = inputs * ratio
        self._keeps_shape = stride == 1
        self.body = nn.Sequential(
            *([Depthwise(inputs, before), nn.BatchNorm2d(inputs)] if before else []),
            conv_norm(inputs, wide, 1),
            *([Depthwise(wide, after, stride), nn.BatchNorm2d(wide), nn.ReLU(inplace=True)] if after else []),
            conv_norm(wide, outputs, 1, relu=False),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.body(maps) if self._keeps_shape else self.body(maps)


def _stage(inputs: int, outputs: int, blocks: list[tuple[int, int, int]]) -> nn.Sequential:
    first = InvertedBottleneck(inputs, outputs, 2, *blocks[0])
    return nn.Sequential(first, *(InvertedBottleneck(outputs, outputs, 1, *block) for block in blocks[1:]))


class MobileNet(nn.Module):
    """Normalised pictures to maps of WIDTHS channels, at 1/4, 1/8, 1/16 and 1/32 of their size."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                nn.Sequential(conv_norm(3, 32, 3, 2), conv_norm(32, 32, 3, 2), conv_norm(32, 32, 1)),
                nn.Sequential(conv_norm(32, 96, 3, 2), conv_norm(96, 64, 1)),
                _stage(64, 96, SIXTEENTH),
                _stage(96, 128, THIRTY_SECOND),
            ]
        )

    def forward(self, maps: Tensor) -> list[Tensor]:
        return [maps := stage(maps) for stage in self.stages]
