"""What `analyze` is to do, from videos, folders and manifests."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ...configs import PictureSettings
from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.case.job import Job, checked_marks
from ...stream.case.scan import find_videos
from .manifest import read_manifest
from .operations import Operation
from .sheet import SHEET_SUFFIXES, name_rows
from .timeline import spans_of, whose


def find_jobs(
    paths: Sequence[Path],
    picture: PictureSettings,
    start_s: float | None = None,
    end_s: float | None = None,
    surgeon: str | None = None,
    date: str | None = None,
    columns: Sequence[str] = (),
    encoding: str | None = None,
) -> list[Callable[[], Job]]:
    """Each is made when its turn comes, so that one bad file stops no other. A manifest with a bad row gives none."""
    manifests = [path for path in paths if path.suffix.lower() in SHEET_SUFFIXES and not path.is_dir()]
    videos = find_videos(path for path in paths if path not in manifests)
    if (start_s is not None or end_s is not None) and (manifests or len(videos) > 1):
        raise InputError("--start and --end are for one video; for more, put the times in a manifest")
    if manifests and (surgeon or date):
        raise InputError("--surgeon and --date are for videos; a manifest has columns for them")
    checked_marks("--surgeon or --date", [], 0, surgeon=surgeon, date=date)
    listed = [job for manifest in manifests for job in _listed_jobs(manifest, columns, encoding, picture)]
    return [*listed, *(partial(Job.of, video, picture, start_s, end_s, surgeon, date) for video in videos)]


def _listed_jobs(
    manifest: Path, columns: Sequence[str], encoding: str | None, picture: PictureSettings
) -> list[Callable[[], Job]]:
    try:
        operations = [
            operation for operation in read_manifest(manifest, columns, encoding)[1] if not operation.is_skipped
        ]
    except InputError as error:
        return [partial(_refuse, error)]
    empty = partial(_refuse, InputError(f"{manifest}: it lists no video to analyse"))
    return [partial(_job, manifest, operation, picture) for operation in operations] or [empty]


def _refuse(error: InputError) -> Job:
    raise error


def _job(manifest: Path, operation: Operation, picture: PictureSettings) -> Job:
    first = operation.videos[0]
    try:
        footage = Footage.of(operation.videos, picture)
        segments = [span.as_mark() for span in spans_of(operation, footage)]
        general = {} if segments else whose(operation.entries)
        marks = checked_marks(first.name, segments, footage.length_s() if segments else 0, **general)
    except InputError as error:
        raise InputError(f"{manifest}: {name_rows([entry.index for entry in operation.entries])}: {error}") from None
    return Job(operation.case or first.stem, str(first), footage, marks)
