"""The messages between the monitor's processes. All are JSON and raw bytes; nothing is unpickled."""

from pathlib import Path
from typing import Any, NamedTuple

import zmq
from pydantic import BaseModel

from ...configs import MeasureSettings
from ..bundle import Device
from ..engine.geometry import Ellipse, Tip

CREDIT = b"+"
# One frame is analysed while the next travels. More would only wait in a socket and grow old.
CREDITS = 2
POLL_MS = 50


class CaptureOrder(BaseModel):
    source: str
    is_live: bool
    speed: float | None  # None: as fast as frames are taken
    picture_wh: tuple[int, int]
    previews: bool


class InferenceOrder(BaseModel):
    frames_address: str
    model: str
    device: Device
    measures: MeasureSettings
    out: Path
    case_name: str
    source: str


class Report(BaseModel):
    """A line from a child process to the supervisor."""

    address: str | None = None
    provider: str | None = None
    folder: Path | None = None
    case: dict[str, Any] | None = None
    error: str | None = None


class Drop(NamedTuple):
    frame: int
    time_s: float
    reason: str


class FrameFacts(BaseModel):
    index: int
    time_s: float
    size_wh: tuple[int, int]
    decoded_at: float  # perf_counter, which all processes of a machine share


class Parcel(BaseModel):
    """From capture to inference. With a frame, the letterboxed picture and a JPEG follow; without, it is the last."""

    drops: list[Drop]
    frame: FrameFacts | None = None
    error: str | None = None
    stopped: bool = False


class Attention(BaseModel):
    """An attention map with the picture that it was computed from."""

    weights: list[list[float]]
    covers_wh: tuple[int, int]  # pixels of that picture
    jpeg_base64: str


class Rolling(BaseModel):
    path_length_mm: float | None = None
    speed_mm_s: float | None = None
    tracked_fraction: float | None = None
    unmeasured: str | None = None
    working_tip: int | None = None
    skill: dict[str, float] | None = None
    withheld: str | None = None
    attention: Attention | None = None


class View(BaseModel):
    """All that a display shows for one frame, so a display may skip any number of them."""

    time_s: float
    size_wh: tuple[int, int]
    limbus: Ellipse | None
    pupil: Ellipse | None
    tips: dict[int, Tip]
    rolling: Rolling
    fps: float | None
    latency_ms: float
    analysed: int
    dropped: int

    def packed(self, jpeg: bytes) -> bytes:
        """One line of JSON, then the JPEG: a conflating socket aborts on a message of several parts."""
        return self.model_dump_json().encode() + b"\n" + jpeg

    @classmethod
    def unpack(cls, message: bytes) -> "View":
        return cls.model_validate_json(message.partition(b"\n")[0])


def bind_loopback(socket: zmq.Socket) -> str:
    socket.bind("tcp://127.0.0.1:*")
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)
