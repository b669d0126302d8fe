"""Runs whole phantom videos through a bundle, as `rhexis analyze` does, and compares with their truth."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ...configs import WHOLE_PICTURE, load_settings
from ...stream.bundle import Networks
from ...stream.case.batch import analyze_job
from ...stream.case.job import Job
from ...stream.engine.scoring import MODEL_NAMES
from ..phantom.scene import Phantom
from ..phantom.truth import true_measures
from ..phantom.video import write_case

SIZE_WH = (640, 480)
# An odd count, so that each rate meets both classes.
FRAME_RATES = (59.94, 25, 30)
COMPARED = ["mean_speed_mm_s", "movements", "idle_s", "smoothness", "exits", "reentries", "area_mm2", "decentration_mm"]
TOLERANCE = 0.05


def validate_on_phantom(networks: Networks, seeds: Iterable[int]) -> dict[str, Any]:
    """A withheld score counts as 0.5, so that withholding cannot raise an AUC."""
    settings = load_settings().measures
    experts, path_errors, skills, pairs = [], [], [], []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            video = Path(scratch) / "phantom.mp4"
            truth = write_case(video, seed, SIZE_WH, FRAME_RATES[seed % len(FRAME_RATES)])
            (segment,) = analyze_job(Job.of(video, WHOLE_PICTURE), Path(scratch), networks, settings)["segments"]
        experts.append(truth["skill"] == "expert")
        skills.append(segment["skill"])
        if (path_mm := segment["measures"]["path_length_mm"]) is not None:
            path_errors.append(path_mm / truth["path_length_mm"] - 1)
            pairs.append((segment["measures"], true_measures(Phantom(seed, SIZE_WH), settings)))

    figures: dict[str, Any] = {"cases": len(experts), "measured": len(path_errors)}
    if path_errors:
        figures["path_error_mean"] = round(float(np.mean(path_errors)), 4)
        figures["path_error_worst"] = round(max(path_errors, key=abs), 4)
        figures["within_5_percent"], figures["median_difference"] = {}, {}
        for name in ["path_length_mm", *COMPARED]:
            measured, true = np.array([[side[name] for side in pair] for pair in pairs], float).T
            figures["within_5_percent"][name] = int(np.count_nonzero(np.abs(measured - true) <= TOLERANCE * true))
            figures["median_difference"][name] = round(
                float(np.median(np.abs(measured - true)[~np.isnan(measured - true)])), 3
            )
    if networks.bundle.manifest.skill:
        figures["scored"] = sum(skill is not None for skill in skills)
        for model in MODEL_NAMES:
            given = [skill.get(model) if skill else None for skill in skills]
            if all(score is None for score in given):
                continue
            scores = [0.5 if score is None else score for score in given]
            figures[f"{model}_auc"] = np.round(roc_auc_score(experts, scores), 3).item()
    return figures
