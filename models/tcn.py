"""The temporal convolutional network on tip velocities (Kim et al. 2019)."""

from itertools import pairwise

from torch import Tensor, nn

from ..configs import TcnSettings

USUAL_SPEED_MM_S = 4.0


class Tcn(nn.Module):
    """Velocities in mm/s (batch, steps, x and y of each point), of any length, to class logits."""

    def __init__(self, settings: TcnSettings, classes: int = 2, points: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for depth, (inputs, outputs) in enumerate(pairwise([2 * points, *settings.widths])):
            # Halving the rate in each layer lets a few layers span a whole grasp.
            convolution = nn.Conv1d(inputs, outputs, settings.kernel, 2 if depth else 1, settings.kernel // 2)
            self.layers.extend([convolution, nn.ReLU(), nn.BatchNorm1d(outputs)])
        self.classify = nn.Linear(settings.widths[-1], classes)

    def forward(self, velocities: Tensor) -> Tensor:
        # Squashing keeps one quick withdrawal from outweighing the slow work.
        return self.classify(self.layers((velocities / USUAL_SPEED_MM_S).tanh().transpose(1, 2)).mean(2))
