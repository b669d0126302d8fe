"""Finds the label files under some paths, and tells their formats by their content."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from ....stream import InputError
from ....stream.video.identity import short_id
from ...label.store import LABELS, read_labels
from .cadis import read_cadis
from .coco import is_coco, read_coco
from .cvat import read_cvat
from .meaning import role
from .shapes import CADIS_TERMS, CATARACT_1K_TERMS, Annotated
from .truth import TRUTH, Listed, read_truth
from .via import is_via, read_via

PUBLIC_TERMS = {"cadis": CADIS_TERMS, "cataract1k": CATARACT_1K_TERMS}
FORMATS = "the folder of `rhexis label`, COCO or VIA JSON, CVAT XML, or CaDIS's Images and Labels folders"


@dataclass(frozen=True)
class Found:
    pictures: list[Annotated]
    listed: dict[Path, Listed]
    blank: int  # pictures with no shape at all, which an export lists whether or not anyone has looked at them


def find_labels(paths: Iterable[Path]) -> Found:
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
            found = _as_listed(own, truth.parent)
        else:
            found = _read_all(_below(root))
        if not found:
            raise InputError(f"{given}: holds no labels; expected {FORMATS}")
        pictures += found
    # A video that was labelled both before and after its id grew longer is still one surgery.
    surgeries = {picture.surgery for picture in pictures}
    for picture in pictures:
        if short_id(picture.surgery) in surgeries:
            picture.surgery = short_id(picture.surgery)
    labelled = _merged([picture for picture in pictures if not picture.is_blank])
    # Or every instrument in its pictures would be learnt as no instrument.
    if blind := [p for p in labelled if not (p.has_points or p.has_instruments or p.class_mask or p.image in listed)]:
        raise InputError(f"{blind[0].image}: its label file marks no tip and no instrument in any picture")
    return Found(labelled, listed, sum(picture.is_blank for picture in pictures))


def _as_listed(listed: dict[Path, Listed], root: Path) -> list[Annotated]:
    """Of the frames that have pictures, only those in the list; it may point outside its own folder."""
    beside = {image.parents[1] / name for image in listed for name in ("Labels", "annotations/instances.json")}
    sources = {*_below(root), *(path for path in beside if path.exists())}
    pictures = [p for p in _read_all(sources) if p.image in listed or not p.image.exists()]
    if unmasked := listed.keys() - {picture.image for picture in pictures if picture.image.exists()}:
        raise InputError(f"{min(unmasked)}: is listed in {TRUTH}, but it or its mask was not found")
    for picture in pictures:
        if picture.image in listed:
            picture.surgery = listed[picture.image].surgery
            picture.terms = PUBLIC_TERMS.get(picture.surgery.split("-")[0], picture.terms)
    return pictures


def _below(root: Path) -> list[Path]:
    """Through linked folders too, less hidden files and what macOS adds to archives."""
    names = glob("**/*", root_dir=root, recursive=True)  # noqa: PTH207 (Path.rglob follows no link before Python 3.13)
    return [root, *(root / name for name in names if "__MACOSX" not in name)]


def _read_all(paths: Iterable[Path]) -> list[Annotated]:
    pictures = []
    for path in sorted(paths):
        with _naming(path):
            pictures += _read(path)
    return pictures


def _read(path: Path) -> list[Annotated]:
    if path.is_dir():
        return read_cadis(path) if path.name == "Labels" and (path.parent / "Images").is_dir() else []
    pictures = []
    if path.suffix.lower() == ".xml":
        pictures = read_cvat(path, ElementTree.parse(path).getroot())
    elif path.suffix.lower() == ".json" and isinstance(content := json.loads(path.read_bytes()), dict):
        if path.name == LABELS and "format_version" in content:
            return read_labels(path.parent).checked(path.parent)
        pictures = read_coco(path, content) if is_coco(content) else read_via(path, content) if is_via(content) else []
    has_points = any(role(name) == "instrument" for one in pictures for points in one.objects for name in points)
    has_instruments = any(role(name) == "instrument" for one in pictures for name, _ in one.regions)
    for picture in pictures:
        picture.has_points, picture.has_instruments = has_points, has_instruments
    return pictures


def _merged(pictures: list[Annotated]) -> list[Annotated]:
    """One entry for each picture. An export may keep its points in one file and its polygons in another."""
    by_image: dict[Path, Annotated] = {}
    for picture in pictures:
        first = by_image.setdefault(picture.image, picture)
        if first.objects and picture.objects and first.objects != picture.objects:
            raise InputError(f"{picture.image}: is labelled twice, with different points; give one label file")
        first.objects, first.regions = first.objects or picture.objects, first.regions or picture.regions
        first.ellipses = first.ellipses or picture.ellipses
        first.has_points |= picture.has_points
        first.has_instruments |= picture.has_instruments
    return list(by_image.values())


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
    except (ValueError, TypeError, AttributeError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from None
