"""Finds the files that a table names, as the machine where it was typed would."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ...stream import InputError
from ...stream.engine.marks import caseless
from ...stream.video import VIDEO_SUFFIXES, redact
from .sheet import printable


def path_of(text: str) -> Path:
    """With either system's slashes, and with or without the quotation marks that Windows puts around a copied path."""
    return Path(text.strip('"').replace("\\", "/"))


class FileFinder:
    """Names match whatever their letter case and the form of their accents. Each folder is listed only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, text: str) -> Path:
        """From the table's folder. A video's suffix may be left out."""
        path = self._folder / path_of(text)
        try:
            found = [one for one in self._alike(path) if one.is_file()]
        except InputError:
            raise
        except OSError, ValueError:
            found = []
        if not found:
            raise InputError(f"{printable(redact(text))}: there is no such file")
        return _closest(path, found)

    def is_video(self, text: str) -> bool:
        """Whether this text names a video, which need not be at hand if it has a video's suffix."""
        if Path(text).suffix.lower() in VIDEO_SUFFIXES:
            return True
        with suppress(InputError):
            return bool(text) and self.find(text).suffix.lower() in VIDEO_SUFFIXES
        return False

    def _alike(self, path: Path) -> list[Path]:
        folder = self._existing_folder(path.parent)
        names = self._listing(folder).get(caseless(path.name), [path.name])
        return [folder / name for name in names]

    def _existing_folder(self, path: Path) -> Path:
        missing: list[str] = []
        while not path.is_dir() and path != path.parent:
            missing.append(path.name)
            path = path.parent
        for name in reversed(missing):
            names = self._listing(path).get(caseless(name), [])
            if not (folders := [path / one for one in names if (path / one).is_dir()]):
                raise FileNotFoundError(name)
            path = _closest(path / name, folders)
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = defaultdict[str, list[str]](list)
            with suppress(OSError):  # The files of a folder that cannot be listed may still be read.
                for entry in folder.iterdir():
                    listing[caseless(entry.name)].append(entry.name)
                    if entry.suffix.lower() in VIDEO_SUFFIXES:
                        listing[caseless(entry.stem)].append(entry.name)
            self._listings[folder] = listing
        return self._listings[folder]


def _closest(wanted: Path, found: list[Path]) -> Path:
    """A whole name counts before one without its suffix, and the very letters before others that look the same."""
    composed = unicodedata.normalize("NFC", wanted.name)
    closest = (
        [one for one in found if one.name == wanted.name]
        or [one for one in found if unicodedata.normalize("NFC", one.name) == composed]
        or [one for one in found if caseless(one.name) == caseless(wanted.name)]
        or [one for one in found if one.stem == wanted.name]
        or found
    )
    if len(closest) > 1:
        names = ", ".join(sorted(one.name for one in closest))
        raise InputError(f"{wanted.name}: several files have this name ({names}); write one of them in full")
    return closest[0]
