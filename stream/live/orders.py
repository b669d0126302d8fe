"""What the supervisor and its children tell each other. Each message is a whole state, so only the newest matters."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...configs import CaptureSettings, MeasureSettings, PictureSettings
from ..bundle import Device
from ..case.record import Part
from ..engine.marks import Marks
from .keys import Keys
from .wire import Health


class Playback(BaseModel):
    paused: bool = False
    speed: float | None = 1  # None: as fast as frames are taken
    seeks: int = 0  # how many there have been; the last was to `seek_s`
    seek_s: float = 0


class FileSource(BaseModel):
    parts: tuple[Part, ...]
    start_s: float
    end_s: float
    stated_end_s: float | None  # by the marks or the file's header


class LiveSource(BaseModel):
    address: str
    mode: CaptureSettings
    reconnects: bool = True
    waits: bool = False  # for a source that has never given a picture
    record_in: Path | None = None


class Listening(BaseModel):
    """For a monitor on another machine."""

    address: str
    keys: Keys
    picture: PictureSettings


class CaptureOrder(BaseModel):
    source: FileSource | LiveSource
    playback: Playback = Playback()
    monitor: str | None = None  # the only one to serve
    listening: Listening | None = None


class CaptureReport(BaseModel):
    address: str | None = None
    is_serving: bool = False
    health: Health = Health()
    error: str | None = None


class InferenceOrder(BaseModel):
    monitor: str
    frames_address: str | None
    keys: Keys | None
    view_keys: Keys  # to publish the views with, which the machine's other users must not get
    waits: bool
    model: str
    fingerprint: str
    device: Device
    measures: MeasureSettings
    picture: PictureSettings
    previews: bool
    out: Path
    source: str
    file_name: str | None  # None for a live source
    parts: tuple[Part, ...]
    marks: dict[int, Marks]  # by the case's number; the highest is the case that is wanted now
    running: tuple[int, Path] | None  # the case that a new process goes on with
    started_at: float | None = None  # when that case's clock read 0, if it is live


class InferenceReport(BaseModel):
    address: str | None = None
    provider: str | None = None
    running: tuple[int, Path] | None = None
    started_at: float | None = None
    analysed: int = 0
    analysed_to_s: float | None = None
    health: Health = Health()
    unsaved: str | None = None
    is_too_slow: bool = False
    segments: list[dict[str, Any]] = Field(default_factory=list)
    finished: tuple[int, dict[str, Any]] | None = None
    at_end: bool = False  # of the source, with the case finished
    error: str | None = None
