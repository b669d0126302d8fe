"""What the file reader is given: one file, or the pieces of a file that was split at a byte."""

import os
from pathlib import Path

type Source = str | os.PathLike[str] | tuple[Path, ...]


def paths_of(source: Source) -> tuple[Path, ...]:
    return source if isinstance(source, tuple) else (Path(source),)


def name_of(source: Source) -> str:
    return " + ".join(map(str, source)) if isinstance(source, tuple) else os.fspath(source)


def version_of(source: Source) -> tuple[tuple[int, ...], ...]:
    """It changes when a file does, so that what was found out about the file can be cached under it."""
    statuses = (path.stat() for path in paths_of(source))
    return tuple((status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses)
