"""Compares a bundle, as the engine runs it, with the PyTorch networks that it came from."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from ..models.skill import EXPERT
from ..models.tracker import Tracker
from ..stream.bundle import Networks

LIMITS = {"px": 0.5, "probability": 1e-3}
HALF_LIMITS = {"px": 1.0, "probability": 1e-2}


class ExportError(ValueError):
    """The ONNX graphs do not give what PyTorch gives."""


def _passed(errors: dict[str, list[float]], limits: dict[str, float]) -> dict[str, float]:
    """The worst of each error. Each name ends with its unit."""
    worst = {name: float(np.max(values)) for name, values in errors.items() if values}
    for name, error in worst.items():
        limit = limits[name.rsplit("_", 1)[1]]
        if not error <= limit:
            raise ExportError(f"ONNX differs from PyTorch: {name} is off by {error:.3g}, and the limit is {limit}")
    return worst


@torch.no_grad()
def check_tracker(
    tracker: Tracker, networks: Networks, pictures: Iterable[np.ndarray], limits: dict[str, float] = LIMITS
) -> dict[str, float]:
    errors: dict[str, list[float]] = {"tip_px": [], "tip_probability": [], "region_probability": []}
    for picture in pictures:
        wanted_peaks, wanted_regions = (output[0] for output in tracker(torch.from_numpy(picture[None])))
        peaks, regions = map(torch.from_numpy, networks.track(picture))
        # Weak peaks tie, and may then come in any order; the strongest is compared however weak it is.
        strong = wanted_peaks[:, 2] >= min(0.1, wanted_peaks[0, 2].item())
        distances = (wanted_peaks[strong, None, :2] - peaks[None, :, :2]).norm(dim=2)
        errors["tip_px"].append(distances.amin(1).max().item())
        errors["tip_probability"].append((wanted_peaks[:, 2] - peaks[:, 2])[strong].abs().max().item())
        errors["region_probability"].append((wanted_regions.sigmoid() - regions.sigmoid()).abs().max().item())
    return _passed(errors, limits)


@torch.no_grad()
def check_skill(
    skill: nn.Module,
    networks: Networks,
    clips: np.ndarray,
    velocities: Iterable[np.ndarray],
    limits: dict[str, float] = LIMITS,
) -> dict[str, float]:
    """`skill` holds `attention` if there are clips, and `tcn` if there are velocities."""
    errors: dict[str, list[float]] = {"attention_probability": [], "map_probability": [], "keypoints_probability": []}
    for clip in clips:
        wanted = skill.get_submodule("attention")(torch.from_numpy(clip[None]))
        expert, spatial, _ = networks.attend(np.stack([networks.encode(picture)[0] for picture in clip]))
        errors["attention_probability"].append(abs(wanted.logits[0].softmax(0)[EXPERT].item() - expert))
        errors["map_probability"].append(np.abs(wanted.spatial[0].numpy() - spatial).max())
    for index, whole in enumerate(velocities):
        # The graph must take any length.
        part = whole[: len(whole) // (index + 1)]
        wanted_expert = skill.get_submodule("tcn")(torch.from_numpy(part[None]))[0].softmax(0)[EXPERT].item()
        errors["keypoints_probability"].append(abs(wanted_expert - networks.rate_motion(part)))
    return _passed(errors, limits)
