"""Stretches of one or more files, read in place as if they were one file."""

import io
import os
from bisect import bisect_right
from collections.abc import Buffer, Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self


class Extent(NamedTuple):
    path: Path
    start: int
    size: int

    @classmethod
    def whole(cls, path: Path) -> Self:
        return cls(path, 0, path.stat().st_size)


class JoinedBytes(io.RawIOBase):
    """Only one of the files is open at a time, since a recording may have thousands."""

    def __init__(self, extents: Iterable[Extent]) -> None:
        self._file: io.FileIO | None = None
        self._extents = list(extents)
        self._starts = [0, *accumulate(extent.size for extent in self._extents)]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._starts[-1]}
        if origins[whence] + offset < 0:
            raise OSError("a position cannot be negative")
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        """Reads no further than the end of one extent."""
        index = bisect_right(self._starts, self._position) - 1
        if index == len(self._extents):
            return 0
        extent = self._extents[index]
        skipped = self._position - self._starts[index]
        file = self._opened(extent.path)
        file.seek(extent.start + skipped)
        count = file.readinto(memoryview(buffer)[: extent.size - skipped]) or 0
        self._position += count
        return count

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()

    def _opened(self, path: Path) -> io.FileIO:
        if self._file is None or self._file.name != path:
            if self._file:
                self._file.close()
            self._file = io.FileIO(path)
        return self._file


def open_joined(extents: Iterable[Extent]) -> io.BufferedReader[JoinedBytes]:
    return io.BufferedReader(JoinedBytes(extents))
