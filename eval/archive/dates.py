"""A column of dates as people type them, with no guess between 3 April and March 4."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

from dateutil.parser import parse

from ...stream import InputError

_REMEDY = "write it as YYYY-MM-DD"
_YEARS = range(1900, 2100)
_TIME_OF_DAY = re.compile(r"T?(?<!\d)\d\d?:\d\d[\d:.,]*")
_THREE_NUMBERS = re.compile(r"(?<!\d)(\d{4}|\d\d?)([^\dA-Za-z]{1,3})(\d\d?)[^\dA-Za-z]{1,3}(\d{4}|\d\d?)(?!\d)")
# What a date leaves out is filled from these, and so shows as a difference.
_FILLERS = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)


class _Numbers(NamedTuple):
    """A date that is written in numbers alone."""

    first: str
    second: str
    last: str
    has_dots: bool

    def date(self, order: str) -> datetime.date | None:
        """`order` is dmy, mdy or ymd. Gives None if that makes no date."""
        parts = dict(zip(order, (self.first, self.second, self.last), strict=True))
        if len(parts["y"]) == 1:
            return None
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 1900 if year >= 70 else 2000
        try:
            return datetime.date(year, int(parts["m"]), int(parts["d"]))
        except ValueError:
            return None


class DateColumn:
    def __init__(self, texts: Iterable[str], heading: str = "") -> None:
        """The column has one order, which its heading may give. A date that can be read only one way tells it too."""
        dates = [numbers for text in set(texts) if (numbers := _numbers(text)) and len(numbers.first) < 4]
        dates = [one for one in dates if one.date("dmy") or one.date("mdy") or one.date("ymd")]
        if stated := re.search(r"\b([dmy])\1*\W([dmy])\2*\W([dmy])\3*\b", heading.casefold()):
            orders = [order for order in ("dmy", "mdy", "ymd") if order == "".join(stated.groups())]
        else:
            orders = ["dmy", "mdy", "ymd"] if _may_have_year_first(dates) else ["dmy", "mdy"]
        self.orders = [order for order in orders if all(one.date(order) for one in dates)]
        if "dmy" in self.orders and "mdy" in self.orders and any(one.has_dots for one in dates):
            self.orders.remove("mdy")  # Those who write dots put the day first.

    def read(self, text: str) -> datetime.date:
        numbers = _numbers(text)
        if numbers is None:
            date = _in_words(text)
        elif len(numbers.first) == 4:
            date = numbers.date("ymd")
        else:
            date = self._in_order(text, numbers)
        if date is None or date.year not in _YEARS:
            raise InputError(f"{text!r} is not a date; {_REMEDY}")
        return date

    def _in_order(self, text: str, numbers: _Numbers) -> datetime.date | None:
        if not (numbers.date("dmy") or numbers.date("mdy") or numbers.date("ymd")):
            return None
        if not self.orders:
            raise InputError(f"{text!r}: this column's dates are not all in one order of day and month; {_REMEDY}")
        dates = {numbers.date(order) for order in self.orders}
        if len(dates) > 1:
            rivals = "the year first or last" if "ymd" in self.orders else "the day or the month first"
            raise InputError(f"{text!r} could have {rivals}; {_REMEDY}")
        return dates.pop()


def _numbers(text: str) -> _Numbers | None:
    if not (match := _THREE_NUMBERS.search(_TIME_OF_DAY.sub(" ", text))):
        return None
    return _Numbers(match[1], match[3], match[4], "." in match[2])


def _may_have_year_first(dates: list[_Numbers]) -> bool:
    """Whether dates such as 26/03/02 are as recent with the year first, and still not in the future."""
    if not dates or any(len(one.last) == 4 for one in dates):
        return False
    firsts = [int(one.first) for one in dates]
    lasts = [int(one.last) for one in dates]
    this_year = datetime.date.today().year % 100
    return max(firsts) <= this_year and (min(firsts) >= min(lasts) - 1 or max(lasts) > this_year)


def _in_words(text: str) -> datetime.date | None:
    """A date that names its month, or is written as 20260304."""
    if not re.search(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|^\d{8}(?!\d)", text, re.IGNORECASE):
        return None
    try:
        dates = {parse(text, default=filler, ignoretz=True).date() for filler in _FILLERS}
    except ValueError, ArithmeticError:
        return None
    return dates.pop() if len(dates) == 1 else None
