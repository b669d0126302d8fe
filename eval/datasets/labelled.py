"""A user's or a public set's labels, split into those to learn from and those held out."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...stream import Frame, InputError
from ...stream.bundle.manifest import TrainingData
from ...stream.engine.letterbox import letterbox
from ...stream.engine.perception import TipFinder
from .annotations.finding import find_labels
from .annotations.meaning import role, still_of
from .annotations.shapes import Annotated
from .annotations.truth import Listed, as_listed
from .hold_out import hold_out, is_among, named_groups
from .still import Still


@dataclass(frozen=True)
class Labelled:
    training: list[Annotated]
    held_out: list[Annotated]
    pictureless: list[Annotated]  # on the training side; their outlines can still be drawn on other eyes
    listed: dict[Path, Listed]
    notes: list[str]
    left_out_by_name: bool

    @property
    def caveat(self) -> str | None:
        shared = {picture.surgery for picture in self.held_out} & {picture.surgery for picture in self.training}
        return "The held-out frames are from the surgeries trained on; a new surgery will do worse." if shared else None

    def stills(self, pictures: Iterable[Annotated]) -> Iterator[Still]:
        for picture in pictures:
            still = still_of(picture)
            yield as_listed(still, self.listed[picture.image]) if picture.image in self.listed else still

    def data(self) -> list[TrainingData]:
        """What a bundle's manifest says that it learnt from."""
        pictures = self.training + [picture for picture in self.pictureless if picture.regions]
        return [
            TrainingData(terms=terms, videos=sorted({p.surgery for p in pictures if p.terms == terms}))
            for terms in sorted({picture.terms for picture in pictures})
        ]


def read_labelled(paths: Iterable[Path], leave_out: Collection[str], hold_some_out: bool) -> Labelled:
    """`leave_out` holds names of surgeries or subsets, in which * stands for anything. It overrules `hold_some_out`."""
    found = find_labels(paths)
    left_out = named_groups(found.pictures, leave_out)
    present, missing = [], []
    for picture in found.pictures:
        if picture.image.is_file():
            present.append(picture)
        else:
            missing.append(picture)
    if missing and not present:
        raise InputError(
            f"{missing[0].image}: not found, nor is any other labelled picture;"
            " export the labels with their pictures, or put those beside the label file"
        )
    if not present:
        raise InputError(" ".join(["no picture has a label that can be used.", *found.notes]))

    held = hold_out(present, left_out, hold_some_out)
    training = [picture for picture in present if picture.image not in held.images]
    held_out = [picture for picture in present if picture.image in held.images]
    if not training:
        raise InputError("--leave-out: no labelled frame is left to train on")

    notes = [f"Frames: {len(training)} to train on, {len(held_out)} held out."]
    if held_out:
        notes.append(f"Held out: {held.description}.")
    if missing:
        notes.append(f"Labelled frames whose picture was not found: {len(missing)}, such as {missing[0].image}.")
    pictureless = [picture for picture in missing if not is_among(picture, held.groups)]
    return Labelled(training, held_out, pictureless, found.listed, notes + found.notes, bool(leave_out))


def describe_names(pictures: list[Annotated]) -> list[str]:
    """How each name in the labels was understood, so that a wrong guess is seen before it is learnt."""
    names = {
        name for p in pictures for name in (*dict(p.regions), *dict(p.ellipses), *(n for o in p.objects for n in o))
    }
    return [
        f"Read as {part}: {', '.join(sorted(named))}."
        for part in ("instrument", "limbus", "pupil", "ignored")
        if (named := [name for name in names if name and role(name) == part])
    ]


def with_eye(still: Still, finder: TipFinder) -> Still:
    """Labels that give only tips take the limbus and pupil from a tracker, if it finds them."""
    percept = finder.find(letterbox(Frame.from_rgb(still.rgb), finder.settings.picture_wh), still.size_wh)
    return replace(still, limbus=percept.limbus, pupil=still.pupil or percept.pupil)


def digest(parts: Iterable[object]) -> str:
    """Changes with any label, so that a run is never resumed on other data."""
    return hashlib.sha256("".join(map(repr, parts)).encode()).hexdigest()[:16]
