"""Decides, for every command, whether a file may be replaced: only if Rhexis wrote it and nobody has changed it since.

A hidden ledger in the same folder holds the checksum of each result, so the knowledge moves with the folder.
"""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..errors import InputError
from .atomic import drafting, put_in_place, saving, write_whole, written_drafts
from .earlier_outputs import is_from_earlier_release
from .locking import locked
from .permissions import USUAL_FILE_MODE

LEDGER = ".rhexis-written.json"
CHOOSE_ANOTHER = "Move or rename it, or choose another --out."
# Each file's name, with the checksums that it may have.
Ledger = dict[str, list[str]]


def check_replaceable(*paths: Path, only_new: bool = False, remedy: str = CHOOSE_ANOTHER) -> None:
    """Raise `InputError` unless writing to each path would lose nothing. Commands also call it before long work.

    With `only_new`, not even a file of Rhexis's own is replaced, as a key or a bundle must never be.
    """
    for path in paths:
        nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
        if not nearest.is_dir():
            raise InputError(f"{path}: cannot be written, as {nearest} is not a folder. Choose another place.")
        if _holds_nothing(path):
            continue
        if only_new or not path.is_file():
            raise InputError(f"{path}: already exists. {remedy}")
        if path.name not in _read_ledger(path.parent):
            if not is_from_earlier_release(path):
                raise InputError(f"{path}: already exists, and Rhexis did not write it. {remedy}")
        # The ledger is read after the file, since another run writes them in the opposite order.
        elif _checksum(path) not in _read_ledger(path.parent).get(path.name, ()):
            raise InputError(f"{path}: has been changed since Rhexis wrote it. {remedy}")


def write_output(path: Path, content: bytes, only_new: bool = False, mode: int = USUAL_FILE_MODE) -> None:
    with writing_outputs(path, only_new=only_new, mode=mode) as (draft,):
        draft.write_bytes(content)


@contextmanager
def writing_outputs(*paths: Path, only_new: bool = False, mode: int = USUAL_FILE_MODE) -> Iterator[list[Path]]:
    """Give a draft to write for each of a command's results, which lie in one folder. All appear together or none does.

    A draft that is left empty changes nothing. `mode` is the permissions of a file that is new.
    """
    (folder,) = {path.parent for path in paths}
    check_replaceable(*paths, only_new=only_new)
    with saving(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with drafting(paths, mode) as drafts:
        yield drafts
        written = written_drafts(drafts, paths)
        with locked(folder / LEDGER):
            check_replaceable(*written, only_new=only_new)  # Writing the drafts may have taken minutes.
            if not only_new:
                _enter_in_ledger(folder, written)
            for path in written:
                # A file that is replaced keeps its permissions, but an empty one must not lend them to a secret.
                if mode != USUAL_FILE_MODE and path.is_file() and _holds_nothing(path):
                    path.chmod(path.stat().st_mode & mode)
            put_in_place(written)


def _enter_in_ledger(folder: Path, drafts: dict[Path, Path]) -> None:
    """The old checksum stays beside the new one, so a crash before the file is replaced does not disown it."""
    ledger = _read_ledger(folder)
    for path, draft in drafts.items():
        checksums = [_checksum(draft)] if _holds_nothing(path) else [_checksum(path), _checksum(draft)]
        if path.name not in ledger and len(set(checksums)) > 1:
            _keep_copy(path)
        ledger[path.name] = checksums
    write_whole(folder / LEDGER, json.dumps(ledger, indent=1).encode())


def _keep_copy(path: Path) -> None:
    """An earlier release kept no checksums, so nobody can tell whether a person has changed its file."""
    names = (path.with_stem(f"{path.stem}-earlier{f'-{number}' * (number > 1)}") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    with drafting([copy], path.stat().st_mode & USUAL_FILE_MODE) as (draft,):
        draft.write_bytes(path.read_bytes())
        put_in_place({copy: draft})
    warnings.warn(f"{path}: an earlier release wrote it, and a copy is kept as {copy.name}.", stacklevel=1)


def _holds_nothing(path: Path) -> bool:
    if path.is_dir():
        return not any(path.iterdir())
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def _read_ledger(folder: Path) -> Ledger:
    """A ledger that is missing or damaged vouches for no file."""
    try:
        return dict(json.loads((folder / LEDGER).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
