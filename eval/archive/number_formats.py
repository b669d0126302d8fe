"""A workbook's number as its format shows it, except that digits which the format rounds away are kept."""

import re
from decimal import Decimal

_SECONDS_A_DAY = 86_400
# Quoted text, an escaped character, padding, a colour or locale in brackets, or any other single character.
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.', re.DOTALL)
_DIGIT_PLACES = "0", "#", "?"


def shown_number(value: float, number_format: str) -> str:
    """So 7 as `000` is 007, 1.1 as `0.00` is 1.10, and 135 as `0":"00` is 1:35."""
    number = Decimal(f"{value:.15g}")  # A spreadsheet keeps 15 digits.
    tokens = _TOKEN.findall(number_format.partition(";")[0])
    if number < 0 or not set(tokens) & set(_DIGIT_PLACES) or set(tokens) & {"/", "E", "e"}:
        return f"{number:f}"
    if "%" in tokens:
        number = number.scaleb(2)
    whole, _, fraction = f"{number:f}".partition(".")

    if "." in tokens:
        point = tokens.index(".")
    else:
        point = 1 + max(at for at, token in enumerate(tokens) if token in _DIGIT_PLACES)
    fraction = fraction.ljust(tokens[point:].count("0"), "0")
    ending = "".join(_literal(token) for token in tokens[point:] if token not in (".", *_DIGIT_PLACES))
    return _filled(tokens[:point], whole) + (f".{fraction}" if fraction else "") + ending


def _filled(tokens: list[str], digits: str) -> str:
    """The digits take their places from the right, and the first place takes all that are left."""
    places = [at for at, token in enumerate(tokens) if token in _DIGIT_PLACES]
    pieces = [_literal(token) for token in tokens]
    for at in reversed(places):
        count = len(digits) if at == places[0] else 1
        pieces[at] = digits[-count:] or ("0" if tokens[at] == "0" else "")
        digits = digits[:-count]
    return "".join(pieces) + digits


def _literal(token: str) -> str:
    if token[0] == '"':
        return token[1:-1]
    if token[0] == "\\":
        return token[1:]
    # A mark between thousands would be mistaken for a decimal comma.
    return "" if token[0] in "_*[," else token


def format_letters(number_format: str) -> str:
    """The codes of a date or time format, in lower case, without its text, colour and locale."""
    codes = re.sub(r'"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]', "", number_format.partition(";")[0].lower())
    return codes.replace("[", "").replace("]", "")


def shown_time(days: float, letters: str) -> str:
    """A time of day or a length of time. `letters` are those of its format."""
    minutes, seconds = divmod(round(days * _SECONDS_A_DAY, 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    if "s" in letters or seconds:
        return f"{hours}:{minutes:02}:{seconds:06.3f}".rstrip("0").rstrip(".")
    if "am/pm" in letters:
        return f"{(hours - 1) % 12 + 1}:{minutes:02} {'AM' if hours < 12 else 'PM'}"
    # Excel takes a typed 1:35 for hours and minutes, and then shows it as it was typed.
    return f"{hours}:{minutes:02}"
