"""A surgeon's learning curve over stored cases."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...stream import InputError
from ...stream.bundle.manifest import UNPROVEN_NOTICE
from ...stream.engine.marks import name_key
from ...stream.files import writing_outputs
from ..archive.sheet import table_bytes
from .attempts import COLUMNS, MEASURES, SCORES, Attempt, Gathered
from .comparing import compare
from .pages import page_bytes, page_path
from .plots import MEDIAN_OF, learning_curve

_TABULATED = MEASURES[:4]


def write_trend(gathered: Gathered, surgeon: str | None, reference: Sequence[Attempt], out: Path) -> dict[str, Any]:
    """A section for this surgeon, or for each."""
    by_surgeon: dict[str, list[Attempt]] = {}
    for attempt in gathered.attempts:
        by_surgeon.setdefault(attempt.surgeon_key, []).append(attempt)
    left_out = Counter(gathered.left_out)
    if not by_surgeon:
        reasons = "; ".join(f"{count}: {reason}" for reason, count in left_out.items()) or "no frame was analysed"
        raise InputError(f"no case holds a capsulorhexis ({reasons}). `rhexis mark` marks stored cases")
    keys = sorted(by_surgeon, key=lambda key: (not key, key)) if surgeon is None else [name_key(surgeon)]
    if keys[0] not in by_surgeon:
        names = ", ".join(sorted(filter(None, (group[0].segment["surgeon"] for group in by_surgeon.values()))))
        raise InputError(f"--surgeon {surgeon}: no case has this surgeon. Found: {names or 'none that is named'}")

    sections = [_section(by_surgeon[key], [other for other in reference if not other.is_shared]) for key in keys]
    page = page_path(out, "trend")
    with writing_outputs(page, page.with_suffix(".csv")) as (page_draft, table_draft):
        content = page_bytes(
            "trend.html",
            sections=sections,
            left_out=left_out,
            tabulated=_TABULATED,
            median_of=MEDIAN_OF,
            unproven_notice=UNPROVEN_NOTICE,
        )
        page_draft.write_bytes(content)
        table_draft.write_bytes(table_bytes([attempt.record for key in keys for attempt in by_surgeon[key]], COLUMNS))
    surgeons = [
        {"surgeon": section["name"], "cases": len(section["attempts"]), "bundle_changes": section["changes"]}
        for section in sections
    ]
    return {"report": str(page), "csv": str(page.with_suffix(".csv")), "surgeons": surgeons, "left_out": dict(left_out)}


def _section(attempts: list[Attempt], reference: Sequence[Attempt]) -> dict[str, Any]:
    bands = {comparison.quantity: comparison.reference for comparison in compare(attempts[-1], [], reference)}
    drawn = [one for one in (*MEASURES, *SCORES) if any(attempt.value(one) is not None for attempt in attempts)]
    return {
        "name": attempts[-1].segment["surgeon"],
        "attempts": attempts,
        "changes": [number for number, (a, b) in enumerate(pairwise(attempts), 2) if a.differs_in_method(b)],
        "notices": sorted({notice for attempt in attempts if (notice := attempt.header.model.notice)}),
        "has_scores": any(one in SCORES for one in drawn),
        "has_reference": any(bands.values()),
        "plots": [(one, learning_curve(attempts, one, bands.get(one, []))) for one in drawn],
    }
