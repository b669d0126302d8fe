"""Finds the user's videos in folders."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..video import VIDEO_SUFFIXES
from .reader import is_case


def find_videos(paths: Iterable[Path], may_be_none: bool = False) -> list[Path]:
    """Files as they are named, and the videos anywhere below each folder, less hidden ones and a case's own."""
    videos = []
    for path in paths:
        if not path.is_dir():
            videos.append(path)
            continue
        found = [file for file in path.rglob("[!.]*") if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file()]
        found = [file for file in found if not is_case(file.parent)]
        if not (found or may_be_none):
            raise InputError(f"{path}: the folder holds no video")
        videos += sorted(found)
    return list({video.resolve(): video for video in videos}.values())
