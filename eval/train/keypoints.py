"""Trains named keypoints from nothing, by the recipe of Hira et al."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pydantic import JsonValue
from rich.progress import Progress
from torch import Tensor

from ...configs import Settings
from ...export.run import HeldOut, Run, finish_tracker_run
from ...models.tracker import Tracker
from ...stream import InputError
from ...stream.engine.perception import TipFinder
from ..datasets.annotations.shapes import Annotated
from ..datasets.keypoints import Posed, augmented, mirrored_order, places_of, read_posed
from ..datasets.labelled import Labelled, digest
from .held_out import finder_of
from .loading import spare_cores
from .loop import fit, mixed_precision
from .losses import focal_loss

EXPORT_SAMPLES = 32


def train_keypoints(
    labelled: Labelled, out: Path, names: Sequence[str], settings: Settings, device: torch.device, progress: Progress
) -> HeldOut:
    recipe = settings.keypoint_training
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        raise InputError(f"--keypoints: expected different names between commas, got {','.join(names)}")
    changes = {"keypoints": tuple(names), "trunk": "none", "eye_crop": 0, "tip_threshold": recipe.threshold}
    shape = settings.tracker.model_copy(update=changes)
    for note in labelled.notes:
        progress.console.print(note)

    def read(pictures: list[Annotated]) -> list[Posed]:
        frames = progress.track(pictures, description="frames")
        return [read_posed(p, at, shape.size_wh) for p in frames if (at := places_of(p, names)) is not None]

    training, held_out = read(labelled.training), read(labelled.held_out)
    if unseen := [name for at, name in enumerate(names) if all(np.isnan(posed.places[at]) for posed in training)]:
        present = sorted(
            {name for picture in labelled.training for points in picture.objects for name in points if name}
        )
        has = ", ".join(present) or f"no names, and no frame has exactly {len(names)} points"
        raise InputError(f"--keypoints: no point is named {', '.join(unseen)}; the labels have {has}")
    if passed_over := len(labelled.training + labelled.held_out) - len(training + held_out):
        progress.console.print(f"Frames passed over, as their unnamed points are not {len(names)}: {passed_over}.")
    inputs = digest((posed.places.round(1), posed.picture.sum()) for posed in training)
    run_settings = settings.model_copy(update={"tracker": shape})
    Run(kind="tips", settings=run_settings, data=labelled.data(), inputs=inputs).begin(out)

    torch.manual_seed(0)
    tracker, mirror = Tracker(shape).to(device), mirrored_order(names)
    before = _score(finder_of(tracker, shape), held_out)

    def loss_of_batch(pictures: Tensor, heat: Tensor) -> Tensor:
        with mixed_precision(device):
            logits = tracker.maps(pictures)
        return focal_loss(logits.float(), heat, torch.ones_like(heat), recipe.positive_weight)

    fit(
        tracker,
        partial(_draw_batch, training, mirror, recipe.batch),
        loss_of_batch,
        recipe.steps,
        recipe.learning_rate,
        out / "tracker.pt",
        progress,
        weight_decay=0,
        workers=spare_cores(device),
    )
    scores = HeldOut(before=before, after=_score(finder_of(tracker, shape), held_out), caveat=labelled.caveat)
    samples = training[:: max(1, len(training) // EXPORT_SAMPLES)]
    finish_tracker_run(out, tracker, [posed.picture for posed in samples], scores)
    return scores


def _draw_batch(
    frames: list[Posed], mirror: list[int] | None, count: int, rng: np.random.Generator, _step: int
) -> list[np.ndarray]:
    samples = [augmented(frames[index], mirror, rng) for index in rng.integers(len(frames), size=count)]
    return [np.stack(part) for part in zip(*samples, strict=True)]


def _score(finder: TipFinder, frames: list[Posed]) -> dict[str, JsonValue] | None:
    """Every labelled point counts, at the network's best place for it. Errors are in the labels' pixels."""
    errors, found = [], []
    for posed in frames:
        for tip, place in zip(finder.keypoints(posed.picture, posed.size_wh).values(), posed.places, strict=True):
            if not np.isnan(place):
                errors.append(abs(complex(tip.x, tip.y) - place))
                found.append(tip.confidence >= finder.settings.tip_threshold)
    if not errors:
        return None
    median, p90 = np.percentile(errors, [50, 90]).round(1).tolist()
    share = round(float(np.mean(found)), 3)
    return {
        "frames": len(frames),
        "points": len(errors),
        "median_error_px": median,
        "p90_error_px": p90,
        "reported": share,
    }
