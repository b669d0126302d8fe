"""Finds the label files under some paths, and tells their formats by their content."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2

from ....stream import InputError
from ....stream.files.walking import list_files
from ....stream.video.identity import short_id
from ...label.store import LABELS, read_labels
from . import cataract_1k
from .cadis import read_cadis
from .checking import counted, note_what_was_marked, usable_pictures
from .coco import is_coco, read_coco
from .copies import without_augmentation
from .cvat import is_cvat, read_cvat
from .folders import FolderIndex
from .orientation import set_upright
from .shapes import CADIS_TERMS, CATARACT_1K_TERMS, Annotated
from .supervisely import is_supervisely, is_supervisely_extra, read_supervisely
from .truth import TRUTH, Listed, read_truth
from .via import is_via, read_via

PUBLIC_TERMS = {"cadis": CADIS_TERMS, "cataract1k": CATARACT_1K_TERMS}
FORMATS = "the folder of `rhexis label`, COCO, VIA or Supervisely JSON, CVAT XML, or CaDIS's Images and Labels folders"


@dataclass(frozen=True)
class Found:
    pictures: list[Annotated]
    listed: dict[Path, Listed]
    notes: list[str]  # on all that was passed over, or read otherwise than it was written


def find_labels(paths: Iterable[Path]) -> Found:
    reader = LabelReader()
    pictures, listed = [], {}
    for given in paths:
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        root = given.resolve()
        truth = root if root.name == TRUTH else root / TRUTH
        if truth.is_file():
            with _naming(truth):
                own = read_truth(truth)
            listed |= own
            found = _as_listed(own, truth.parent, reader)
        else:
            found = reader.read_all(reader.sources(root))
        if not found:
            raise InputError(f"{given}: holds no labels; expected {FORMATS}")
        pictures += found
    _join_surgeries(pictures)
    notes = set_upright([picture for picture in pictures if not picture.is_blank])
    usable, passed_over = usable_pictures(pictures, listed)
    unread = counted("Files and folders passed over, as they hold no labels that can be read", sorted(reader.unread))
    return Found(usable, listed, passed_over + notes + unread)


def _join_surgeries(pictures: list[Annotated]) -> None:
    """A video that was labelled before and after its id grew longer is one surgery, as is a folder with its copy."""
    surgeries = {picture.surgery for picture in pictures}
    for picture in pictures:
        if (plain := without_augmentation(short_id(picture.surgery))) in surgeries:
            picture.surgery = plain


class LabelReader:
    """Reads label files of any format, and remembers what it could not read."""

    def __init__(self) -> None:
        self.unread: set[Path] = set()
        self._index = FolderIndex()

    def sources(self, root: Path) -> set[Path]:
        """What may hold labels at or below `root`, or for the pictures of an `img` folder there."""
        paths = set(self._below(root))
        for pictures in [path for path in paths if path.name == "img"]:
            for labels in (pictures.with_name("ann"), cataract_1k.coco_folder(pictures)):
                if labels and labels not in paths and labels.is_dir():
                    paths.update(self._below(labels))
        return paths

    def read_all(self, paths: Iterable[Path]) -> list[Annotated]:
        pictures = []
        exports: dict[Path, list[Annotated]] = defaultdict(list)
        for path in sorted(paths):
            with _naming(path):
                found, export = self._read(path)
            pictures += found
            if export:
                exports[export] += found
        for export in exports.values():
            note_what_was_marked(export)
        return pictures

    def _below(self, root: Path) -> list[Path]:
        """The folders, and the files that may hold labels."""
        if not root.is_dir():
            return [root]
        listing = list_files(root)
        self.unread.update(listing.unreadable)
        return listing.folders + [path for path in listing.files if path.suffix.lower() in (".json", ".xml")]

    def _read(self, path: Path) -> tuple[list[Annotated], Path | None]:
        """The pictures, and the export that they are part of if its format does not say what was to be marked."""
        if path.is_dir():
            is_cadis = path.name == "Labels" and (path.parent / "Images").is_dir()
            return read_cadis(path) if is_cadis else [], None
        if path.suffix.lower() == ".xml" and is_cvat(root := ElementTree.parse(path).getroot()):
            return read_cvat(path, root, self._index), path
        if path.suffix.lower() == ".json" and isinstance(content := json.loads(path.read_bytes()), dict):
            if path.name == LABELS and "format_version" in content:
                return read_labels(path.parent).checked(path.parent), None
            if is_coco(content):
                return read_coco(path, content, self._index), path
            if is_supervisely(content):
                project = path.parent.parent.parent
                return read_supervisely(path, content, self._index), project
            if is_via(content):
                return read_via(path, content, self._index), path
        if not is_supervisely_extra(path):
            self.unread.add(path)
        return [], None


def _as_listed(listed: dict[Path, Listed], root: Path, reader: LabelReader) -> list[Annotated]:
    """Of the frames that have pictures, only those in the list; it may point outside its own folder."""
    sources = reader.sources(root)
    for folder in {image.parent for image in listed}:
        beside = folder.parent / "Labels", folder.parent / "annotations/instances.json"
        sources |= reader.sources(folder) | {path for path in beside if path.exists()}
    pictures = [p for p in reader.read_all(sources) if p.image in listed or not p.image.exists()]
    if unmasked := listed.keys() - {picture.image for picture in pictures if picture.image.exists()}:
        raise InputError(f"{min(unmasked)}: is listed in {TRUTH}, but it or its mask was not found")
    for picture in pictures:
        if picture.image in listed:
            picture.surgery = listed[picture.image].surgery
            picture.terms = PUBLIC_TERMS.get(picture.surgery.split("-")[0], picture.terms)
    return pictures


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: an entry lacks {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zlib.error, cv2.error) as error:
        raise InputError(f"{path}: a bitmap is damaged; export the labels again") from error
    except (json.JSONDecodeError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}. It is empty, cut short or mistyped; export it again, or move it") from None
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
