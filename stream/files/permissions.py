"""Keeps patient data from the machine's other users, unless the site sets RHEXIS_SHARED=1."""

import os
from pathlib import Path

USUAL_FILE_MODE, OWNER_ONLY_FILE_MODE = 0o666, 0o600


def private_file_mode() -> int:
    return USUAL_FILE_MODE if _is_shared() else OWNER_ONLY_FILE_MODE


def create_private_file(path: Path) -> None:
    """Create an empty file. Raises `FileExistsError` if the name is taken."""
    path.touch(private_file_mode(), exist_ok=False)


def make_private_folder(folder: Path, exist_ok: bool = True) -> None:
    """A folder that exists keeps its permissions, and any parents that are made get the usual ones."""
    folder.mkdir(0o777 if _is_shared() else 0o700, parents=True, exist_ok=exist_ok)


def _is_shared() -> bool:
    return os.environ.get("RHEXIS_SHARED") == "1"
