"""The tracker: HRNet with maps of the tips, limbus, pupil and instruments, and sub-pixel peaks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configs import TrackerSettings
from .blocks import conv_norm
from .hrnet import STRIDE, HRNet, TrunkHRNet

TIPS, LIMBUS, PUPIL, INSTRUMENT = range(4)
PEAKS = 4
PEAK_RADIUS = 2
# Wide enough for a blurred peak: a window that cuts one off makes the centroid jump with the window.
CENTROID_RADIUS = 3


def cell_centres(cells: int) -> Tensor:
    """The picture's pixel coordinate at the centre of each cell along one side of a map."""
    return torch.arange(cells) * STRIDE + (STRIDE - 1) / 2


def find_peaks(logits: Tensor, count: int = PEAKS) -> Tensor:
    """Heatmap logits (batch, rows, columns) to the strongest peaks (batch, count, [x, y, confidence]) in pixels."""
    _, rows, columns = logits.shape
    local_best = functional.max_pool2d(logits[:, None], 2 * PEAK_RADIUS + 1, 1, PEAK_RADIUS)[:, 0]
    best, cell = torch.where(logits >= local_best, logits, -100.0).flatten(1).topk(count)
    confidence = best.sigmoid()

    steps = torch.arange(-CENTROID_RADIUS, CENTROID_RADIUS + 1, device=logits.device)
    side = 2 * CENTROID_RADIUS + 1
    peak_row = cell // columns
    row = peak_row[..., None] + steps[:, None].expand(side, side).flatten()
    column = (cell - peak_row * columns)[..., None] + steps[None].expand(side, side).flatten()
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    around = (row.clamp(0, rows - 1) * columns + column.clamp(0, columns - 1)).flatten(1)
    heat = logits.flatten(1).gather(1, around).sigmoid().view_as(row)
    # Cells fade in as they rise above a share of the peak, so the centroid does not jump when the peak changes cell.
    weights = (heat - 0.3 * confidence[..., None]).relu() * inside + 1e-12
    centroid = torch.stack([(weights * column).sum(-1), (weights * row).sum(-1)], -1) / weights.sum(-1, keepdim=True)
    return torch.cat([centroid * STRIDE + (STRIDE - 1) / 2, confidence[..., None]], -1)


class Tracker(nn.Module):
    def __init__(self, settings: TrackerSettings) -> None:
        super().__init__()
        width = settings.widths[0]
        self._keypoints = len(settings.keypoints)
        self.backbone = TrunkHRNet(settings) if settings.trunk == "mobilenet" else HRNet(settings)
        # Tips and instruments are rare: starting from that saves the first part of training.
        priors = torch.tensor([-5.0] * self._keypoints or [-5.0, 0.0, -1.0, -3.0])
        maps = nn.Conv2d(2 * width, len(priors), 1)
        maps.bias = nn.Parameter(priors)
        self.head = nn.Sequential(conv_norm(width, 2 * width, 3), maps)

    def maps(self, pictures: Tensor) -> Tensor:
        """uint8 pictures to the logits of TIPS, LIMBUS, PUPIL and INSTRUMENT, or of each named keypoint."""
        return self.head(self.backbone(pictures))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """uint8 pictures to peaks, and to the logits of lying inside the limbus, the pupil and an instrument.

        Named keypoints have one peak each, in order, and their own maps.
        """
        maps = self.maps(pictures)
        if self._keypoints:
            return find_peaks(maps.flatten(0, 1), 1).view(-1, self._keypoints, 3), maps
        return find_peaks(maps[:, TIPS]), maps[:, LIMBUS:]
