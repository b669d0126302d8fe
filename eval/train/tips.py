"""Trains the tracker of tips and eye: anew, or on from a bundle's weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import load_model
from torch import Tensor

from ...configs import Settings, TipTrainingSettings, TrackerSettings
from ...export.bundle import TRACKER_WEIGHTS
from ...export.run import HeldOut, Run, finish_tracker_run
from ...models.hrnet import TrunkHRNet
from ...models.tracker import Tracker
from ...stream import Frame, InputError
from ...stream.bundle import Bundle, Networks, open_bundle
from ...stream.engine.letterbox import overview_of
from ...stream.engine.perception import TipFinder
from ...stream.video import same_video
from ..datasets.annotations.meaning import silhouettes_of
from ..datasets.annotations.shapes import Annotated
from ..datasets.labelled import Labelled, describe_names, digest, with_eye
from ..datasets.simulated import phantom_data, phantom_stills
from ..datasets.still import Still
from ..datasets.tip_batches import Batch, TipBatches
from ..phantom.seeds import training_seeds
from .held_out import finder_of, score_tips
from .loading import spare_cores
from .loop import fit, mixed_precision
from .losses import tracker_loss
from .pretrained import IMAGENET, load_imagenet

STORED_LIMBUS_PX, STORED_WIDTH_PX = 230, 350
STILLS_PER_PHANTOM = 6
EARLY_CLUTTER_SHARE, LATE_CLUTTER_SHARE = 0.2, 0.35
EXPORT_SAMPLES = 32


@dataclass(frozen=True)
class Schedule:
    """One cycle of the learning rate: small crops first, as they teach more for their cost, then the engine's own."""

    early_steps: int
    late_steps: int
    learning_rate: float
    phantom_cases: int


def train_tips(
    labelled: Labelled, out: Path, base: Bundle | None, settings: Settings, device: torch.device, progress: Progress
) -> HeldOut:
    """With no `base`, the network is new."""
    recipe, adapting = settings.tip_training, settings.adapting
    caveat = (base and _already_seen(base, labelled)) or labelled.caveat
    if base:
        schedule = Schedule(0, adapting.steps, adapting.learning_rate, adapting.phantom_cases)
    else:
        schedule = Schedule(recipe.steps, recipe.clutter_steps, recipe.learning_rate, recipe.phantom_cases)
    for note in labelled.notes + describe_names(labelled.training + labelled.pictureless):
        progress.console.print(note)
    eye_finder = TipFinder.of(Networks(base or open_bundle(), "cpu"))
    real = _training_stills(labelled, eye_finder, progress)
    held_out = list(_with_eyes(labelled, labelled.held_out, eye_finder))

    # The shaft rule reads the instrument map, which labels without masks cannot keep right.
    shape = base.tracker if base else settings.tracker
    shape = shape.model_copy(update={"needs_shaft": shape.needs_shaft and all(still.knows_masks for still in real)})
    torch.manual_seed(0)
    tracker, seeds = Tracker(shape), training_seeds("tips", schedule.phantom_cases)
    if base:
        load_model(tracker, base.files[TRACKER_WEIGHTS])
        data = base.tracker_data + labelled.data()
    else:
        data = [*labelled.data(), phantom_data(seeds)]
        if recipe.imagenet and isinstance(tracker.backbone, TrunkHRNet):
            load_imagenet(tracker.backbone.trunk)
            data.append(IMAGENET)
    inputs = digest([base and base.files_fingerprint, *((s.tips.round(1), s.limbus, s.rgb.sum()) for s in real)])
    Run(kind="tips", settings=settings.model_copy(update={"tracker": shape}), data=data, inputs=inputs).begin(out)

    silhouettes = [one for picture in labelled.training + labelled.pictureless for one in silhouettes_of(picture)]
    cases = progress.track(seeds, description="phantom frames")
    phantom = [still for seed in cases for still in phantom_stills(seed, STILLS_PER_PHANTOM)]
    batches = TipBatches(real, silhouettes, phantom, shape.eye_crop)
    _fit(tracker.to(device), shape, batches, schedule, settings, out / "tracker.pt", progress)

    limbus_mm, scores = settings.measures.limbus_mm, HeldOut()
    if held_out:
        before = base and score_tips(eye_finder, held_out, limbus_mm)
        scores = HeldOut(before=before, after=score_tips(finder_of(tracker, shape), held_out, limbus_mm), caveat=caveat)
    samples = real[:: max(1, len(real) // EXPORT_SAMPLES)] + phantom[:STILLS_PER_PHANTOM]
    finish_tracker_run(out, tracker, [overview_of(Frame.from_rgb(still.rgb), shape) for still in samples], scores)
    return scores


def _already_seen(base: Bundle, labelled: Labelled) -> str | None:
    """Why the held-out frames are no test of a bundle that began with these weights, if so."""
    learnt = {video for data in base.tracker_data for video in data.videos}
    held_out = {picture.surgery for picture in labelled.held_out}
    seen = ", ".join(sorted(name for name in held_out if any(same_video(name, video) for video in learnt)))
    if seen and labelled.left_out_by_name:
        raise InputError(f"--leave-out: {base.name} has already learnt from {seen}; add --fresh to start anew")
    return f"{base.name} had already learnt from {seen}, so these figures flatter it." if seen else None


def _with_eyes(labelled: Labelled, pictures: list[Annotated], finder: TipFinder) -> Iterator[tuple[Still, bool]]:
    """Each still, and whether the labels themselves say where its eye is, or that it has none."""
    for picture, still in zip(pictures, labelled.stills(pictures), strict=True):
        knows_eye = picture.no_eye or still.limbus is not None
        yield still if knows_eye else with_eye(still, finder), knows_eye


def _training_stills(labelled: Labelled, finder: TipFinder, progress: Progress) -> list[Still]:
    stills = progress.track(
        _with_eyes(labelled, labelled.training, finder), len(labelled.training), description="frames"
    )
    real = [
        still.scaled(STORED_LIMBUS_PX / still.limbus.long if still.limbus else STORED_WIDTH_PX / still.size_wh[0])
        for still, knows_eye in stills
        if still.limbus or knows_eye
    ]
    if not any(len(still.tips) for still in real):
        raise InputError(
            f"{labelled.training[0].image.parent}: no frame has both a tip and an eye;"
            " label the limbus too, or use --keypoints for pictures without an eye"
        )
    if passed_over := len(labelled.training) - len(real):
        progress.console.print(f"Frames passed over, as no limbus is labelled or found: {passed_over}.")
    return real


def _fit(
    tracker: Tracker,
    shape: TrackerSettings,
    batches: TipBatches,
    schedule: Schedule,
    settings: Settings,
    checkpoint: Path,
    progress: Progress,
) -> None:
    recipe, device = settings.tip_training, next(tracker.parameters()).device

    def loss_of_batch(pictures: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        with mixed_precision(device):
            logits = tracker.maps(pictures)
        return tracker_loss(logits.float(), targets, weights, recipe.positive_weight)

    fit(
        tracker,
        partial(_draw_batch, batches, recipe, shape.eye_crop, schedule.early_steps),
        loss_of_batch,
        schedule.early_steps + schedule.late_steps,
        schedule.learning_rate,
        checkpoint,
        progress,
        recipe.muon,
        workers=spare_cores(device),
    )


def _draw_batch(
    batches: TipBatches,
    recipe: TipTrainingSettings,
    eye_crop: int,
    early_steps: int,
    rng: np.random.Generator,
    step: int,
) -> Batch:
    is_early = step < early_steps
    side = recipe.crop if is_early else eye_crop or recipe.crop
    count = max(2, round(recipe.batch * (recipe.crop / side) ** 2))
    return batches.draw(rng, count, side, EARLY_CLUTTER_SHARE if is_early else LATE_CLUTTER_SHARE)
