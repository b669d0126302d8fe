"""A manifest's columns, under the headings that its author gave them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...stream import InputError
from ...stream.engine.summary import WHOLE_RECORDING
from ...stream.video import VIDEO_SUFFIXES
from .answers import are_answers, is_yes_or_no
from .headings import RHEXIS, TIME_PAIRS, meaning_of, time_words, units_of, words_of
from .ratings import is_rating
from .sheet import Sheet, find_sheet, plain_heading, quoted, sheet_in_text

COLUMNS = "video", "case", "start", "end", "surgeon", "date", "cf", "rf", "rater", "skip"
STUDY_COLUMNS = "skill", "rating", "fold", "tips"
RATED = "skill", "cf", "rf", "rating"
TIMES = "start", "end", "duration"
IGNORE = "ignore"
_NAMES = *COLUMNS, *STUDY_COLUMNS, "duration", "include", "step", IGNORE
_SEARCHED_COLUMNS = 2000
_NO_VIDEO = "no row names a column `video`; give yours with --column video=HEADING"

# A `case` of these words alone tells what kind of operation it was, and not which.
_KIND_OF_CASE = re.compile(
    r"routine|normal|standard|simple|easy|uneventful|(un)?complicated|complex|difficult|hard|soft|dense|white|mature"
    r"|brunescent|traumatic|small|large|pupil|cataract|phaco|ifis|pxf|pex|left|right|eye|od|os|training|teaching|case"
)


def _numbered_column(name: str, number: int) -> str:
    """What a column is called where several have one meaning, as each rater's. No heading can have a tab in it."""
    return f"{name}\t{number + 1}" if number else name


def places_of(sheet: Sheet, name: str) -> list[int]:
    """The places of the columns that have this meaning, with the foremost first."""
    places = [place for place, column in enumerate(sheet.columns) if column.partition("\t")[0] == name]
    return sorted(places, key=lambda place: sheet.columns[place] != name)


def is_capsulorhexis(step: str) -> bool:
    return any(re.fullmatch(RHEXIS, word) for word in words_of(step))


class ColumnChoices:
    """What `--column` says. Each option is NAME=HEADING, where a part of the heading will do."""

    def __init__(self, options: Sequence[str] = ()) -> None:
        self._pairs = [_pair(text) for text in options]
        # `NAME=` says that there is no such column, so these are the names that nothing else may be taken for.
        self.settled = {name for name, _ in self._pairs}

    def read(self, path: Path, encoding: str | None, content: bytes | None = None) -> Sheet:
        """The manifest, with a name for each column that is used. `content` is CSV to read in place of the file."""
        wanted = dict(self._pairs).get("video")
        lack = f"--column video={wanted} fits no heading" if wanted else _NO_VIDEO
        if content is None:
            sheet = find_sheet(path, self._count_columns, lack, encoding)
        else:
            sheet = sheet_in_text(content, self._count_columns, lack, encoding)
        try:
            self._name_columns(sheet)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return sheet

    def _count_columns(self, row: Sequence[str]) -> int:
        cells = set(row[:_SEARCHED_COLUMNS])
        if any(cell[cell.rfind(".") :].lower() in VIDEO_SUFFIXES for cell in cells):
            return 0  # This row names a video, however much it looks like a heading.
        names = {meaning[0] for cell in cells if (meaning := meaning_of(cell))} - self.settled
        names |= {name for name, part in self._pairs if part and any(part in plain_heading(cell) for cell in cells)}
        return len(names) if "video" in names else 0

    def _name_columns(self, sheet: Sheet) -> None:
        places = self._given_places(sheet)
        taken = {place for own in places.values() for place in own}
        for name, candidates in _spelt_columns(sheet, taken).items():
            if name not in self.settled:
                places[name] = _chosen(sheet, name, candidates)
        if not places["video"]:
            raise InputError(_NO_VIDEO)
        # Beside no start, a duration is that of the video or of the operation.
        if not places["start"] and "duration" not in self.settled:
            places["duration"] = []

        sheet.columns = [""] * len(sheet.headings)
        for name, own in places.items():
            for number, place in enumerate(own):
                sheet.columns[place] = _numbered_column(name, number)
        for name in TIMES:
            for place in places[name]:
                _check_unit(sheet.headings[place])

    def _given_places(self, sheet: Sheet) -> defaultdict[str, list[int]]:
        headings = [plain_heading(heading) for heading in sheet.headings]
        given = defaultdict[str, list[int]](list)
        for name, wanted in self._pairs:
            if not wanted:
                continue
            places = [place for place, heading in enumerate(headings) if heading == wanted]
            places = places or [place for place, heading in enumerate(headings) if wanted in heading]
            if not places:
                raise InputError(f"--column {name}={wanted} fits none of {quoted(filter(None, headings))}")
            if len(places) > 1 and name != IGNORE:
                raise InputError(f"--column {name}={wanted} fits several of {quoted(headings[at] for at in places)}")
            is_taken = any(place in own for own in given.values() for place in places)
            if is_taken or (given[name] and name not in (*RATED, IGNORE)):
                raise InputError(f"--column {name}={wanted}: that name or heading has been given already")
            given[name] += places
        return given


def _pair(text: str) -> tuple[str, str]:
    name, equals, heading = map(plain_heading, text.partition("="))
    if name not in _NAMES:
        heading, _, name = map(plain_heading, text.rpartition("="))
    if not equals or name not in _NAMES:
        raise InputError(f"--column {text}: expected NAME=HEADING, where NAME is one of {', '.join(_NAMES)}")
    return name, heading


def _spelt_columns(sheet: Sheet, taken: set[int]) -> dict[str, dict[int, int]]:
    """For each name, the places of the headings that are spellings of it, each with its rank. The name itself is -1."""
    free = {place: heading for place, heading in enumerate(sheet.headings) if heading and place not in taken}
    found = defaultdict[str, dict[int, int]](dict)
    for place, heading in free.items():
        if meaning := meaning_of(heading):
            name, rank = meaning
            found[name][place] = -1 if plain_heading(heading) == name else rank

    bare = {time_words(heading): place for place, heading in free.items() if words_of(heading)[:1] != ("time",)}
    for first, last in TIME_PAIRS:
        if first in bare and last in bare and not found["end"]:
            found["start"][bare[first]] = 0
            found["end"][bare[last]] = 0
    return found


def _chosen(sheet: Sheet, name: str, ranks: dict[int, int]) -> list[int]:
    """Of the columns that could be this one, the one that is. All that give one time are read, and must agree."""
    ranks = {place: rank for place, rank in ranks.items() if _holds_such_values(sheet, name, place, rank == -1)}
    ranks = {place: rank for place, rank in ranks.items() if place not in sheet.grid.hidden_columns} or ranks
    places = sorted(ranks, key=ranks.__getitem__)
    best = [place for place in places if ranks[place] == ranks[places[0]]]
    if len(best) > 1 and ranks[best[0]] == -1:
        raise InputError(f"two columns are named `{name}`; rename or remove one")
    if name in ("start", "end"):
        return [place for place in places if "frames" not in units_of(sheet.headings[place])] or places
    if len(best) > 1 and name in ("surgeon", "date", "skip", "include", *RATED):
        texts = {tuple(sheet.text(index, place) for index in sheet.body()) for place in best}
        if len(texts) > 1:
            headings = quoted(sheet.headings[place] for place in best)
            raise InputError(f"each of {headings} could be the {name}; say which with --column {name}=HEADING")
    return best[:1]


def _holds_such_values(sheet: Sheet, name: str, place: int, is_exact: bool) -> bool:
    """Many headings have other meanings too, which their cells give away."""
    if is_exact and name not in ("case", "step", "duration"):
        return True
    body = sheet.body()
    texts = [text for index in body if (text := sheet.text(index, place))]
    match name:
        case "case" if any(map(_is_kind_of_case, texts)):
            return False
        case "case":
            # An id that no two rows share joins nothing, and would only give the cases other names.
            return is_exact or len(set(texts)) < len(texts)
        case "step":
            return any(map(_is_name_of_step, set(texts)))
        case "start" | "end":
            # `Finished` may hold yes or a date. A formula that has no value begins with #.
            return not texts or any(re.search(r"[\d#]", text) and not re.match(r"\d{4}-\d\d-", text) for text in texts)
        case "duration":
            return "frames" not in units_of(sheet.headings[place])
        case "surgeon":
            return not are_answers(sheet.headings[place], texts)
        case "include":
            return bool(texts) and all(map(is_yes_or_no, texts))
        case _ if name in RATED:
            return all(map(partial(is_rating, name), texts))
    return True


def _is_kind_of_case(text: str) -> bool:
    words = words_of(text)
    return bool(words) and all(map(_KIND_OF_CASE.fullmatch, words))


def _is_name_of_step(text: str) -> bool:
    """`Rhexis` is one, and `rhexis ran out` is a remark."""
    name = rf"(\d+ )?(anterior |continuous curvilinear )?({RHEXIS})( (ccc|creation|formation))?"
    return text == WHOLE_RECORDING or bool(re.fullmatch(name, " ".join(words_of(text))))


def _check_unit(heading: str) -> None:
    units = units_of(heading)
    if "frames" in units:
        raise InputError(f"{quoted([heading])} counts frames; give seconds, which are the frames over the frame rate")
    if "h" in units and "s" not in units:
        raise InputError(
            f"{quoted([heading])} has no seconds, and seems to be a time of day. Give seconds from the video's start,"
            f" or pass it over with --column {IGNORE}=HEADING"
        )
