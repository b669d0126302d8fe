"""Lays a case's video files end to end on its timeline."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from ...configs import PictureSettings
from ..engine.marks import clock
from ..errors import InputError
from ..video.files import check_video, length_s
from ..video.source import name_of
from ..video.splitting import Junction, junction_of, piece_starts_s
from ..video.truncation import Truncation, find_truncation
from .overlay_files import is_overlay
from .record import Part


def lay_out(videos: Sequence[Path], picture: PictureSettings) -> tuple[Part, ...]:
    """Refuses a bad file. One that was cut short keeps the room that it should have filled, where that is known."""
    parts: list[Part] = []
    offset_s = 0.0
    for pieces, junction in _files(videos):
        check_video(pieces, picture)
        if is_overlay(pieces[0]):
            raise InputError(f"{pieces[0]}: a debrief's overlay, which cannot be measured; give the original recording")
        for index, (piece, start_s) in enumerate(zip(pieces, piece_starts_s(pieces, picture), strict=True)):
            parts.append(Part.of(piece, offset_s + start_s, continues=index > 0))
        cut = find_truncation(pieces, picture)
        if junction and junction.lost_s:
            readable_s = length_s(pieces, picture)
            cut = Truncation(readable_s, readable_s + junction.lost_s)
        if cut:
            _warn_of_cut(name_of(pieces), cut, is_last=junction is None)
            stated_end_s = cut.stated_s and offset_s + cut.stated_s
            parts[-1] = parts[-1].model_copy(
                update={"cut_at_s": offset_s + cut.readable_s, "stated_end_s": stated_end_s}
            )
            offset_s += cut.stated_s or cut.readable_s
        elif junction:
            offset_s += length_s(pieces, picture)
    return tuple(parts)


def _files(videos: Sequence[Path]) -> list[tuple[tuple[Path, ...], Junction | None]]:
    """The pieces of each file as it was before any split, and how the next file follows it."""
    files: list[tuple[tuple[Path, ...], Junction | None]] = []
    pieces = (videos[0],)
    for index, video in enumerate(videos[1:], 1):
        junction = junction_of(pieces, videos[index:])
        if junction.continues:
            pieces = (*pieces, video)
        else:
            files.append((pieces, junction))
            pieces = (video,)
    return [*files, (pieces, None)]


def _warn_of_cut(name: str, cut: Truncation, is_last: bool) -> None:
    if cut.stated_s:
        extent = f"only {clock(cut.readable_s)} of its {clock(cut.stated_s)} can be read"
    else:
        extent = f"it breaks off at {clock(cut.readable_s)}"
        if not is_last:
            extent += " and does not say how much is lost, so the times of the later parts are early by that much"
    warnings.warn(
        f"{name}: the file is cut short: {extent}. A segment that reaches the missing part gets no measures. "
        "Copy the file again, or mark a segment that ends before the cut.",
        stacklevel=1,
    )
