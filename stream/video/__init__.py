"""The one reader: any file, still or live source becomes upright, square-pixel frames with true times."""

from ..redaction import redact
from .files import (
    SAME_TIME_S,
    VIDEO_SUFFIXES,
    duration_s,
    holds_video,
    length_s,
    read_frame_near,
    read_frames,
    read_image,
)
from .frame import Frame
from .identity import same_video, video_id
from .live import check_live_source, read_live

__all__ = [
    "SAME_TIME_S",
    "VIDEO_SUFFIXES",
    "Frame",
    "check_live_source",
    "duration_s",
    "holds_video",
    "length_s",
    "read_frame_near",
    "read_frames",
    "read_image",
    "read_live",
    "redact",
    "same_video",
    "video_id",
]
