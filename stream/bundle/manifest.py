"""What a bundle says about itself."""

import math
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ...configs import AttentionSettings, Section, TcnSettings, TrackerSettings

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
SIMULATION_NOTICE = "trained on simulation"

# A clip's score is stored to five decimals.
SUREST = 0.999

ModelName = Literal["attention", "keypoints"]
FileName = Annotated[str, Field(pattern=r"^\w+\.\w+$")]


class TrainingData(Section):
    terms: str
    videos: list[str]


class Calibration(Section):
    """A straight line on a score's log odds."""

    slope: Annotated[float, Field(ge=-1e4, le=1e4)] = 1.0
    intercept: float = 0.0

    def of(self, score: float) -> float:
        score = min(max(score, 1 - SUREST), SUREST)
        return (1 + math.tanh((self.slope * math.log(score / (1 - score)) + self.intercept) / 2)) / 2


class SkillModels(Section):
    attention: AttentionSettings
    tcn: TcnSettings | None  # None where there were no tips to learn from
    cutoff_hz: float  # of the tip velocities that the TCN learnt from
    simulated: bool
    # These defaults describe a bundle of format 1 or 2, which has none of the keys.
    calibration: dict[ModelName, Calibration] = Field(default_factory=dict)
    withheld: dict[ModelName, str] = Field(default_factory=dict)  # why a model's score is never shown
    needs_tips: bool = True  # nearly all that it learnt from had a path, so footage without one gets no score

    def calibrated(self, model: ModelName, score: float) -> float:
        return round(self.calibration[model].of(score) if model in self.calibration else score, 4)


class Manifest(Section):
    format_version: Literal[1, 2, 3] = FORMAT_VERSION
    # An export holds its own tracker. `demo` and the skill bundles of earlier releases share a shipped one.
    tracker: TrackerSettings | Literal["default"]
    skill: SkillModels | None = None
    outputs: dict[str, list[str]]
    sha256: dict[FileName, str]
    training_data: list[TrainingData]
    validation: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def notice(self) -> str | None:
        """What must be said beside each of the bundle's scores."""
        return SIMULATION_NOTICE if self.skill and self.skill.simulated else None
