"""Labels the scores of cases that were stored before a model had to pass a test over surgeons."""

from pathlib import Path

from ..bundle.manifest import UNPROVEN_NOTICE
from .record import CLIPS, Header
from .tables import count_rows

FIRST_TESTED_FORMAT = 4


def with_notice(header: Header, folder: Path) -> Header:
    """The header as this release would have stored it. The case's own files stay as they are."""
    model = header.model
    if header.format_version >= FIRST_TESTED_FORMAT or model.notice:
        return header
    # Formats 1 and 2 do not say whether the bundle had skill models, but only those write clips.
    had_skill_models = model.skill is not None if model.tracker else count_rows(folder / CLIPS) > 0
    if not had_skill_models:
        return header
    return header.model_copy(update={"model": model.model_copy(update={"notice": UNPROVEN_NOTICE})})
