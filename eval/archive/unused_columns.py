"""Names a manifest's unused columns, and refuses those that would have changed a result."""

import re
from collections.abc import Collection, Sequence

from .answers import NO, YES, are_answers, is_yes_or_no
from .columns import IGNORE
from .headings import meaning_of, time_words, words_of
from .sheet import Sheet, printable, quoted

_TIME_HEADING = re.compile(
    r"\b(start|begin|stop|finish|onset|offset|time)|\b(end|ends|ending|until|frames?|tc|secs?|seconds?|mins?|minutes?)\b"
)
_NOT_A_MOMENT = {"duration", "length", "total", "count", "rate", "fps"}
_BARE_TIME_HEADINGS = "in", "out", "from", "to", "t"
_TIME = re.compile(r"\d+([.,:;]\d+)*\s*[a-z]*(\s*(-|\N{EN DASH}|to)\s*\d+([.,:]\d+)*)?", re.IGNORECASE)
_CLOCK_TIME = re.compile(r"\d+:\d\d[\d:.,\s\-\N{EN DASH}]*")
_DATE = re.compile(r"\d+\.\d+\.\d+")

_SURGEON_HEADING = re.compile(
    r"surgeon|\b(operator|operated|physician|doctor|dr|resident|trainee|fellow|registrar|attending|consultant|chirurg)"
    r"s?\b"
)
_ABOUT_A_SURGEON = re.compile(
    r"\b(level|years?|pgy|experience|grade|age|sex|gender|hand\w*|notes?|comments?|rating|score|skill|assist\w*)\b"
)
_EXCLUSION = re.compile(r"\b(exclu[ds]|excl\b|skip|omit|ignor|discard|reject|withdr[ae]w|unusable|invalid|do not use)")
_INCLUSION = re.compile(r"\b(inclu[ds]|usable|eligible)|^(valid|use|keep)\b")
_EXCLUDING_CELL = re.compile(r"(exclude|excluded|skip|skipped|omit|discard|rejected|unusable|do not use)\W*")


def check_unused_columns(sheet: Sheet, rows: Sequence[int], settled: Collection[str]) -> list[str]:
    """Returns the faults, and adds a notice to the sheet.

    `rows` are those that will be analysed, and `settled` are the names that `--column` has spoken for.
    """
    given = {name for place, name in enumerate(sheet.columns) if any(sheet.text(index, place) for index in rows)}
    has_times = {"start", "end"} <= set(sheet.columns) and bool({"start", "end"} & given)
    has_times = has_times or {"start", "duration"} <= given
    unused, faults = [], []
    for place, heading in enumerate(sheet.headings):
        if sheet.columns[place] or not (texts := [text for index in rows if (text := sheet.text(index, place))]):
            continue
        meaning = meaning_of(heading)
        if meaning and meaning[0] in settled and meaning[0] not in sheet.columns:
            continue  # It was hidden on purpose.
        shown = quoted([heading]) if heading.strip() else f"column {place + 1}, which has no heading,"
        unused.append(place)
        if not has_times and _is_like_a_time(heading, texts, has_end="end" in given):
            remedy = f"If it is the capsulorhexis's start or end, {_option('start', heading)} or `end=`"
            faults.append(f"{shown} looks like a time. {remedy}. {_otherwise(heading)}")
        elif "surgeon" not in {*given, *settled} and _is_like_a_surgeon(heading, texts):
            faults.append(
                f"{shown} seems to name the surgeon. If so, {_option('surgeon', heading)}. {_otherwise(heading)}"
            )
        elif is_like_an_exclusion(heading, texts, len(rows)):
            remedy = "Put yes under `skip` for those rows, or give --column skip=HEADING if yes means that here"
            faults.append(f"{shown} seems to say which rows to leave out. {remedy}. {_otherwise(heading)}")
        elif "step" not in settled and _is_like_steps(heading, texts):
            remedy = "Write `capsulorhexis` for that one, and the other rows will be left out"
            faults.append(f"{shown} seems to name several steps. {remedy}. {_otherwise(heading)}")
    if unused:
        sheet.notices.append(f"Columns that are not used: {name_columns(sheet, unused)}.")
    return faults


def name_columns(sheet: Sheet, places: list[int]) -> str:
    names = [quoted([sheet.headings[at]]) if sheet.headings[at].strip() else f"column {at + 1}" for at in places]
    return ", ".join(names)


def _option(name: str, heading: str) -> str:
    return f'give --column "{name}={printable(heading)}"' if heading.strip() else f"head it `{name}`"


def _otherwise(heading: str) -> str:
    return f"If not, {_option(IGNORE, heading)}" if heading.strip() else "If not, remove it"


def _is_like_a_time(heading: str, texts: list[str], has_end: bool) -> bool:
    meaning = meaning_of(heading)
    if meaning and meaning[0] == "duration":
        return has_end  # Alone, it cannot say where a segment is.
    if _NOT_A_MOMENT.intersection(words_of(heading)):
        return False
    if _TIME_HEADING.search(" ".join(words_of(heading))) or time_words(heading) in _BARE_TIME_HEADINGS:
        return any(_TIME.fullmatch(text) and not _DATE.fullmatch(text) for text in texts)
    return all(map(_CLOCK_TIME.fullmatch, texts))


def _is_like_a_surgeon(heading: str, texts: list[str]) -> bool:
    words = " ".join(words_of(heading))
    if _ABOUT_A_SURGEON.search(words) or are_answers(heading, texts):
        return False
    if re.match(r"(subject|participant)\b", words):
        return 1 < len(set(texts)) < len(texts)  # A patient would seldom recur.
    return bool(_SURGEON_HEADING.search(words))


def is_like_an_exclusion(heading: str, texts: list[str], row_count: int) -> bool:
    words = " ".join(words_of(heading))
    answers = [text.casefold() for text in texts]
    if _EXCLUSION.search(words):
        return not NO.issuperset(answers)
    if _INCLUSION.search(words) and any(map(is_yes_or_no, answers)):
        return len(answers) < row_count or not YES.issuperset(answers)
    return any(map(_EXCLUDING_CELL.fullmatch, answers))


def _is_like_steps(heading: str, texts: list[str]) -> bool:
    """An annotation tool has a row for each step, and each would be measured as a capsulorhexis."""
    is_steps = re.fullmatch(r"behaviou?r|step|tier|surgical (step|phase)", " ".join(words_of(heading)))
    return bool(is_steps) and len({text.casefold() for text in texts}) > 1
