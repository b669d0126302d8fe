"""The pictures of a case: one or more video files, laid end to end on its timeline."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ...configs import WHOLE_PICTURE, PictureSettings
from ..errors import InputError
from ..video import Frame, duration_s, length_s, read_frame_near, read_frames, same_video, video_id
from .record import RECORDING, Header, Part


@dataclass(frozen=True)
class Footage:
    parts: tuple[Part, ...]
    picture: PictureSettings
    decoder: str | None = None  # the hardware to read its frames with

    @classmethod
    def of(cls, videos: Sequence[Path], picture: PictureSettings) -> Self:
        parts, offset_s = [], 0.0
        for index, video in enumerate(videos):
            duration_s(video)  # Refuses a bad file.
            offset_s += length_s(videos[index - 1]) if index else 0.0
            parts.append(Part.of(video, offset_s))
        return cls(tuple(parts), picture)

    @classmethod
    def of_case(
        cls, folder: Path, header: Header, videos: Sequence[Path] = (), site: PictureSettings = WHOLE_PICTURE
    ) -> Self | None:
        """The case's recording or source, or None if it is not at hand. `videos` say where the source is now.

        It has the crop that it was analysed with, and also any mask that the `site` has gained since.
        """
        picture = header.picture.model_copy(update={"masks": (*header.picture.masks, *site.masks)})
        recordings = sorted(
            (int(start_ms) / 1000, path)
            for path in folder.glob(RECORDING.format(start_ms="*"))
            if (start_ms := path.stem.rpartition("-")[2]).isdecimal() and _holds_a_frame(path)
        )
        if recordings:
            parts = tuple(Part(path=str(path), offset_s=offset_s, content=None) for offset_s, path in recordings)
            return cls(parts, _once_cropped(picture))
        if header.format_version == 1:  # It kept only the path, and another patient's video may lie there by now.
            return cls.of(videos[:1], picture) if videos else None
        for video in videos:
            duration_s(video)
        places = [*videos, *(Path(part.path) for part in header.parts if Path(part.path).is_file())]
        found = {video_id(path): str(path) for path in places}
        moved = [
            next((path for content, path in found.items() if same_video(content, part.content or "")), None)
            for part in header.parts
        ]
        if moved and all(moved):
            parts = (part.model_copy(update={"path": path}) for part, path in zip(header.parts, moved, strict=True))
            return cls(tuple(parts), picture)
        if videos:
            raise InputError(f"{', '.join(map(str, videos))}: not the video that {folder} was analysed from")
        return None

    @property
    def limits_s(self) -> list[float]:
        """Where each part gives way to the next."""
        return [*(part.offset_s for part in self.parts[1:]), math.inf]

    def length_s(self) -> float:
        return self.parts[-1].offset_s + length_s(self.parts[-1].path)

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Generator[Frame]:
        """With their times on the case's timeline."""
        for part, limit_s in zip(self.parts, self.limits_s, strict=True):
            if start_s < limit_s and part.offset_s < end_s:
                span_s = start_s - part.offset_s, min(end_s, limit_s) - part.offset_s
                for frame in read_frames(part.path, *span_s, self.picture, self.decoder):
                    frame.time += part.offset_s
                    yield frame

    def frame_near(self, time_s: float) -> Frame:
        part = next((part for part in reversed(self.parts) if part.offset_s <= time_s), self.parts[0])
        frame = read_frame_near(part.path, max(0, time_s - part.offset_s), self.picture)
        frame.time += part.offset_s
        return frame


def _once_cropped(picture: PictureSettings) -> PictureSettings:
    """The same masks, for a video that has been cropped already."""
    corner, size = np.tile(picture.crop[:2], 2), np.tile(np.subtract(picture.crop[2:], picture.crop[:2]), 2)
    boxes = (tuple(np.clip((mask - corner) / size, 0, 1).tolist()) for mask in picture.masks)
    return WHOLE_PICTURE.model_copy(
        update={"masks": tuple(box for box in boxes if box[0] < box[2] and box[1] < box[3])}
    )


def _holds_a_frame(recording: Path) -> bool:
    """A crash can come before the first is written."""
    try:
        return next(read_frames(recording), None) is not None
    except InputError:
        return False
