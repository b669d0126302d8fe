"""Turns a training run into a bundle. Nothing is written unless the graphs pass their check."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import torch
from pydantic import JsonValue
from safetensors.torch import load_model, save_model
from torch import nn

from ..models.attention import AttentionNetwork
from ..models.skill import SkillNetworks
from ..models.tcn import Tcn
from ..models.tracker import Tracker
from ..stream import InputError
from ..stream.bundle import Bundle, Networks, open_bundle
from ..stream.bundle.folder import (
    ENCODER_GRAPH,
    HALF_GRAPHS,
    HEAD_GRAPH,
    TCN_GRAPH,
    TRACKER_GRAPH,
    sha256,
    write_manifest,
)
from ..stream.bundle.graph import CPU, CUDA, Graph, open_session
from ..stream.bundle.manifest import MANIFEST, Manifest, SkillModels, TrainingData
from ..stream.files import check_replaceable, writing_outputs
from .check import HALF_LIMITS, LIMITS, ExportError, check_skill, check_tracker
from .graphs import OUTPUTS, HeadGraph, TcnGraph, write_graph
from .half import write_half
from .run import HELD_OUT, SAMPLES, WEIGHTS, Run

TRACKER_WEIGHTS, SKILL_WEIGHTS = "tracker.safetensors", "skill.safetensors"
# From the loaded graphs and the limits, to the worst errors.
Check = Callable[[Networks, dict[str, float]], dict[str, float]]


def export_bundle(run_folder: Path, out: Path, tracker_model: str = "default") -> Manifest:
    """A skill run's bundle tracks with `tracker_model`."""
    run = Run.read(run_folder)
    if not (run_folder / WEIGHTS).exists():
        raise InputError(f"{run_folder}: training has not finished; run the same command again to resume it")
    check_replaceable(out, only_new=True)
    settings = run.settings
    with np.load(run_folder / SAMPLES) as samples:
        if run.kind == "tips":
            with _drafting(out) as draft:
                shutil.copy(run_folder / WEIGHTS, draft / TRACKER_WEIGHTS)
                manifest = _export_tracker(run, draft, samples["pictures"])
                if (run_folder / HELD_OUT).exists():
                    manifest.validation["held_out"] = json.loads((run_folder / HELD_OUT).read_bytes())
                write_manifest(draft, manifest)
            return manifest

        holder, size_wh = open_bundle(tracker_model).for_video(), settings.tracker.size_wh
        if holder.tracker.size_wh != size_wh:
            raise InputError(f"{holder.folder}: takes {holder.tracker.size_wh} pictures; the skill run took {size_wh}")
        skill = SkillNetworks(settings.attention, settings.tcn)
        load_model(skill, run_folder / WEIGHTS)
        cutoff_hz = settings.measures.cutoff_hz
        models = SkillModels(
            attention=settings.attention, tcn=settings.tcn, cutoff_hz=cutoff_hz, simulated=run.simulated
        )
        return export_skill(out, skill, models, run.data, holder, samples["clips"], list(samples["velocities"]), {})


@contextmanager
def _drafting(out: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        # The manifest comes last, so that a crash leaves nothing that passes for a bundle.
        files = sorted(Path(scratch).iterdir(), key=lambda path: path.name == MANIFEST)
        with writing_outputs(*(out / path.name for path in files), only_new=True) as drafts:
            for path, draft in zip(files, drafts, strict=True):
                shutil.copyfile(path, draft)


def _export_tracker(run: Run, draft: Path, pictures: np.ndarray) -> Manifest:
    tracker = Tracker(run.settings.tracker).eval()
    load_model(tracker, draft / TRACKER_WEIGHTS)
    side, views = run.settings.tracker.eye_crop, list(pictures)
    # One graph serves both the whole frame and the crop around the eye.
    write_graph(
        tracker, torch.from_numpy(pictures[[0, 0]]), draft / TRACKER_GRAPH, free_axes=(0, 1, 2) if side else (0,)
    )
    views += [cv2.resize(picture, (side, side)) for picture in pictures if side]
    fields = {"tracker": run.settings.tracker, "training_data": run.data}
    return _checked(
        draft, TRACKER_GRAPH, lambda networks, limits: check_tracker(tracker, networks, views, limits), fields
    )


def export_skill(
    out: Path,
    skill: nn.Module,
    models: SkillModels,
    data: list[TrainingData],
    holder: Bundle,
    clips: np.ndarray,
    velocities: list[np.ndarray],
    validation: dict[str, JsonValue],
) -> Manifest:
    """`skill` holds those of `attention` and `tcn` that `models` has, and `holder` gives the tracker.

    The graphs are checked on `clips` of pictures and on `velocities`.
    """
    networks = dict(skill.eval().named_children())
    with _drafting(out) as draft:
        if networks:
            save_model(skill, str(draft / SKILL_WEIGHTS))
        if isinstance(attention := networks.get("attention"), AttentionNetwork):
            clip = torch.from_numpy(clips[0])
            with torch.no_grad():
                window = attention.encoder(clip)[0][None].contiguous()
            write_graph(attention.encoder, clip[:2], draft / ENCODER_GRAPH, free_axes=(0,))
            write_graph(HeadGraph(attention.head), window, draft / HEAD_GRAPH)
        if isinstance(tcn := networks.get("tcn"), Tcn):
            write_graph(TcnGraph(tcn), torch.from_numpy(velocities[0][None]), draft / TCN_GRAPH, free_axes=(1,))

        # The scores were validated with this very tracker, so the bundle gets its own copy of it.
        for name in holder.files.keys() & {TRACKER_GRAPH, HALF_GRAPHS[TRACKER_GRAPH], TRACKER_WEIGHTS}:
            shutil.copyfile(holder.files[name], draft / name)
        fields = {"tracker": holder.tracker, "skill": models, "training_data": holder.tracker_data + data}
        manifest = _checked(
            draft,
            ENCODER_GRAPH if models.attention else None,
            lambda loaded, limits: check_skill(skill, loaded, clips, velocities, limits),
            fields,
        )
        manifest.validation.update(validation)
        write_manifest(draft, manifest)
    return manifest


def _checked(draft: Path, graph: str | None, check: Check, fields: Mapping[str, object]) -> Manifest:
    """Checks the draft as the monitor would run it, and adds `graph` in half precision if that passes too."""
    _seal(draft, fields)
    networks = Networks(open_bundle(draft), "cpu")
    validation: dict[str, JsonValue] = {"export": {**check(networks, LIMITS)}}
    if graph is None:
        return _seal(draft, {**fields, "validation": validation})
    write_half(draft / graph, half := draft / HALF_GRAPHS[graph])
    if Networks(networks.bundle, "auto").is_on_gpu:
        session = open_session(half, CUDA)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            write_half(draft / graph, rounded := Path(scratch) / graph, for_cpu=True)
            session = open_session(rounded, CPU)
    networks.graphs[graph] = Graph(session)
    try:
        validation["export_half"] = {**check(networks, HALF_LIMITS), "provider": session.get_providers()[0]}
    except ExportError as error:
        validation["export_half"] = f"left out. {error}"
        half.unlink()
    return _seal(draft, {**fields, "validation": validation})


def _seal(draft: Path, fields: Mapping[str, object]) -> Manifest:
    checksums = {path.name: sha256(path) for path in sorted(draft.iterdir()) if path.name != MANIFEST}
    outputs = {name: OUTPUTS[name] for name in checksums if name in OUTPUTS}
    manifest = Manifest.model_validate({"sha256": checksums, "outputs": outputs, **fields})
    write_manifest(draft, manifest)
    return manifest
