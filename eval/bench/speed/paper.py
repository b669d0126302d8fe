"""The `paper` preset's networks, untrained: exported, against a plain PyTorch loop, and live."""

import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_model

from ....configs import load_settings
from ....export.run import SAMPLES, WEIGHTS, Run
from ....models.skill import SkillNetworks
from ....models.tracker import Tracker
from ....stream import read_frames
from ....stream.engine.letterbox import overview_of
from ....stream.engine.windows import Sampler
from ...train.loop import training_device
from .inputs import video
from .monitor import watched
from .recordings import analysed
from .rig import Rig, Row

SECONDS = 5


def paper(rig: Rig) -> Iterator[Row]:
    clip, bundle = video(rig, seconds=SECONDS), rig.folder / "paper"
    if not bundle.exists():
        rig.call(write_runs, clip)
        yield rig.rhexis("export", "tips-run", "--out", "tracker").row("export", "HRNet-W32")
        yield rig.rhexis("export", "skill-run", "--out", bundle, "--model", "tracker").row("export", "ResNet-50")
    ours, plain = analysed(rig, clip, "paper", model=bundle), rig.call(plain_loop, clip, rig.device)
    fps, plain_fps = ours.records[0]["fps"], plain.records[0]["fps"]
    yield ours.row("analyze, paper preset", f"480p, {SECONDS} s", fps=fps)
    yield plain.row("a plain PyTorch loop", "the same", fps=plain_fps, ours_is_times=round(fps / plain_fps, 2))
    yield watched(rig, "480p", bundle) | {"what": "live, paper preset"}


def write_runs(clip: str) -> None:
    settings = load_settings("paper")
    tracker, skill, pictures = _networks(clip)
    motion = np.random.default_rng(0).normal(size=(1, 300, 2)).astype(np.float32)
    for kind, network, samples in (
        ("tips", tracker, {"pictures": pictures[:2]}),
        ("skill", skill, {"clips": pictures[None], "velocities": motion}),
    ):
        run = Run.model_validate({"kind": kind, "settings": settings, "data": [], "simulated": True})
        run.begin(folder := Path(f"{kind}-run"))
        np.savez(folder / SAMPLES, allow_pickle=False, **samples)
        save_model(network, str(folder / WEIGHTS))


def plain_loop(clip: str, device: str) -> Row:
    """Tips on every frame, the encoder on every sampled one, and the head on every clip, on all the cores."""
    settings, where = load_settings("paper"), training_device(device)
    tracker, skill, _ = _networks(clip)
    tracker, network = tracker.to(where), skill.attention.to(where)
    sampler, window = Sampler(settings.attention), deque(maxlen=settings.attention.window)
    count, started = 0, time.perf_counter()
    with torch.inference_mode():
        for frame in read_frames(clip):
            picture, count = torch.from_numpy(overview_of(frame, settings.tracker))[None].to(where), count + 1
            tracker(picture)[0].cpu()
            for tick in sampler.ticks(frame.time):
                window.append(network.encoder(picture)[0])
                if len(window) == window.maxlen and (tick + 1) % settings.attention.hop == 0:
                    network.head(torch.stack(list(window), 1)).logits.cpu()
    return {"fps": round(count / (time.perf_counter() - started), 2)}


@torch.no_grad()
def _networks(clip: str) -> tuple[Tracker, SkillNetworks, np.ndarray]:
    """The same in every process, with their norms set so that no value overflows."""
    torch.manual_seed(0)
    settings = load_settings("paper")
    pictures = np.stack([overview_of(frame, settings.tracker) for frame in read_frames(clip)][: 4 * 64 : 4])
    tracker, skill = Tracker(settings.tracker), SkillNetworks(settings.attention, settings.tcn)
    for network in (tracker, skill.attention.encoder):
        torch.optim.swa_utils.update_bn([torch.from_numpy(pictures[::16])], network)
    return tracker.eval(), skill.eval(), pictures
