"""Times DeepLabCut-Live's fastest network, untrained, on pose alone. Run it in an environment that has it."""

import copy
import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

FRAMES, WARM_UP, KEYPOINTS = 300, 30, 2


def config() -> dict:
    """CSPNeXt-tiny with DeepLabCut's usual head."""
    backbone = {"type": "CSPNeXt", "model_name": "cspnext_t", "deepen_factor": 0.167, "widen_factor": 0.375}
    maps = {
        name: {"channels": [384, count * KEYPOINTS], "kernel_size": [3], "strides": [2]}
        for name, count in (("heatmap_config", 1), ("locref_config", 2))
    }
    head = {"type": "HeatmapHead", "predictor": {"type": "HeatmapPredictor"}, **maps}
    model = {"backbone": backbone, "heads": {"bodypart": head}}
    return {"model": model, "method": "bu", "data": {"inference": {"normalize_images": True}}}


def frames_a_second() -> float:
    settings, frame = config(), np.random.default_rng(0).integers(256, size=(192, 256, 3), dtype=np.uint8)
    model = import_module("dlclive.pose_estimation_pytorch.models").PoseModel.build(copy.deepcopy(settings["model"]))
    with tempfile.TemporaryDirectory() as scratch:
        torch.save({"config": settings, "pose": model.state_dict()}, path := Path(scratch) / "model.pt")
        live = import_module("dlclive").DLCLive(path, model_type="pytorch")
        live.init_inference(frame)
    times_s = []
    for _ in range(WARM_UP + FRAMES):
        live.get_pose(frame)
        times_s.append(time.perf_counter())
    return FRAMES / (times_s[-1] - times_s[WARM_UP - 1])


if __name__ == "__main__":
    sys.stdout.write(json.dumps({"fps": round(frames_a_second(), 1)}) + "\n")
