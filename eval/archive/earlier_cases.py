"""Lets a rerun skip the cases that a release before 0.2.0 finished, so that marks moved since then keep counting."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ...configs import MeasureSettings
from ...stream import InputError
from ...stream.bundle import Bundle
from ...stream.bundle.folder import SHIPPED
from ...stream.bundle.manifest import MANIFEST
from ...stream.case.job import Job
from ...stream.case.provenance import FIRST_ENGINE
from ...stream.case.reader import read_header
from ...stream.engine import ENGINE_VERSION
from ...stream.video.identity import short_id


def finished_by_earlier_release(
    job: Job, bundle: Bundle, measures: MeasureSettings, finished: Mapping[str, Path]
) -> Path | None:
    """The case's folder, among those that are `finished` by their digests.

    That release's digest left out most of a video and the bundle's settings. So the case counts only if the bundle is
    the one at the same address, and neither it nor a video has been touched since the analysis began.
    """
    parts = (part.model_copy(update={"content": short_id(part.content or "")}) for part in job.footage.parts)
    sections = measures, job.footage.picture, job.marks, *parts
    made_of = "0.1.0", bundle.files_fingerprint, *(one.model_dump() for one in sections)
    folder = finished.get(hashlib.sha256(repr(made_of).encode()).hexdigest())
    if folder is None or ENGINE_VERSION != FIRST_ENGINE:
        return None
    files = [Path(part.path) for part in job.footage.parts]
    if bundle.folder.parent != SHIPPED:
        files.append(bundle.folder / MANIFEST)
    touched = max(max(status.st_mtime, status.st_ctime) for status in map(Path.stat, files))
    with suppress(InputError, ValueError):
        header = read_header(folder)
        if header.bundle == bundle.address and touched < datetime.fromisoformat(header.started).timestamp():
            return folder
    return None
