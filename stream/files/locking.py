"""Lets one process at a time read, change and write a file."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from .atomic import saving
from .permissions import USUAL_FILE_MODE


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock on this path, which need not exist. The system releases the lock of a process that dies."""
    target = path.resolve()
    # The name is a digest, since the file's own may be as long as a name can be.
    name = hashlib.sha256(os.fsencode(target.name.casefold())).hexdigest()[:16]
    lock_file = target.with_name(f".rhexis-{name}.lock")
    with ExitStack() as stack:
        with saving(path):
            # The file holds nothing, and a colleague on a shared drive must be able to wait for it.
            stack.enter_context(FileLock(lock_file, mode=USUAL_FILE_MODE))
        try:
            yield
        finally:
            # Whoever waits notices that the file has gone, and makes a new one. Windows removes it on release.
            with suppress(OSError):
                lock_file.unlink()
