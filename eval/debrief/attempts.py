"""Stored segments as a surgeon's attempts at the capsulorhexis, and which of them can be compared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...stream import Case, InputError
from ...stream.case.missing_footage import VIDEO_CUT_SHORT
from ...stream.case.provenance import provenance_of
from ...stream.case.reader import read_case, read_header
from ...stream.case.record import COMPLETE, Header
from ...stream.engine.marks import name_key
from ...stream.engine.scoring import MODEL_NAMES, NETWORK_KEYS
from ...stream.engine.summary import CAPSULORHEXIS, UNFINISHED, Segment, is_shared
from ...stream.video.identity import same_video, short_id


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
# Beside the measures, a column that was named only `duration` or `motion` would not be taken for a score.
SCORE_COLUMNS = {model: model if model in NETWORK_KEYS else f"skill_{model}" for model in MODEL_NAMES}
SCORES = tuple(Quantity(SCORE_COLUMNS[model], f"Score from {name}", "", 2) for model, name in MODEL_NAMES.items())
COLUMNS = (
    *("case", "kind", "start_s", "end_s", "surgeon", "date", "shared"),
    *(quantity.key for quantity in MEASURES),
    *("tracked_fraction", "measures_withheld", "attention", "keypoints", "skill_withheld"),
    *("bundle", "fingerprint", "notice"),
    *(column for column in SCORE_COLUMNS.values() if column not in NETWORK_KEYS),
)


@dataclass(frozen=True, eq=False)
class Attempt:
    header: Header
    segment: Segment
    is_shared: bool
    doubt: str | None  # why it is not known to be one whole capsulorhexis

    @property
    def surgeon_key(self) -> str:
        return name_key(self.segment["surgeon"])

    @property
    def order(self) -> tuple[str, str, str, float]:
        """One without a date is placed by the day on which it was analysed."""
        header = self.header
        return self.segment["date"] or header.started[:10], header.started, header.source, self.segment["start_s"]

    @cached_property
    def method(self) -> tuple[str, int, float, float]:
        """What its measures come from. Numbers from different methods differ for that reason alone."""
        made, settings = provenance_of(self.header), self.header.measures
        return made.tracker, made.engine, settings.limbus_mm, settings.cutoff_hz

    def method_of(self, quantity: Quantity) -> tuple[object, ...]:
        """A score also comes from the skill models, which no measure does."""
        return (*self.method, provenance_of(self.header).skill) if quantity in SCORES else self.method

    def differs_in_method(self, other: Attempt) -> bool:
        """Whether some number that both have cannot be compared."""
        shared = (one for one in SCORES if self.value(one) is not None and other.value(one) is not None)
        return self.method != other.method or any(self.method_of(one) != other.method_of(one) for one in shared)

    def value(self, quantity: Quantity) -> float | None:
        return self.record.get(quantity.key)

    def repeats(self, other: Attempt) -> bool:
        """The same surgery, as after a second analysis of a video."""
        ours, theirs = self.segment, other.segment
        return self._has_video_of(other) and ours["start_s"] < theirs["end_s"] and theirs["start_s"] < ours["end_s"]

    @cached_property
    def video(self) -> str:
        """The id of its first file, or of the case if that was live."""
        return (self.header.parts[0].content if self.header.parts else None) or self.header.id

    def _has_video_of(self, other: Attempt) -> bool:
        if short_id(self.video) != short_id(other.video):
            return False
        # One file that kept its size and its beginning was still being copied when it was first analysed.
        return same_video(self.video, other.video) or self.header.parts[0].path == other.header.parts[0].path

    @cached_property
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
            **{SCORE_COLUMNS[key]: (segment["skill"] or {}).get(key) for key in MODEL_NAMES},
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
        if segment["withheld"] == VIDEO_CUT_SHORT:
            doubt = "its video file is cut short"
        elif segment["kind"] != CAPSULORHEXIS:
            doubt = "its end was never marked" if segment["kind"] == UNFINISHED else "a whole recording, not yet marked"
        elif not segment["marked"] and (is_live or case["ended"] != COMPLETE):
            doubt = "a live case, not yet marked" if is_live else "its analysis stopped before the video's end"
        else:
            doubt = None
        attempts.append(Attempt(header, segment, is_shared(segment, case["segments"]), doubt))
    return attempts


@dataclass(frozen=True)
class Gathered:
    attempts: list[Attempt]  # in order of date
    left_out: list[str]  # one reason for each
    errors: list[InputError]


def read_attempts(folder: Path) -> list[Attempt]:
    header = read_header(folder)
    return attempts_of(read_case(folder, header), header, folder)


def gather(folders: Iterable[Path], read: Callable[[Path], list[Attempt]] = read_attempts) -> Gathered:
    """Of two analyses of one surgery, a marked one counts before an unmarked one, and then the newer."""
    found, errors = [], []
    for folder in folders:
        try:
            found += read(folder)
        except InputError as error:
            errors.append(error)
    kept: dict[str, list[Attempt]] = {}
    left_out = ["it cannot be read"] * len(errors)
    for attempt in sorted(found, key=_merit, reverse=True):
        same = kept.setdefault(short_id(attempt.video), [])
        if attempt.doubt or any(map(attempt.repeats, same)):
            left_out.append(attempt.doubt or "another analysis of the same surgery counts instead")
        else:
            same.append(attempt)
    return Gathered(
        sorted((one for same in kept.values() for one in same), key=lambda one: one.order), left_out, errors
    )


def _merit(attempt: Attempt) -> tuple[bool, bool, str]:
    return attempt.segment["marked"], bool(attempt.surgeon_key), attempt.header.started
