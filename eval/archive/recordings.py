"""A folder of recordings, with the manifest that keeps their marks. It is read anew and written whole each time."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...configs import PictureSettings
from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.files import locked, write_whole
from ...stream.video import video_id
from .columns import COLUMNS
from .editing import edited_manifest
from .manifest import operations_of, relative_to_manifest
from .operations import JOINED_PREFIX, Entry, Operation
from .rows import Row, marked_rows, ratings_by
from .sheet import csv_bytes, give_notices
from .shelf import Marking, Opened, RatedMark
from .table import Table
from .timeline import spans_of, whose

MANIFEST_CHANGED = "the manifest has changed; load the page again"


class RecordingShelf:
    """The ratings that it shows and changes are `rater`'s; those of other raters are kept."""

    def __init__(
        self,
        videos: Sequence[Path],
        manifest: Path,
        picture: PictureSettings,
        rater: str,
        columns: Sequence[str] = (),
        encoding: str | None = None,
    ) -> None:
        if manifest.suffix.lower() != ".csv":
            raise InputError(f"{manifest}: marks are saved as CSV, so expected a name that ends in .csv")
        if not os.access(manifest.parent, os.W_OK):
            raise InputError(f"{manifest}: its folder cannot be written to; name another manifest with --out")
        self._videos, self._manifest, self._picture, self._rater = videos, manifest, picture, rater
        self._columns = columns
        self._encoding = encoding

    def give_notices(self) -> None:
        """Say what of the manifest is not used."""
        give_notices(self._manifest, self._read()[0].sheet)

    def listing(self) -> dict[str, bool]:
        operations = self._read()[1].items()
        return {name: one.is_skipped or any(entry.is_marked for entry in one.entries) for name, one in operations}

    def open(self, name: str) -> Opened:
        operation = self._read()[1][name]
        footage = Footage.of(operation.videos, self._picture)
        length_s, segments = footage.length_s(), []
        for origin, span in enumerate(spans_of(operation, footage)):
            mark = span.as_mark() | {"end_s": min(span.end_s, length_s)}
            segments.append(
                RatedMark.model_validate({**mark, **ratings_by(self._rater, span.entries), "origin": origin})
            )
        known = {} if segments else whose(operation.entries) | ratings_by(self._rater, operation.entries)
        return Opened(footage, length_s, Marking(segments=segments, skip=operation.is_skipped), known)

    def save(self, name: str, marking: Marking) -> str:
        with self._changing(name) as (table, operations):
            operation = operations[name]
            footage, names = Footage.of(operation.videos, self._picture), list(map(self._relative, operation.videos))
            self._write(table, operation.entries, marked_rows(operation, footage, names, marking, self._rater))
        return "Saved"

    def join(self, name: str) -> str:
        """Make it the continuation of the operation before it, and return that one's name."""
        with self._changing(name) as (table, operations):
            if not (place := list(operations).index(name)):
                raise InputError("no recording comes before this one")
            first, second = list(operations.values())[place - 1 : place + 1]
            case = first.case or f"{JOINED_PREFIX}{video_id(first.videos[0])[-8:]}"
            rows: list[Row] = []
            for part in (first, second):
                rows += [(entry, {"case": case, "skip": None}) for entry in part.entries]
                rows += [] if part.entries else [(None, {"video": self._relative(part.videos[0]), "case": case})]
            self._write(table, first.entries + second.entries, rows)
        return list(operations)[place - 1]

    def split(self, name: str) -> str:
        """Make each of its files an operation of its own again."""
        with self._changing(name) as (table, operations):
            entries = operations[name].entries
            self._write(table, entries, [(entry, {"case": None}) for entry in entries])
        return name

    @contextmanager
    def _changing(self, name: str) -> Iterator[tuple[Table, dict[str, Operation]]]:
        """The manifest as it is now, while no other `mark` can change it."""
        with locked(self._manifest):
            table, operations = self._read()
            if name not in operations:
                raise InputError(MANIFEST_CHANGED)
            yield table, operations

    def _read(self) -> tuple[Table, dict[str, Operation]]:
        content = None if self._manifest.exists() else csv_bytes([COLUMNS], encoding=self._encoding or "utf-8-sig")
        table = Table(self._manifest, self._columns, self._encoding, content)
        operations = operations_of(table)
        table.refuse_faults()
        listed = {video.resolve() for operation in operations for video in operation.videos}
        operations += [Operation(None, [video]) for video in self._videos if video.resolve() not in listed]
        named: dict[str, Operation] = {}
        for operation in sorted(operations, key=lambda one: _natural(self._relative(one.videos[0]))):
            name = self._relative(operation.videos[0])
            named[f"{name} ({operation.case or len(named)})" if name in named else name] = operation
        return table, named

    def _relative(self, video: Path) -> str:
        return relative_to_manifest(video, self._manifest)

    def _write(self, table: Table, replaced: list[Entry], rows: list[Row]) -> None:
        content = edited_manifest(table, replaced, rows)
        # A manifest that could not be read again would end the marking, as after joining files of two dates.
        edited = Table(self._manifest, self._columns, self._encoding, content)
        operations_of(edited)
        edited.refuse_faults()
        write_whole(self._manifest, content)


def _natural(name: str) -> list[str]:
    """So that part 2 comes before part 10."""
    return [piece.zfill(20) if piece.isdecimal() else piece.casefold() for piece in re.split(r"(\d+)", name)]
