"""What a bundle says about itself."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ...configs import AttentionSettings, Section, TcnSettings, TrackerSettings

FORMAT_VERSION = 2
MANIFEST = "manifest.json"

FileName = Annotated[str, Field(pattern=r"^\w+\.\w+$")]


class TrainingData(Section):
    terms: str
    videos: list[str]


class SkillModels(Section):
    attention: AttentionSettings
    tcn: TcnSettings
    cutoff_hz: float  # of the tip velocities that the TCN learnt from
    simulated: bool


class Manifest(Section):
    format_version: Literal[1, 2] = FORMAT_VERSION
    # A bundle holds its tracker, or names the shipped bundle that does.
    tracker: TrackerSettings | Literal["default"]
    skill: SkillModels | None = None
    outputs: dict[str, list[str]]
    sha256: dict[FileName, str]
    training_data: list[TrainingData]
    validation: dict[str, JsonValue] = Field(default_factory=dict)
