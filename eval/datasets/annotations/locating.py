"""Finds the picture that a label file names, and tells which surgery it is from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from ....stream import InputError
from ....stream.engine.marks import caseless
from . import cataract_1k
from .copies import is_from_roboflow, roboflow_video
from .folders import FolderIndex
from .shapes import CATARACT_1K_TERMS, Annotated

# Where exports keep their pictures, and the subsets that they are put in when nobody has chosen one.
PICTURE_FOLDERS = ((), ("img",), ("images",), ("frames",))
USUAL_SUBSETS = ("default", "train")
# CVAT's own comes first, since it is CVAT that names a video's frames without one.
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
SPLITS = (("train", "training"), ("val", "valid", "validation"), ("test", "testing"))
# Such a name says nothing of the surgery.
GENERIC_NAME = re.compile(
    r"(img|images|frames|default|train|_?annotations(\.coco)?|instances|person_keypoints|via|labels)(_\w+)?"
)
# What a label file's name holds besides its subset, as in instances_Train and val_annotations.
FORMAT_WORD = r"(instances|(person_)?keypoints|annotations?|labels|coco|cvat|via)"
AROUND_SUBSET = re.compile(rf"^_?({FORMAT_WORD}([_.-]|$))+|([_.-]{FORMAT_WORD})+$", re.IGNORECASE)


class Search(NamedTuple):
    subset: str
    folders: list[Path]  # in the order in which they are tried
    other_subsets: list[Path]  # the folders in `images`, where nothing says which of them is meant


def split_names(subset: str) -> tuple[str, ...]:
    """The usual spellings of train, validation or test, if the subset is one of them."""
    return next((names for names in SPLITS if subset.casefold().rstrip("0123456789") in names), ())


class PictureFinder:
    """For one label file. It looks beside the file and one folder up, and never in another subset's folder."""

    def __init__(self, label_file: Path, index: FolderIndex, names: Iterable[str]) -> None:
        self._label_file = label_file
        self._index = index
        self._bases = label_file.parent, label_file.parent.parent
        self._public_surgery = cataract_1k.surgery_of(label_file)
        self._public_pictures = cataract_1k.picture_folder(label_file)
        self._searches: dict[str, Search] = {}
        paths = {_parts(name) for name in names}
        self._paths_ending_in = Counter(path[start:] for path in paths for start in range(len(path)))

    def annotated(
        self, name: str, size_wh: tuple[int, int] | None = None, subset: str = "", surgery: str = ""
    ) -> Annotated:
        """The named picture, as yet without shapes. Its path may not exist.

        `subset` and `surgery` are given where the label file itself states them.
        """
        if subset not in self._searches:
            self._searches[subset] = self._search(subset)
        search = self._searches[subset]
        image = self._find(name, search) or self._find(unquote(name), search)
        if image is None:
            image = (self._public_pictures or self._bases[0] / search.subset).joinpath(*_parts(name))
        if self._public_surgery:
            return Annotated(image, self._public_surgery, CATARACT_1K_TERMS, size_wh)
        return Annotated(image, self._surgery(image, search.subset, surgery), size_wh=size_wh, subset=search.subset)

    def _search(self, stated: str) -> Search:
        if self._public_pictures:
            folders = self._index.matches(self._public_pictures.parents[2], self._public_pictures.parts[-3:])
            return Search("", [*folders, *self._below(self._bases, PICTURE_FOLDERS)], [])
        subset = stated or AROUND_SUBSET.sub("", self._label_file.stem)
        if not subset and split_names(self._bases[0].name):
            subset = self._bases[0].name
        spellings = dict.fromkeys([subset, *split_names(subset)] if subset else [])
        own_places = [(*folder, spelling) for spelling in spellings for folder in PICTURE_FOLDERS]
        folders = self._below(self._bases, [*own_places, *PICTURE_FOLDERS])
        if stated or split_names(subset) or self._below(self._bases, own_places):
            return Search(subset, folders, [])
        others = [
            images / name
            for images in self._below(self._bases, [("images",)])
            if any(usual in self._index.names(images) for usual in USUAL_SUBSETS)
            for spellings in self._index.names(images).values()
            for name in spellings
        ]
        return Search("", folders, sorted(other for other in others if other.is_dir()))

    def _below(self, bases: Iterable[Path], places: Iterable[tuple[str, ...]]) -> list[Path]:
        folders = [folder for base in bases for place in places for folder in self._index.matches(base, place)]
        return [folder for folder in dict.fromkeys(folders) if self._index.names(folder)]

    def _find(self, name: str, search: Search) -> Path | None:
        for parts in self._endings(_parts(name)):
            for folder in search.folders:
                if image := self._picture_in(folder, parts):
                    return image
            found = {one: image for one in search.other_subsets if (image := self._picture_in(one, parts))}
            if usual := [image for folder, image in found.items() if caseless(folder.name) in USUAL_SUBSETS]:
                if len(found) > 1:
                    first, second, *_ = found
                    raise InputError(
                        f"{self._label_file}: {name} is in both {first} and {second};"
                        f" name the label file after its folder, as in {second.name}{self._label_file.suffix}"
                    )
                return usual[0]
        return None

    def _endings(self, parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """The whole path first, then less of it for as long as it is no other picture's: frames often share a name."""
        yield parts
        for start in range(1, len(parts)):
            if self._paths_ending_in[parts[start:]] <= 1:
                yield parts[start:]

    def _picture_in(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        *subfolders, name = parts
        suffixes = () if name.lower().endswith(PICTURE_SUFFIXES) else PICTURE_SUFFIXES
        for suffix in ("", *suffixes):
            if image := self._index.file(folder, (*subfolders, name + suffix)):
                return image
        return None

    def _surgery(self, image: Path, subset: str, stated: str) -> str:
        if video := roboflow_video(image):
            return video
        candidates = [image.parent.name]
        if not stated:
            candidates += [self._label_file.stem, *(base.name for base in self._bases)]
        # A subset's folder holds all of its tasks, and Roboflow deals each surgery's frames out among the subsets.
        if stated or is_from_roboflow(image):
            candidates = [name for name in candidates if caseless(name) != caseless(subset)]
        telling = (name for name in candidates if name and not GENERIC_NAME.fullmatch(name.lower()))
        return next(telling, stated or self._label_file.stem)


def _parts(name: str) -> tuple[str, ...]:
    """A path as any system writes it, less its drive or root."""
    written = PureWindowsPath(name or "")
    parts = written.parts[1:] if written.anchor else written.parts
    if not parts:
        raise ValueError("a picture has no name")
    return parts
