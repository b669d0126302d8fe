"""The layers that HRNet and ResNet share."""

from torch import Tensor, nn
from torch.nn import functional


def normalise(pictures: Tensor) -> Tensor:
    """uint8 RGB (batch, height, width, 3) to floats around zero (batch, 3, height, width)."""
    return (pictures.permute(0, 3, 1, 2).float() - 115) / 60


def relative_light(pictures: Tensor) -> Tensor:
    """The logarithm of each colour over the light around it, for sides that are multiples of 8. Black gives zero.

    No lamp or white balance changes it, and dark steel on a dark lens stands out as well as on a red reflex.
    """
    pixels = pictures.permute(0, 3, 1, 2).float()
    red, green, blue = pixels.split(1, 1)
    logarithms, lit = (pixels + 10).log(), (red + green + blue).clamp(max=1)
    # The means of 8x8 blocks, which ONNX Runtime's own pooling takes several times as long over.
    sums, shares = (
        maps.unflatten(2, (-1, 8)).mean(3).unflatten(3, (-1, 8)).mean(4) for maps in (logarithms * lit, lit)
    )
    near = functional.avg_pool2d(sums, 3, 1, 1) / (functional.avg_pool2d(shares, 3, 1, 1) + 1e-3)
    overall = sums.mean((2, 3), keepdim=True) / (shares.mean((2, 3), keepdim=True) + 1e-4)
    light = functional.interpolate(0.75 * near + 0.25 * overall, scale_factor=8, mode="bilinear")
    return (logarithms - light) * (4 * lit)


def conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1, relu: bool = True) -> nn.Sequential:
    layers = nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))
    return layers.append(nn.ReLU(inplace=True)) if relu else layers


class Residual(nn.Module):
    """A basic block, or a bottleneck whose output is four times `width`."""

    def __init__(self, inputs: int, width: int, stride: int = 1, bottleneck: bool = False) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        if bottleneck:
            body = [conv_norm(inputs, width, 1), conv_norm(width, width, 3, stride)]
        else:
            body = [conv_norm(inputs, width, 3, stride)]
        self.body = nn.Sequential(*body, conv_norm(width, self.outputs, 1 if bottleneck else 3, relu=False))
        same_shape = stride == 1 and inputs == self.outputs
        self.shortcut = nn.Identity() if same_shape else conv_norm(inputs, self.outputs, 1, stride, relu=False)

    def forward(self, maps: Tensor) -> Tensor:
        return (self.body(maps) + self.shortcut(maps)).relu()


def residual_stage(inputs: int, width: int, depth: int, stride: int, bottleneck: bool) -> tuple[nn.Sequential, int]:
    """`depth` blocks, of which the first strides, and the number of channels that they give."""
    stage = nn.Sequential()
    for index in range(depth):
        block = Residual(inputs, width, stride if index == 0 else 1, bottleneck)
        stage.append(block)
        inputs = block.outputs
    return stage, inputs
