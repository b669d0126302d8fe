"""What a case folder holds, and what a case reports."""

from typing import Literal, TypedDict

from pydantic import JsonValue

from ...configs import MeasureSettings, Section
from ..bundle import Bundle
from ..engine.summary import Segment

FORMAT_VERSION = 1
HEADER, FRAMES, DROPS, CLIPS, SUMMARY = "case.json", "frames.csv", "drops.csv", "clips.csv", "summary.json"
SIMULATION_NOTICE = "trained on simulation"


class ModelRecord(Section):
    name: str
    fingerprint: str
    notice: str | None
    validation: dict[str, JsonValue]

    @classmethod
    def of(cls, bundle: Bundle) -> "ModelRecord":
        manifest = bundle.manifest
        notice = SIMULATION_NOTICE if manifest.skill and manifest.skill.simulated else None
        validation = {name: figures for name, figures in manifest.validation.items() if name != "export"}
        return cls(name=bundle.name, fingerprint=bundle.fingerprint, notice=notice, validation=validation)


class Header(Section):
    format_version: Literal[1] = FORMAT_VERSION
    id: str
    started: str
    source: str
    provider: str
    model: ModelRecord
    measures: MeasureSettings


class FrameCounts(TypedDict):
    captured: int
    analysed: int
    dropped: int


class Latency(TypedDict):
    p50: float
    p99: float
    max: float


class Case(TypedDict):
    id: str
    source: str
    folder: str | None
    model: dict[str, JsonValue]
    provider: str
    ended: str  # "complete", "stopped", "cut off", or what went wrong
    fps: float | None
    frames: FrameCounts
    latency_ms: Latency | None
    segments: list[Segment]
