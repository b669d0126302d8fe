"""Where in a case the capsulorhexis lies, and whose it is."""

import datetime
import re
import unicodedata
from itertools import pairwise
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...configs import Section
from ..errors import InputError

MAX_SEGMENTS, MAX_NAME = 200, 100


def tidy_name(name: str) -> str | None:
    """On one line, with composed accents, and without the characters that a terminal would obey or nobody can see."""
    visible = re.sub(r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "", name)
    composed = unicodedata.normalize("NFC", visible)
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", composed).split()) or None


def caseless(text: str) -> str:
    """The same for texts that differ only in letter case, or in how their accents are stored."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def name_key(name: str | None) -> str:
    """What a person's name is compared by. It is empty where there is no name."""
    return caseless(tidy_name(name or "") or "")


def _iso_date(value: object) -> object:
    try:
        return datetime.date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"{value!r} is not a date; write it as YYYY-MM-DD") from None


Date = Annotated[datetime.date | None, BeforeValidator(_iso_date)]
Seconds = Annotated[float, Field(ge=0, le=1e7)]
Surgeon = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(tidy_name)] | None


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}".removesuffix(".0")


def seconds(text: str) -> float:
    """From seconds, minutes:seconds or hours:minutes:seconds, with a decimal point or comma."""
    if not re.fullmatch(r"\d{1,7}(:[0-5]?\d){0,2}([.,]\d*)?", text.strip(), re.ASCII):
        raise InputError(f"{text!r} is not a time; expected seconds, such as 95.5, or minutes:seconds, such as 1:35.5")
    parts = text.strip().replace(",", ".").split(":")
    return round(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))), 6)


class Mark(Section):
    start_s: Seconds
    end_s: Seconds | None = None  # None until the end is marked
    surgeon: Surgeon = None
    date: Date = None

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError(f"the end, {clock(self.end_s)}, is not after the start, {clock(self.start_s)}")
        return self


def _in_order(segments: tuple[Mark, ...]) -> tuple[Mark, ...]:
    ordered = tuple(sorted(segments, key=lambda mark: mark.start_s))
    for first, second in pairwise(ordered):
        if second.start_s == first.start_s or second.start_s < (first.end_s or 0):
            raise ValueError(f"the segments from {clock(first.start_s)} and from {clock(second.start_s)} overlap")
    return ordered


class Marks(Section):
    """`surgeon` and `date` are those of a case without segments, and of each segment that the monitor starts."""

    segments: Annotated[tuple[Mark, ...], Field(max_length=MAX_SEGMENTS), AfterValidator(_in_order)] = ()
    surgeon: Surgeon = None
    date: Date = None

    def changed(self, **fields: object) -> Marks:
        return Marks.model_validate(dict(self) | fields)

    def latest(self, time_s: float) -> Mark | None:
        """The last segment that has begun by this time."""
        return next((mark for mark in reversed(self.segments) if mark.start_s <= time_s + 1e-6), None)
