"""Manifests from the label files of public sets, each in its own layout."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ...stream import InputError
from ...stream.engine.marks import caseless
from ...stream.files import check_replaceable, write_output
from ...stream.files.walking import list_files, warn_of_unreadable
from ...stream.video import VIDEO_SUFFIXES
from .sheet import read_sheet, table_bytes

Row = dict[str, Any]
# A phase's name in lower case, with its start and end.
Phase = tuple[str, float, float]
LMM_COLUMNS = {"cf": "commencement of flap", "rf": "circular completion", "rating": "averaged"}


class Files:
    """Everything below some folders."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._where = ", ".join(map(str, folders))
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise InputError(f"{missing[0]}: not a folder")
        found = []
        for listing in map(list_files, folders):
            warn_of_unreadable(listing)
            found += listing.files
        self.paths = sorted({path.resolve(): path.absolute() for path in found}.values())

    def named(self, pattern: str) -> list[Path]:
        if not (found := [path for path in self.paths if fnmatchcase(path.name.casefold(), pattern)]):
            raise InputError(f"{self._where}: no file is named {pattern}")
        return found

    def one(self, pattern: str) -> Path:
        first, *others = self.named(pattern)
        if others:
            raise InputError(f"{first} and {others[0]}: expected only one such file")
        return first


def write_manifest(name: str, folders: Sequence[Path], out: Path, task: str | None = None) -> tuple[int, int]:
    """Returns the number of rows, and of those whose video was not found and must be put beside the manifest."""
    if out.suffix.lower() != ".csv":
        raise InputError(f"{out}: expected the name of a new .csv file")
    check_replaceable(out, only_new=True, remedy="Give the name of a new .csv file with --out.")
    if task and name != "jigsaws":
        raise InputError("--task is for jigsaws")
    files = Files(folders)
    try:
        rows = list(_jigsaws(files, task) if name == "jigsaws" else _CATARACT_SETS[name](files))
    except InputError:
        raise
    except (KeyError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{folders[0]}: not the label files of {name} ({type(error).__name__}: {error})") from None
    if not rows:
        raise InputError(f"{folders[0]}: its label files list no video")

    videos = defaultdict[str, list[Path]](list)
    for path in files.paths:
        videos[caseless(path.stem)] += [path] * (path.suffix.lower() in VIDEO_SUFFIXES)
    missing, home = 0, out.absolute().parent
    for row in rows:
        match videos[caseless(row["video"])]:
            case []:
                missing += 1
            case [video]:
                row["video"] = (video.relative_to(home) if video.is_relative_to(home) else video).as_posix()
            case [first, second, *_]:
                raise InputError(
                    f"{first} and {second}: two videos have one name; give only the folder of the right one"
                )
    columns = list(dict.fromkeys(column for row in rows for column in row))
    write_output(out, table_bytes(rows, columns), only_new=True)
    return len(rows), missing


def _records(path: Path, key: str) -> list[dict[str, str]]:
    return list(read_sheet(path, key).records().values())


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _capsulorhexis(phases: list[Phase]) -> Row:
    """It goes on through a top-up of viscoelastic, but a return to it after another step is no part of it."""
    span: list[float] = []
    for name, start_s, end_s in sorted(phases, key=lambda phase: phase[1]):
        if "rhexis" in name:
            span = [span[0] if span else start_s, end_s]
        elif span and not name.startswith("visco"):
            break
    return {"start": round(span[0], 3), "end": round(span[1], 3)} if span else {"skip": "yes"}


def _cataract_101(files: Files) -> Iterator[Row]:
    """A phase lasts until the next begins. Experience is 1 for the two junior surgeons and 2 for the two senior."""
    table = files.one("annotations.csv")
    meanings = {row["phase"]: row["meaning"].casefold() for row in _records(table.with_name("phases.csv"), "phase")}
    changes = defaultdict[str, list[tuple[float, str]]](list)
    for row in _records(table, "videoid"):
        changes[row["videoid"]].append((_number(row["frameno"]), meanings[row["phase"]]))
    for row in _records(table.with_name("videos.csv"), "videoid"):
        own, fps = sorted(changes[row["videoid"]]), _number(row["fps"])
        ends = [*(frame for frame, _ in own[1:]), _number(row["frames"])]
        phases = [(name, frame / fps, end / fps) for (frame, name), end in zip(own, ends, strict=False)]
        skill = {"1": "novice", "2": "expert"}[row["experience"]]
        yield {"video": f"case_{row['videoid']}", **_capsulorhexis(phases), "surgeon": row["surgeon"], "skill": skill}


def _cataract_1k(files: Files) -> Iterator[Row]:
    """The set has no ratings, so their columns are left to fill in."""
    for table in files.named("case_*_annotations_phases.csv"):
        name = "_".join(table.name.split("_")[:2])
        rows = _records(table, "comment")
        phases = [(row["comment"].casefold(), _number(row["sec"]), _number(row["endsec"])) for row in rows]
        about = table.with_name(f"{name}_video.csv")
        facts = next(iter(_records(about, "caseid")), {}) if about.exists() else {}
        whose = {"surgeon": facts.get("physician"), "date": facts.get("date", "").partition(" ")[0]}
        yield {"video": name, **_capsulorhexis(phases), **whose, "cf": None, "rf": None}


def _cataract_lmm(files: Files) -> Iterator[Row]:
    table = files.one("skill_scores.*")
    for index, row in read_sheet(table, "video_id", list(LMM_COLUMNS.values())).records().items():
        if name := row["video_id"]:
            video = Path(name).stem if Path(name).suffix.lower() in VIDEO_SUFFIXES else name
            yield {"video": video, **{ours: row[theirs] for ours, theirs in LMM_COLUMNS.items()}}
        else:
            warnings.warn(f"{table}: Left out, as there is no video in it: row {index + 1}.", stacklevel=1)


def _jigsaws(files: Files, task: str | None) -> Iterator[Row]:
    """`skill` is self-declared, and blank for the intermediates. `rating` is the global rating score."""
    tasks = sorted({path.stem[len("meta_file_") :] for path in files.named("meta_file_*.txt")})
    chosen = [name for name in tasks if task is None or name.casefold() == task.casefold()]
    if len(chosen) != 1:
        raise InputError(f"--task: expected one of {', '.join(tasks)}")
    meta = files.one(f"meta_file_{chosen[0].casefold()}.txt")
    for line in filter(str.strip, meta.read_text("utf-8-sig").splitlines()):
        if not (trial := re.match(r"(\w+_([A-Z])\d+)\s+([NIE])\s+(\d+)", line)):
            raise InputError(f"{meta}: expected a trial's name, level and rating, got {line[:60]!r}")
        skill = {"N": "novice", "E": "expert"}.get(trial[3])
        # A start says that the whole video is meant, however long it is.
        yield {
            "video": f"{trial[1]}_capture1",
            "start": 0,
            "surgeon": trial[2],
            "skill": skill,
            "rating": int(trial[4]),
        }


_CATARACT_SETS: dict[str, Callable[[Files], Iterator[Row]]] = {
    "cataract-101": _cataract_101,
    "cataract-1k": _cataract_1k,
    "cataract-lmm": _cataract_lmm,
}
