"""The pictures of a case: one or more video files, laid end to end on its timeline."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ...configs import WHOLE_PICTURE, PictureSettings
from ..errors import InputError
from ..video import Frame, length_s, read_frame_near, read_frames, same_video, video_id
from ..video.files import frames_between
from ..video.opening import open_bytes
from .missing_footage import VIDEO_CUT_SHORT, reaches_missing_footage
from .parts import lay_out
from .record import RECORDING, Header, Part


class VideoFile(NamedTuple):
    """One part, or the parts that one file was split into. Times are on the case's timeline."""

    paths: tuple[Path, ...]
    offset_s: float
    limit_s: float  # where it gives way to the next
    readable_to_s: float  # earlier than that if it was cut short


@dataclass(frozen=True)
class Footage:
    parts: tuple[Part, ...]
    picture: PictureSettings
    decoder: str | None = None  # the hardware to read its frames with

    @classmethod
    def of(cls, videos: Sequence[Path], picture: PictureSettings) -> Self:
        return cls(lay_out(videos, picture), picture)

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
            with open_bytes(video):  # Refuses what is no file. A piece of a split one need not open as video.
                pass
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

    @property
    def files(self) -> list[VideoFile]:
        files: list[VideoFile] = []
        for part, limit_s in zip(self.parts, self.limits_s, strict=True):
            paths, offset_s = (Path(part.path),), part.offset_s
            if part.continues and files:
                begun = files.pop()
                paths, offset_s = begun.paths + paths, begun.offset_s
            files.append(VideoFile(paths, offset_s, limit_s, part.cut_at_s or limit_s))
        return files

    def length_s(self) -> float:
        """If the last file was cut short, this includes what it says is missing."""
        part, file = self.parts[-1], self.files[-1]
        return part.stated_end_s or part.cut_at_s or file.offset_s + length_s(file.paths, self.picture)

    def check_whole(self, start_s: float, end_s: float) -> None:
        """Refuse a span of which a part is missing."""
        if reaches_missing_footage(self.parts, start_s, end_s):
            raise InputError(VIDEO_CUT_SHORT)

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Generator[Frame]:
        """With their times on the case's timeline."""
        for file in self.files:
            if start_s < file.readable_to_s and file.offset_s < end_s:
                span_s = start_s - file.offset_s, min(end_s, file.limit_s) - file.offset_s
                for frame in frames_between(file.paths, *span_s, self.picture, self.decoder):
                    frame.time += file.offset_s
                    yield frame

    def frame_near(self, time_s: float) -> Frame:
        files = self.files
        file = next((file for file in reversed(files) if file.offset_s <= time_s), files[0])
        frame = read_frame_near(file.paths, max(0, min(time_s, file.readable_to_s) - file.offset_s), self.picture)
        frame.time += file.offset_s
        return frame


def _once_cropped(picture: PictureSettings) -> PictureSettings:
    """The same masks, for a video that has been reshaped and cropped already."""
    corner, size = np.tile(picture.crop[:2], 2), np.tile(np.subtract(picture.crop[2:], picture.crop[:2]), 2)
    boxes = (tuple(np.clip((mask - corner) / size, 0, 1).tolist()) for mask in picture.masks)
    masks = tuple(box for box in boxes if box[0] < box[2] and box[1] < box[3])
    # A recording from an earlier release can bear its source's stereo flag, though it holds one view.
    return WHOLE_PICTURE.model_copy(update={"masks": masks, "stereo": "none"})


def _holds_a_frame(recording: Path) -> bool:
    """A crash can come before the first is written."""
    try:
        return next(read_frames(recording), None) is not None
    except InputError:
        return False
