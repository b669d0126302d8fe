"""A column of dates as people type them, with no guess between 3 April and March 4."""

import datetime
import re
from collections.abc import Iterable

from dateutil.parser import parse

from ...stream import InputError

# What a date leaves out is filled from these, and so shows as a difference.
_FILLERS = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)


class DateColumn:
    def __init__(self, texts: Iterable[str]) -> None:
        """A date that can be read only one way tells how the others are meant."""
        orders = (_numeric_order(text) for text in texts)
        self._orders = {order for order in orders if order is not None}

    def read(self, text: str) -> datetime.date:
        is_day_first = False
        if match := re.match(r"(\d\d?)\D(\d\d?)\D\d\d", text):
            orders = self._orders if (own := _numeric_order(text)) is None else {own}
            if len(orders) != 1 and int(match[1]) != int(match[2]):
                raise InputError(f"{text!r} could have the day or the month first; write it as YYYY-MM-DD")
            is_day_first = orders == {True}
        try:
            (date,) = {parse(text, default=filler, dayfirst=is_day_first, ignoretz=True).date() for filler in _FILLERS}
        except ValueError, OverflowError:
            raise InputError(f"{text!r} is not a date; write it as YYYY-MM-DD") from None
        return date


def _numeric_order(text: str) -> bool | None:
    """Whether the day must come first, where the text alone tells. Dates with dots always have it first."""
    if not (match := re.match(r"(\d\d?)(\D)(\d\d?)\D\d\d", text)):
        return None
    if int(match[3]) > 12:
        return False
    return True if int(match[1]) > 12 or match[2] == "." else None
