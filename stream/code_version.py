"""Tells one state of Rhexis's own code from another, which a release's number does not do between releases."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

PACKAGES = "configs", "stream", "models", "export", "eval", "cli"


def release() -> str:
    """What is running, and on what."""
    return f"Rhexis {version('rhexis')}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"


@cache
def code_digest(*packages: str) -> str:
    """A digest of the source of these packages, such as "stream.engine". It is the same on every system."""
    digest = hashlib.sha256()
    for package in packages:
        folder = Path(str(files(f"rhexis.{package}")))
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.py")):
            digest.update(f"{name}\0{(folder / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()[:16]
