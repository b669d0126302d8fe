"""The messages between capture and inference. All are JSON and raw bytes; nothing is unpickled."""

from typing import Annotated, Literal, NamedTuple

import zmq
from pydantic import Field, PositiveFloat

from ...configs import PictureSettings, Section

# One frame is analysed while the next travels. More would only wait in a socket and grow old.
CREDITS = 2
POLL_S = 0.05
# A source or a process that is silent for this long is shown as such, which leaves time to do so within a second.
SILENT_S = 0.6
MAX_ASK_BYTES, MAX_PARCEL_BYTES = 1 << 16, 1 << 26

Count = Annotated[int, Field(ge=0, le=10**8)]
Side = Annotated[int, Field(gt=0, le=4096)]


class Ask(Section):
    """A credit for one parcel. Each says everything, so a capture process that has just started can go on from it."""

    version: Literal[2] = 2
    monitor: str
    case: Count
    folder: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    next_frame: Count = 0
    last_time_s: float | None = None
    elapsed_s: float | None = None  # what the case's clock reads now, if it has started
    picture: PictureSettings
    picture_wh: tuple[Side, Side]
    previews: bool
    window_hz: PositiveFloat | None = None  # at which a skill model samples frames


class Stamp(NamedTuple):
    case: Count
    frame: Count
    time_s: float


class Drop(NamedTuple):
    stamp: Stamp
    reason: str


class FrameFacts(Section):
    stamp: Stamp
    size_wh: tuple[int, int]
    decoded_at: float  # on the capture machine's real clock, as is the next
    taken_at: float | None = None  # when a live source took the picture
    is_review: bool = False  # it has been analysed before, and is only to be shown


class Health(Section):
    trouble: str | None = None  # why there is no live picture
    source_fps: float | None = None
    is_skipping: bool = False  # decoding has lately fallen behind, and skipped ahead
    is_recording: bool = False
    unrecorded: str | None = None


class Parcel(Section):
    """The answer to one Ask. With a frame, the letterboxed picture and a JPEG follow."""

    case: Count = 0
    drops: list[Drop] = Field(default_factory=list)
    frame: FrameFacts | None = None
    health: Health = Health()
    at_end: bool = False
    error: str | None = None
    sent_at: float = 0


def bind_loopback(socket: zmq.Socket) -> str:
    socket.bind("tcp://127.0.0.1:*")
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)
