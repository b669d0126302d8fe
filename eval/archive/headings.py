"""The usual spellings of a manifest's headings."""

import re
import unicodedata
from functools import lru_cache

_UNIT_WORDS = {
    "s": "s ss sec secs second seconds sek",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "min": "m mm min mins minute minutes",
    "h": "h hh hr hrs hour hours",
    "frames": "frame frames",
}
_UNIT_OF_WORD = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}
RHEXIS = r"\w*r+h?exis|\w*rhexe|ccc|capsulotomy"

# Words that add nothing to the heading of a time, as in `Rhexis start time (s)`.
_IDLE_IN_TIME = re.compile(rf"time|timestamp|timecode|tc|point|t|at|of|the|segment|zeit|f+|s+|\d+|{RHEXIS}")
_TIME_SPELLINGS = {
    "start": r"(clip )?(start|starts|started|starting|begin|begins|beginning|onset|beginn|anfang|debut|inicio|inizio)",
    "end": r"(clip )?(end|ends|ending|stop|stops|stopped|finish|finished|ende|fin|fim|fine)",
    "duration": r"duration|dur|length|dauer|duree|duracion|durata",
}
# These mean a start and an end only as a pair. `Time in` and `Time out` are an operating room's clock.
TIME_PAIRS = ("in", "out"), ("from", "to"), ("from", "until"), ("onset", "offset"), ("von", "bis")

_ID = r"( (id|name|code|initials|no|nr|number))?"
_OPERATION = "(surgery|operation|op|procedure|case|recording|video)"
# For each column, patterns over a heading's words. Where several headings fit, the earlier pattern wins.
_SPELLINGS = {
    "video": (
        r"videos?",
        r"(video|media|movie|source)? ?(file|file name|file path|path)|video name",
        r"(recording|clip|movie|film|media)( name| file)?|datei|dateiname|fichier|archivo",
        r"video (id|no|number)",
        r"source",
    ),
    "case": (r"case( (id|no|nr|number))?",),
    "surgeon": (
        rf"((primary|main|lead|operating|name of|name of the) )?surgeons?{_ID}",
        rf"(operator|physician|operated by|performed by|chirurg|chirurgien|chirurgo|cirujano|operateur){_ID}",
        rf"(resident|trainee|fellow|doctor){_ID}",
    ),
    "date": (rf"date|{_OPERATION} date|date of {_OPERATION}|(op )?datum|fecha",),
    "rater": (rf"(rater|grader|assessor|evaluator|reviewer|rated by|graded by){_ID}",),
    "skip": (r"skip|skipped|exclude|excluded|omit|omitted|ignore|discard|leave out|do not use",),
    "include": (r"include|included|use|usable|keep",),
    "step": (r"step|phase|behaviou?r|surgical (step|phase)|event|activity|label|annotation|tier|kind",),
    "skill": (r"skill( level)?|expertise",),
    "cf": (r"(ico )?(oscar )?cf( score| rating)?|(.* )?commencement of flap( (and )?follow through)?",),
    "rf": (r"(ico )?(oscar )?rf( score| rating)?|(.* )?(formation (and )?(circular )?|circular )completion",),
    "rating": (r"rating",),
    "fold": (r"fold|cv fold",),
    "tips": (r"tips( file)?",),
}
_GLUED = re.compile(r"\b(start|begin|end|stop|file|video|surgeon|case)(time|frame|sec|name|path|file|id|date)\b")
# As in `Skip (y/n)` or `CF [2-5]`. Other words in brackets may change the meaning, as in `Surgeon (assisting)`.
_HINT_IN_BRACKETS = re.compile(r"[(\[](\d[^()\[\]]*|y(es)? ?/ ?no?|x)[)\]]", re.IGNORECASE)
_LONGEST_HEADING = 200


@lru_cache(maxsize=4096)
def words_of(heading: str) -> tuple[str, ...]:
    """In lower case and without accents, so that `StartTime`, `start_time` and `Start time:` are alike."""
    letters = unicodedata.normalize("NFKD", heading[:_LONGEST_HEADING])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=ID)|_", " ", plain).casefold()
    return tuple(re.findall(r"\d+|[^\W\d]+", _GLUED.sub(r"\1 \2", spaced)))


def units_of(heading: str) -> set[str]:
    """The units of time that a heading names. There are several in `Start (mm:ss)`."""
    return {_UNIT_OF_WORD[word] for word in words_of(heading) if word in _UNIT_OF_WORD}


def time_words(heading: str) -> str:
    """What a time's heading says besides its unit and idle words."""
    words = [word for word in words_of(heading) if word not in _UNIT_OF_WORD and not _IDLE_IN_TIME.fullmatch(word)]
    # This `in` is the one of `Start in seconds`.
    return " ".join(word for word in words if word != "in") or " ".join(words)


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> tuple[str, int] | None:
    """The column that this heading is a spelling of, and its rank among that column's spellings, from 0."""
    for name, pattern in _TIME_SPELLINGS.items():
        if re.fullmatch(pattern, time_words(heading)):
            return name, 0
    words = words_of(_HINT_IN_BRACKETS.sub(" ", heading[:_LONGEST_HEADING]))
    # A date's layout is no part of its name either.
    name_alone = " ".join(word for word in words if not re.fullmatch("d+|m+|y+", word))
    for name, patterns in _SPELLINGS.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, name_alone):
                return name, rank
    return None
