"""A column of times, in the unit that its heading gives."""

import re

from ...stream import InputError
from ...stream.engine.marks import seconds
from .headings import units_of
from .number_text import plain_number

_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
# As in `95 s`, `1m35s` or `1 min 35 sec`.
_WITH_UNITS = re.compile(
    rf"(?:(\d{{1,3}}) ?h ?)?(?:(\d{{1,5}}) ?(?:m|mins?) ?)?(?:({_NUMBER}) ?(?:s|secs?|seconds?))?",
    re.ASCII | re.IGNORECASE,
)
_SECONDS_IN = {"s": 1.0, "ms": 0.001, "min": 60.0}


class TimeColumn:
    def __init__(self, heading: str, delimiter: str | None) -> None:
        """`delimiter` is that of the table, or None for a workbook."""
        units = units_of(heading)
        self._delimiter = delimiter
        self._is_clock = {"min", "s"} <= units
        # ELAN's `ss.msec` is in seconds.
        self._unit = next((unit for unit in _SECONDS_IN if unit in units), "s")

    def read(self, text: str) -> float:
        text = plain_number(text)
        if text and (parts := _WITH_UNITS.fullmatch(text)):
            hours, minutes, rest = parts.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + seconds(rest)
        if not re.fullmatch(_NUMBER, text, re.ASCII):
            return seconds(text)

        thousands_mark = "." if self._delimiter == ";" else ","
        # Seconds hardly reach 10,000, so 12,345 has decimals. Milliseconds do.
        thousands = r"[1-9]\d{0,2}" if self._unit == "ms" else "[1-9]"
        if self._delimiter and re.fullmatch(rf"{thousands}[{thousands_mark}]\d\d\d", text):
            raise InputError(f"{text!r} could be thousands or a fraction; write it as minutes:seconds")
        if (self._is_clock or self._unit == "min") and re.fullmatch(r"\d+[.,](?!0+$)[0-5]\d?", text):
            raise InputError(f"{text!r} could be a fraction, or minutes and seconds; write it as minutes:seconds")
        return round(float(text.replace(",", ".")) * _SECONDS_IN[self._unit], 6)

    def write(self, time_s: float) -> str:
        """As a cell that `read` gives back, to a hundredth of a second."""
        if self._unit == "ms":
            return str(round(time_s * 1000))
        if self._is_clock or self._unit == "min":
            minutes, hundredths = divmod(round(time_s * 100), 6000)
            text = f"{minutes}:{hundredths / 100:05.2f}"
        else:
            text = f"{time_s:.2f}"
        return with_decimal_mark(text, self._delimiter)


def with_decimal_mark(number: str, delimiter: str | None) -> str:
    """A number with decimals, less their last zeros. Where semicolons separate cells, it gets a decimal comma."""
    return number.rstrip("0").rstrip(".").replace(".", "," if delimiter == ";" else ".")
