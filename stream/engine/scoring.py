"""The networks' skill scores, and the reasons for giving none."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..bundle import Networks
from ..bundle.manifest import ModelName
from .track import Track
from .trajectory import velocities_mm_s, working_stretches
from .windows import Window

NO_SKILL_MODEL = "this bundle has no skill model; none trained on real surgery ships with Rhexis"
HOLES = "frames are missing from the window"
FILLING = "the window is still filling"
UNFAMILIAR = "the picture is unlike the skill model's training data"
MIN_SCORED_CLIPS = 0.75
MODEL_NAMES: dict[ModelName, str] = {
    "attention": "video",
    "keypoints": "tip motion",
    "duration": "duration",
    "motion": "motion measures",
    "combined": "video and motion",
}
NETWORK_KEYS: tuple[ModelName, ...] = "attention", "keypoints"

# Scores from 0 for a novice to 1 for an expert. It always has NETWORK_KEYS, and also that of a bundle's timed model.
Skill = dict[ModelName, float | None]
# The scores, and why any is missing.
Scored = tuple[Skill | None, str | None]


class Clip(NamedTuple):
    start_s: float
    end_s: float
    expert: float | None
    withheld: str | None


@dataclass(frozen=True)
class ScoredWindow:
    clip: Clip
    attention_map: np.ndarray | None = None  # of the window's last frame


def clips_within(clips: list[Clip], start_s: float, end_s: float) -> list[Clip]:
    """Their times are rounded to four decimals."""
    return [clip for clip in clips if start_s - 1e-4 <= clip.start_s and clip.end_s <= end_s + 1e-4]


def score_window(networks: Networks, window: Window) -> ScoredWindow:
    span = round(window.start_s, 4), round(window.end_s, 4)
    if window.has_holes:
        return ScoredWindow(Clip(*span, None, HOLES))
    if np.quantile([encoding.novelty for encoding in window.encodings], 0.75) > 1:
        return ScoredWindow(Clip(*span, None, UNFAMILIAR))
    if (models := networks.bundle.manifest.skill) and "attention" in models.withheld:
        return ScoredWindow(Clip(*span, None, None))
    expert, spatial, _ = networks.attend(np.stack([encoding.features for encoding in window.encodings]))
    return ScoredWindow(Clip(*span, round(expert, 5), None), spatial[-1])


def score_skill(
    networks: Networks, track: Track, clips: list[Clip], unmeasured: str | None, limbus_mm: float
) -> Scored:
    """The networks' scores of a whole segment, which is what the bundle's calibration is for."""
    skill, withheld = uncalibrated_scores(networks, track, clips, unmeasured, limbus_mm)
    if skill is None or (models := networks.bundle.manifest.skill) is None:
        return None, withheld
    return {name: None if score is None else models.calibrated(name, score) for name, score in skill.items()}, withheld


def uncalibrated_scores(
    networks: Networks, track: Track, clips: list[Clip], unmeasured: str | None, limbus_mm: float
) -> Scored:
    """The networks' scores of any span, from its track and the clips inside it.

    `unmeasured` is why the span has no motion measures, if so.
    """
    models = networks.bundle.manifest.skill
    if models is None:
        return None, NO_SKILL_MODEL
    reasons = dict(models.withheld)
    if reasons.keys() >= set(NETWORK_KEYS):
        return None, "; ".join(reasons.values())
    if not clips and unmeasured and not len(track.rows):
        return None, unmeasured
    if not clips and models.attention:
        return None, f"too short to score; one clip lasts {models.attention.window / models.attention.rate_hz:.1f} s"
    if sum(not clip.withheld for clip in clips) < MIN_SCORED_CLIPS * len(clips):
        return None, Counter(clip.withheld for clip in clips if clip.withheld).most_common(1)[0][0]

    skill: Skill = dict.fromkeys(NETWORK_KEYS)
    if models.tcn and "keypoints" not in reasons and not unmeasured:
        velocities = velocities_mm_s(working_stretches(track, limbus_mm, models.cutoff_hz, models.tcn.rate_hz))
        if len(velocities):
            skill["keypoints"] = networks.rate_motion(velocities)
        else:
            unmeasured = "no working tip was tracked"
    if scores := [clip.expert for clip in clips if clip.expert is not None]:
        skill["attention"] = float(np.mean(scores))
    if unmeasured and (models.needs_tips or skill["attention"] is None):
        return None, unmeasured
    if unmeasured:
        reasons.setdefault("keypoints", unmeasured)
    return skill, "; ".join(reasons.values()) or None
