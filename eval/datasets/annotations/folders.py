"""Looks up files by name as Windows and macOS do, where most labels are made."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ....stream import InputError
from ....stream.engine.marks import caseless


class FolderIndex:
    """Lists each folder once, however many names are sought in it."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def names(self, folder: Path) -> dict[str, list[str]]:
        """The names in a folder by their `caseless` form; none if it cannot be listed."""
        if folder not in self._listings:
            listing = defaultdict(list)
            with suppress(OSError):
                for entry in folder.iterdir():
                    listing[caseless(entry.name)].append(entry.name)
            self._listings[folder] = dict(listing)
        return self._listings[folder]

    def matches(self, folder: Path, parts: Iterable[str]) -> list[Path]:
        """What a relative path may stand for. A name that is there exactly as written hides its other spellings."""
        paths = [folder]
        for part in parts:
            paths = [match for path in paths for match in self._children(path, part)]
        return paths

    def file(self, folder: Path, parts: Iterable[str]) -> Path | None:
        files = sorted(path for path in self.matches(folder, parts) if path.is_file())
        if len(files) > 1:
            raise InputError(f"{files[0]}: the labels' name for it fits {files[1]} just as well; rename one of the two")
        return files[0] if files else None

    def _children(self, folder: Path, name: str) -> list[Path]:
        if name == "..":
            return [folder.parent]
        spellings = self.names(folder).get(caseless(name), [])
        if name in spellings:
            return [folder / name]
        return [folder / spelling for spelling in spellings]
