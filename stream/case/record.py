"""What a case folder holds, and what a case reports."""

import uuid
from datetime import datetime
from pathlib import Path
from typing import Literal, TypedDict

from pydantic import JsonValue

from ...configs import WHOLE_PICTURE, MeasureSettings, PictureSettings, Section, omitted_by_default
from ..bundle import Bundle, Networks
from ..engine import ENGINE_VERSION
from ..engine.summary import Segment
from ..video import video_id

FORMAT_VERSION = 4
HEADER, FRAMES, DROPS, CLIPS, SUMMARY = "case.json", "frames.csv", "drops.csv", "clips.csv", "summary.json"
MARKS = "marks.json"
ORDER = "order.txt"
RECORDING = "recording-{start_ms}.mkv"
COMPLETE, STOPPED, CUT_OFF = "complete", "stopped", "cut off"
CUT_SHORT = "video cut short"  # All that there is was analysed, but a file lacks its end.


class ModelRecord(Section):
    name: str
    fingerprint: str
    notice: str | None
    validation: dict[str, JsonValue]
    # The fingerprints of the bundle's two parts, and the engine's version. A case of format 1 or 2 has none of these.
    tracker: str | None = None
    skill: str | None = None
    engine: int | None = None

    @classmethod
    def of(cls, bundle: Bundle) -> ModelRecord:
        manifest = bundle.manifest
        validation = {name: figures for name, figures in manifest.validation.items() if not name.startswith("export")}
        return cls(
            name=bundle.name,
            fingerprint=bundle.fingerprint,
            notice=manifest.notice,
            validation=validation,
            tracker=bundle.tracker_fingerprint,
            skill=bundle.skill_fingerprint,
            engine=ENGINE_VERSION,
        )


class Part(Section):
    """A video file that holds a stretch of a case's timeline."""

    path: str
    offset_s: float
    content: str | None
    # Its bytes go on from those of the part before, and the two are read as one file.
    continues: bool = omitted_by_default(False)
    # Of a file that was cut short: where its pictures end on the timeline, and where they should have, if known.
    cut_at_s: float | None = omitted_by_default(None)
    stated_end_s: float | None = omitted_by_default(None)

    @classmethod
    def of(cls, path: Path, offset_s: float = 0.0, continues: bool = False) -> Part:
        return cls(path=str(path.resolve()), offset_s=offset_s, content=video_id(path), continues=continues)


class Header(Section):
    format_version: Literal[1, 2, 3, 4] = FORMAT_VERSION
    id: str
    started: str
    source: str
    provider: str
    model: ModelRecord
    measures: MeasureSettings
    # These defaults describe a case of format 1, which has none of the keys.
    bundle: str | None = None
    picture: PictureSettings = WHOLE_PICTURE
    parts: tuple[Part, ...] = ()  # none for a live case

    @classmethod
    def new(
        cls,
        source: str,
        parts: tuple[Part, ...],
        networks: Networks,
        measures: MeasureSettings,
        picture: PictureSettings,
    ) -> Header:
        return cls(
            id=uuid.uuid4().hex[:12],
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            # A file's name need not be valid Unicode.
            source=source.encode(errors="replace").decode(),
            provider=networks.provider,
            model=ModelRecord.of(networks.bundle),
            measures=measures,
            bundle=networks.bundle.address,
            picture=picture,
            parts=parts,
        )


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
    ended: str  # COMPLETE, STOPPED, CUT_OFF, CUT_SHORT, or what went wrong
    fps: float | None
    frames: FrameCounts
    latency_ms: Latency | None
    segments: list[Segment]
