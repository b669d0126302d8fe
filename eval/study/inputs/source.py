"""One pass over a video's frames, which feeds every source of inputs that the cache lacks."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....configs import AttentionSettings
from ....stream import Frame, InputError
from ....stream.code_version import code_digest
from ....stream.engine.letterbox import letterbox
from ....stream.engine.windows import Sampler
from ...archive.cohort import Sample
from ...datasets.labelled import digest

# A cache is not reused after a change to any of these, since its results might then differ.
CODE = "configs", "stream", "models", "eval"
LIBRARIES = "av", "numpy", "opencv-python-headless", "scikit-learn", "scipy", "torch"
Arrays = dict[str, Any]


class Shown(NamedTuple):
    frame: Frame
    ticks: range  # of the attention network's clock that this frame serves
    letterboxed: Callable[[tuple[int, int]], np.ndarray]


# It is sent each frame, and then None, to which it answers with its arrays.
Reader = Generator[Arrays | None, Shown | None]


class Source(ABC):
    @property
    @abstractmethod
    def settings(self) -> object:
        """All that its arrays depend on, besides the footage."""

    @abstractmethod
    def reader(self, sample: Sample, bulk: Path) -> Reader:
        """What is too large for memory goes to the file `bulk`."""

    def key(self, sample: Sample) -> object:
        return self.settings


@dataclass(frozen=True)
class Cache:
    """Files are named by all that made them, and appear whole or not at all. So a study resumes by being run again."""

    folder: Path
    clock: AttentionSettings
    # Found once and sent to the workers, so that a file which is edited during a study does not rename its entries.
    software: tuple[str, ...] = field(default_factory=lambda: (code_digest(*CODE), *map(version, LIBRARIES)))

    def path(self, *made_of: object) -> Path:
        return self.folder / f"{digest([self.software, *made_of])}.npz"

    def entry(self, source: Source, sample: Sample) -> Path:
        footage = sample.content, sample.start_s, sample.end_s, sample.footage.picture
        return self.path(type(source).__name__, source.key(sample), footage, self.clock.rate_hz)

    def save(self, path: Path, arrays: Arrays) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            np.savez(draft := Path(scratch) / path.name, **arrays)
            draft.replace(path)

    def remember(self, make: Callable[[], Arrays], *made_of: object) -> Arrays:
        if not (path := self.path(*made_of)).exists():
            self.save(path, make())
        with np.load(path) as arrays:
            return dict(arrays)

    def fill(self, sample: Sample, sources: Sequence[Source]) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            entries = [self.entry(source, sample) for source in sources]
            drafts = [bulk_of(Path(scratch) / entry.name) for entry in entries]
            readers = [source.reader(sample, draft) for source, draft in zip(sources, drafts, strict=True)]
            for _ in self.feed(sample, readers):
                pass
            for reader, entry, draft in zip(readers, entries, drafts, strict=True):
                arrays = reader.send(None) or {}
                if draft.exists():
                    draft.replace(bulk_of(entry))
                self.save(entry, arrays)

    def feed(self, sample: Sample, readers: Sequence[Reader]) -> Generator[float]:
        """Yields each frame's time once all have had it."""
        sampler, frame = Sampler(self.clock), None
        for reader in readers:
            next(reader)
        for frame in sample.footage.frames(sample.start_s, sample.end_s):
            shown = Shown(frame, sampler.ticks(frame.time), cache(partial(letterbox, frame)))
            for reader in readers:
                reader.send(shown)
            yield frame.time
        if frame is None:
            raise InputError(f"{sample.name}: there is no frame between its start and end")


def bulk_of(entry: Path) -> Path:
    return entry.with_suffix(".bin")


def load(entry: Path, *names: str) -> list[np.ndarray]:
    with np.load(entry) as arrays:
        return [arrays[name] for name in names]
