"""Finds the user's videos in folders, and says what it passed over."""

import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..files.walking import list_files, warn_of, warn_of_unreadable
from ..video import VIDEO_SUFFIXES, holds_video
from .overlay_files import is_overlay
from .reader import is_case
from .record import RECORDING

# A camera's small previews, unfinished downloads and backups all hold video, but none is an operation of its own.
_COPY_SUFFIXES = frozenset(
    {".lrv", ".lrf", ".thm", ".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".bak", ".old"}
)
_ARCHIVE_SUFFIXES = frozenset({".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".xz", ".iso"})
# What systems, discs and Rhexis keep beside videos, and Python's table of file types does not know.
_SIDECAR_SUFFIXES = frozenset(
    {".db", ".ini", ".log", ".moi", ".ifo", ".bup", ".cpi", ".mpl", ".bdm", ".xmp"}
    | {".toml", ".onnx", ".safetensors", ".pt", ".npy", ".npz"}
)
_TYPES_THAT_MAY_BE_VIDEO = ("video/", "application/dicom", "application/octet-stream", "application/mp4")


class FileKind(Enum):
    VIDEO = auto()
    DOCUMENT = auto()  # Tables, pictures and the like, which nobody expects to be analysed.
    MADE_BY_RHEXIS = auto()
    COPY = auto()
    ARCHIVE = auto()
    UNKNOWN = auto()


_NOTICES = {
    FileKind.MADE_BY_RHEXIS: "Passed over, as Rhexis made them",
    FileKind.COPY: "Passed over as previews, backups or unfinished copies",
    FileKind.ARCHIVE: "Passed over as archives; unpack any that hold videos",
    FileKind.UNKNOWN: "Passed over, as no video was found in them",
}


def find_videos(paths: Iterable[Path], may_be_none: bool = False) -> list[Path]:
    """Files as they are named, and the user's videos anywhere below each folder. Each comes once."""
    videos: dict[Path, Path] = {}
    for path in paths:
        found = _videos_below(path) if path.is_dir() else [path]
        if not (found or may_be_none):
            raise InputError(f"{path}: the folder holds no video")
        for video in found:
            videos.setdefault(video.resolve(), video)
    return list(videos.values())


def _videos_below(folder: Path) -> list[Path]:
    listing = list_files(folder)
    files: dict[FileKind, list[Path]] = defaultdict(list)
    for path in listing.files:
        try:
            files[_kind_of(path)].append(path)
        except OSError as error:
            listing.unreadable[path] = error.strerror or type(error).__name__

    # macOS keeps a file's attributes in a twin whose name begins with "._". It is not worth a word.
    hidden = [path for path in listing.hidden_files if _has_video_suffix(path) and not path.name.startswith("._")]
    warn_of("Passed over as hidden, or as a system's own", sorted(listing.system_folders + hidden))
    for kind, notice in _NOTICES.items():
        warn_of(notice, files[kind])
    warn_of_unreadable(listing)
    return files[FileKind.VIDEO]


def _kind_of(path: Path) -> FileKind:
    """Go by the file's name where that tells, and otherwise by its content."""
    suffix = path.suffix.lower()
    if suffix in _COPY_SUFFIXES:
        return FileKind.COPY
    if suffix in _ARCHIVE_SUFFIXES:
        return FileKind.ARCHIVE
    if _has_video_suffix(path):
        return FileKind.MADE_BY_RHEXIS if _is_recording(path) or is_overlay(path) else FileKind.VIDEO
    file_type = _file_types().get(suffix)
    if suffix in _SIDECAR_SUFFIXES or (file_type and not file_type.startswith(_TYPES_THAT_MAY_BE_VIDEO)):
        return FileKind.DOCUMENT
    return FileKind.VIDEO if holds_video(path) else FileKind.UNKNOWN


def _has_video_suffix(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _is_recording(path: Path) -> bool:
    """Whether it is a live case's own recording. Any other video in a case's folder is the user's."""
    return bool(re.fullmatch(RECORDING.format(start_ms=r"\d+"), path.name)) and is_case(path.parent)


@cache
def _file_types() -> dict[str, str]:
    """Python's own table of suffixes. The module's functions add the system's, which differs between machines."""
    uncommon, standard = mimetypes.MimeTypes().types_map
    return uncommon | standard
