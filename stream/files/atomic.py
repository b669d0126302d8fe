"""Writes files whole or not at all. A file that is replaced keeps its links, its owner and its permissions."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SaveError
from .permissions import OWNER_ONLY_FILE_MODE, USUAL_FILE_MODE, private_file_mode


def write_whole(path: Path, content: bytes, private: bool = False, durable: bool = True) -> None:
    with replacing(path, private=private, durable=durable) as (draft,):
        draft.write_bytes(content)


@contextmanager
def replacing(*paths: Path, private: bool = False, durable: bool = True) -> Iterator[list[Path]]:
    """Give a draft to write for each path. No path changes until all drafts are whole, nor one whose draft is empty.

    This asks nobody, so it is for the files of a case, labels, a run or a cache, and for a manifest that is being
    marked. A command's results go through `writing_outputs`.

    `private` keeps a new file from other users. `durable` waits for the disk, so that a power cut cannot undo it.
    """
    with drafting(paths, private_file_mode() if private else USUAL_FILE_MODE) as drafts:
        yield drafts
        put_in_place(written_drafts(drafts, paths), durable)


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Turn the system's errors into a `SaveError` that names this path."""
    try:
        yield
    except OSError as error:
        raise SaveError(path, error.strerror or type(error).__name__, error.errno) from error


@contextmanager
def drafting(paths: Sequence[Path], new_file_mode: int) -> Iterator[list[Path]]:
    """Empty, hidden files beside the paths, under names that nothing else has. Any that remain are deleted."""
    drafts: list[Path] = []
    try:
        for path in paths:
            with saving(path):
                target = path.resolve()
                if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
                    raise PermissionError(errno.EACCES, "it is read-only")
                draft = target.with_name(f".rhexis-{secrets.token_hex(8)}{path.suffix}")
                draft.touch(OWNER_ONLY_FILE_MODE if target.exists() else new_file_mode, exist_ok=False)
                drafts.append(draft)
        with saving(paths[0]):
            yield drafts
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def written_drafts(drafts: Sequence[Path], paths: Sequence[Path]) -> dict[Path, Path]:
    """Each path with its draft, less those whose draft was left empty."""
    return {path: draft for path, draft in zip(paths, drafts, strict=True) if draft.stat().st_size}


def put_in_place(drafts: dict[Path, Path], durable: bool = True) -> None:
    """Whatever can fail for lack of room is done for all the files before the first is replaced."""
    for path, draft in drafts.items():
        with saving(path):
            if durable:
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
            if path.exists():
                # Windows refuses this while a spreadsheet has the file open, as it would refuse the replacing.
                path.open("r+b").close()
                _copy_permissions(path, draft)
    for path, draft in drafts.items():
        with saving(path):
            if path.exists() and path.stat().st_nlink > 1:
                _rewrite(path, draft)
            else:
                draft.replace(path.resolve())


def _copy_permissions(old: Path, draft: Path) -> None:
    status = old.stat()
    # Only an administrator can give a file away, and some network drives keep no permissions at all.
    if hasattr(os, "chown"):
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(draft, owner, status.st_gid)
    with suppress(OSError):
        shutil.copystat(old, draft)  # This brings the mode and the access control list, and also the old times.
        os.utime(draft)


def _rewrite(path: Path, draft: Path) -> None:
    """Write into the file itself, since renaming a draft over it would part it from its other hard links."""
    with draft.open("rb") as new, path.open("r+b", buffering=0) as file:
        # The file grows first, so that a full disk is found while the old content is still whole.
        old_size = new.seek(file.seek(0, os.SEEK_END))
        try:
            while block := new.read(1 << 20):
                if file.write(block) < len(block):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            file.truncate(old_size)
            raise
        new.seek(file.seek(0))
        shutil.copyfileobj(new, file)
        file.truncate()
