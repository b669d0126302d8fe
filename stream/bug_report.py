"""What a bug report needs, as one text file that names no patient, surgeon, file or password."""

import json
import os
import platform
from collections.abc import Mapping
from importlib.metadata import distributions
from pathlib import Path

from .code_version import PACKAGES, code_digest, release
from .files import write_output
from .log import describe_without_names, log_file

LOG_LINES = 2000


def write_bug_report(path: Path, findings: Mapping[str, object], error: Exception | None) -> None:
    """`findings` are what `doctor` had found before it ended, with this `error` or none."""
    libraries = sorted({f"{one.name}=={one.version}" for one in distributions()}, key=str.casefold)
    sections = {
        "Rhexis": f"{release()}\nCode {code_digest(*PACKAGES)}\n{platform.platform()}, {os.cpu_count()} cores",
        "What doctor found": json.dumps(findings, indent=2),
        "What stopped doctor": describe_without_names(error) if error else "Nothing.",
        "Libraries": "\n".join(libraries),
        "The end of the log": "\n".join(_log_lines()[-LOG_LINES:]) or "It is empty.",
    }
    write_output(path, "".join(f"## {title}\n\n{text}\n\n" for title, text in sections.items()).encode())


def _log_lines() -> list[str]:
    """With the file before it, since the log may only just have been rotated."""
    files = Path(f"{log_file()}.1"), log_file()
    return [line for file in files if file.is_file() for line in file.read_text("utf-8", "replace").splitlines()]
