"""What a run of the monitor is to do."""

from dataclasses import dataclass
from pathlib import Path

from ...configs import Settings
from ..bundle import Bundle, Device
from ..engine.marks import Marks
from ..video import redact
from .keys import Keys
from .orders import FileSource, LiveSource

REMOTE_SCHEME = "rhexis://"


@dataclass(frozen=True)
class RemoteSource:
    """A `rhexis capture` on another machine."""

    address: str
    keys: Keys
    waits: bool


@dataclass(frozen=True)
class Plan:
    name: str  # of the source, as it was given
    source: FileSource | LiveSource | RemoteSource
    marks: Marks
    speed: float | None
    bundle: Bundle
    device: Device
    settings: Settings
    out: Path
    previews: bool

    @property
    def file(self) -> FileSource | None:
        return self.source if isinstance(self.source, FileSource) else None

    @property
    def shown_source(self) -> str:
        return self.name if self.file else redact(self.name)
