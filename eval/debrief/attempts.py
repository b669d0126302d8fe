"""Stored segments as a surgeon's attempts at the capsulorhexis, and which of them can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...stream import Case, InputError, open_case
from ...stream.case.reader import read_header
from ...stream.case.record import COMPLETE, Header
from ...stream.engine.summary import CAPSULORHEXIS, UNFINISHED, Segment

# Segments this near each other are parts of one capsulorhexis, as when a teacher takes over.
SHARED_WITHIN_S = 60


class Quantity(NamedTuple):
    key: str
    name: str
    unit: str
    digits: int

    def text(self, value: float | None) -> str:
        return "\N{EN DASH}" if value is None else f"{value:.{self.digits}f}"


MEASURES = (
    Quantity("duration_s", "Duration", "s", 1),
    Quantity("path_length_mm", "Path", "mm", 1),
    Quantity("mean_speed_mm_s", "Mean speed", "mm/s", 1),
    Quantity("movements", "Movements", "", 0),
    Quantity("idle_s", "Idle", "s", 1),
    Quantity("smoothness", "Smoothness", "of 1", 2),
    Quantity("exits", "Exits", "", 0),
    Quantity("reentries", "Re-entries", "", 0),
    Quantity("area_mm2", "Area covered", "mm²", 1),
    Quantity("decentration_mm", "Eye off centre", "mm", 1),
)
SCORES = Quantity("attention", "P(expert), video", "", 2), Quantity("keypoints", "P(expert), tip motion", "", 2)
COLUMNS = (
    *("case", "kind", "start_s", "end_s", "surgeon", "date", "shared"),
    *(quantity.key for quantity in MEASURES),
    *("tracked_fraction", "measures_withheld", "attention", "keypoints", "skill_withheld"),
    *("bundle", "fingerprint", "notice"),
)


@dataclass(frozen=True, eq=False)
class Attempt:
    header: Header
    segment: Segment
    is_shared: bool
    doubt: str | None  # why it is not known to be one whole capsulorhexis

    @property
    def surgeon_key(self) -> str:
        return (self.segment["surgeon"] or "").casefold()

    @property
    def order(self) -> tuple[str, str, str, float]:
        """One without a date is placed by the day on which it was analysed."""
        header = self.header
        return self.segment["date"] or header.started[:10], header.started, header.source, self.segment["start_s"]

    @property
    def method(self) -> tuple[str, float, float]:
        """Numbers from different methods differ for that reason alone."""
        return self.header.model.fingerprint, self.header.measures.limbus_mm, self.header.measures.cutoff_hz

    def value(self, quantity: Quantity) -> float | None:
        return self.record().get(quantity.key)

    def repeats(self, other: "Attempt") -> bool:
        """The same surgery, as after a second analysis of a video."""
        ours, theirs = self.segment, other.segment
        return self.footage == other.footage and ours["start_s"] < theirs["end_s"] and theirs["start_s"] < ours["end_s"]

    @property
    def footage(self) -> str | None:
        return self.header.parts[0].content if self.header.parts else self.header.id

    def record(self) -> dict[str, Any]:
        """The values of COLUMNS. None of them tells of the source."""
        segment, model = self.segment, self.header.model
        whence = {
            "case": self.header.id,
            "bundle": model.name,
            "fingerprint": model.fingerprint,
            "notice": model.notice,
        }
        reasons = {"measures_withheld": segment["measures"]["withheld"], "skill_withheld": segment["withheld"]}
        return {
            **segment,
            **segment["measures"],
            **(segment["skill"] or {}),
            **whence,
            **reasons,
            "shared": self.is_shared,
        }


def attempts_of(case: Case, header: Header, folder: Path) -> list[Attempt]:
    is_live = (
        not header.parts if header.format_version > 1 else "://" in header.source or folder.name.startswith("live-")
    )
    attempts = []
    for segment in case["segments"]:
        if segment["kind"] != CAPSULORHEXIS:
            doubt = "its end was never marked" if segment["kind"] == UNFINISHED else "a whole recording, not yet marked"
        elif not segment["marked"] and (is_live or case["ended"] != COMPLETE):
            doubt = "a live case, not yet marked" if is_live else "its analysis stopped before the video's end"
        else:
            doubt = None
        others = (other for other in case["segments"] if other is not segment)
        gaps_s = (max(other["start_s"] - segment["end_s"], segment["start_s"] - other["end_s"]) for other in others)
        attempts.append(Attempt(header, segment, any(gap_s < SHARED_WITHIN_S for gap_s in gaps_s), doubt))
    return attempts


@dataclass(frozen=True)
class Gathered:
    attempts: list[Attempt]  # in order of date
    left_out: list[str]  # one reason for each
    errors: list[InputError]


def gather(folders: Iterable[Path]) -> Gathered:
    """Of two analyses of one surgery, a marked one counts before an unmarked one, and then the newer."""
    found, errors = [], []
    for folder in folders:
        try:
            found += attempts_of(open_case(folder), read_header(folder), folder)
        except InputError as error:
            errors.append(error)
    kept: dict[str | None, list[Attempt]] = {}
    left_out = ["it cannot be read"] * len(errors)
    for attempt in sorted(found, key=_merit, reverse=True):
        same = kept.setdefault(attempt.footage, [])
        if attempt.doubt or any(map(attempt.repeats, same)):
            left_out.append(attempt.doubt or "another analysis of the same surgery counts instead")
        else:
            same.append(attempt)
    return Gathered(
        sorted((one for same in kept.values() for one in same), key=lambda one: one.order), left_out, errors
    )


def _merit(attempt: Attempt) -> tuple[bool, bool, str]:
    return attempt.segment["marked"], bool(attempt.surgeon_key), attempt.header.started
