"""What inference publishes for the displays."""

import time
from typing import Literal

from pydantic import BaseModel, Field

from ..engine.geometry import Ellipse, Tip

# Views beyond these are skipped. Not ZeroMQ's CONFLATE, which leaks a message whenever its two ends meet at its lock.
QUEUED_VIEWS = 8


class Attention(BaseModel):
    """An attention map with the picture that it was computed from."""

    weights: list[list[float]]
    covers_wh: tuple[int, int]  # pixels of that picture
    jpeg_base64: str


class Figures(BaseModel):
    """Of the segment at the frame's time. Those of one that has ended are the stored ones; others are provisional."""

    span: Literal["unmarked", "ahead", "running", "ended"] = "unmarked"
    elapsed_s: float | None = None
    path_length_mm: float | None = None
    speed_mm_s: float | None = None
    tracked_fraction: float | None = None
    off_centre_mm: float | None = None
    unmeasured: str | None = None
    working_tip: int | None = None
    skill: dict[str, float | None] | None = None
    withheld: str | None = None
    history: list[tuple[float, float | None, float | None]] = Field(default_factory=list)  # time, both scores
    attention: Attention | None = None


class View(BaseModel):
    """All that a display shows for one frame, so a display may skip any number of them."""

    case: int
    time_s: float
    size_wh: tuple[int, int]
    limbus: Ellipse | None
    pupil: Ellipse | None
    tips: dict[int, Tip]
    figures: Figures
    fps: float | None
    latency_ms: float | None  # from when a live picture was taken, or a replay's was decoded
    analysed: int
    dropped: int
    started_at: float | None = None  # when a live case's clock read 0, on this machine's real clock
    is_late: bool = False  # the picture is too old to be called live
    published_at: float = Field(default_factory=time.time)

    def packed(self, jpeg: bytes) -> bytes:
        """One line of JSON, then the JPEG, as the browser gets it."""
        return self.model_dump_json().encode() + b"\n" + jpeg

    @classmethod
    def unpack(cls, message: bytes) -> View:
        return cls.model_validate_json(message.partition(b"\n")[0])
