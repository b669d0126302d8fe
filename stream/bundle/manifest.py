"""What a bundle says about itself."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from ...configs import AttentionSettings, Section, TcnSettings, TrackerSettings

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
SIMULATION_NOTICE = "trained on simulation"
UNPROVEN_NOTICE = "unproven model"

# A clip's score is stored to five decimals.
SUREST = 0.999

TimedMethod = Literal["duration", "motion", "combined"]
ModelName = Literal["attention", "keypoints", TimedMethod]
MeasureName = Literal[
    "duration_s",
    "path_length_mm",
    "mean_speed_mm_s",
    "movements",
    "idle_s",
    "smoothness",
    "area_mm2",
    "reentries",
    "decentration_mm",
]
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
        return _logistic(self.slope * math.log(score / (1 - score)) + self.intercept)


class Term(Section):
    weight: float
    if_missing: float  # takes the place of the logarithm where the measure is null


class Regression(Section):
    """A logistic regression on the logarithm of the duration, and on that of one plus each other measure."""

    terms: dict[MeasureName, Term]
    intercept: float

    def score(self, measures: Mapping[str, Any]) -> float:
        log_odds = self.intercept
        for name, term in self.terms.items():
            logarithm = math.log if name == "duration_s" else math.log1p
            value = measures[name]
            log_odds += term.weight * (term.if_missing if value is None else logarithm(value))
        return _logistic(log_odds)


class TimedModel(Section):
    """A method in which the duration counts, and which can therefore score only a whole capsulorhexis."""

    method: TimedMethod
    regression: Regression  # For `combined`, this is its member `motion`.
    needs_eye: bool  # Most of the rated videos showed an eye.
    needs_marks: bool  # Every rated video was marked, so a whole file is not taken for a capsulorhexis.


class SkillModels(Section):
    attention: AttentionSettings | None
    tcn: TcnSettings | None
    cutoff_hz: float  # of the paths that the TCN and the regression learnt from
    simulated: bool
    # These defaults describe a bundle of format 1 or 2, which has none of the keys.
    calibration: dict[ModelName, Calibration] = Field(default_factory=dict)
    withheld: dict[ModelName, str] = Field(default_factory=dict)  # why a model's score is never shown
    needs_tips: bool = True  # nearly all that it learnt from had a path, so footage without one gets no score
    # These defaults describe a bundle of format 1 to 3.
    proven: bool = False  # Every score that it shows passed the permutation test over held-out surgeons.
    timed: TimedModel | None = None  # If there is one, its score is the only one shown.
    rated_durations_s: tuple[float, float] | None = None  # of the shortest and the longest rated video

    @model_validator(mode="after")
    def _holds_its_models(self) -> Self:
        if not (self.attention or self.tcn or self.timed):
            raise ValueError("it holds no model")
        if self.timed and self.timed.method == "combined" and not (self.attention and self.tcn):
            raise ValueError("`combined` needs both networks")
        return self

    def calibrated(self, model: ModelName, score: float) -> float:
        return round(self.calibration[model].of(score) if model in self.calibration else score, 4)


class Manifest(Section):
    format_version: Literal[1, 2, 3, 4] = FORMAT_VERSION
    # An export holds its own tracker. `demo` and the skill bundles of earlier releases share a shipped one.
    tracker: TrackerSettings | Literal["default"]
    skill: SkillModels | None = None
    outputs: dict[str, list[str]]
    sha256: dict[FileName, str]
    training_data: list[TrainingData]
    validation: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def attention(self) -> AttentionSettings | None:
        """The attention network's settings. Without that network, no frame is encoded."""
        return self.skill.attention if self.skill else None

    @property
    def notice(self) -> str | None:
        """What must be said beside each of the bundle's scores."""
        if self.skill is None:
            return None
        if self.skill.simulated:
            return SIMULATION_NOTICE
        return None if self.skill.proven else UNPROVEN_NOTICE


def _logistic(log_odds: float) -> float:
    """By way of tanh, which cannot overflow."""
    return (1 + math.tanh(log_odds / 2)) / 2
