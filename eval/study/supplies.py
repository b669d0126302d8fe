"""Which inputs a method gets of each video, such that no tracker has learnt from the fold that it is tested on."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...configs import Settings
from ...stream import InputError
from ...stream.bundle import Bundle, Device, open_bundle
from ...stream.bundle.folder import sha256
from ...stream.video import same_video
from ..archive.cohort import Cohort, Sample
from ..archive.manifest import name_rows
from ..train.loop import training_device
from ..train.pretrained import fetch
from .inputs.frames import FrameSource, starting_encoder
from .inputs.likeness import SignatureSource
from .inputs.points import PointSource
from .inputs.source import Cache, Source
from .inputs.tips import MarkedSource, TipSource, TrackedSource
from .methods import Method
from .methods.method import Video, Workbench


class Supplies:
    def __init__(
        self,
        cohort: Cohort,
        settings: Settings,
        models: Sequence[str],
        needs_frames: bool,
        folder: Path,
        device: Device,
        for_monitor: bool = False,
    ) -> None:
        """`for_monitor` gives a method that scores from tips only those that the monitor will have."""
        self.cohort, self.cache = cohort, Cache(folder.absolute(), settings.study_attention)
        # By their whole paths, since a cluster's workers stand in other folders.
        self.trackers = [open_bundle(open_bundle(model).address) for model in models]
        # The bundle whose engine would show the encoder its pictures.
        self.viewer = next((one for one in self.trackers if not one.tracker.keypoints), None) or open_bundle()
        self.settings = settings.model_copy(update={"tracker": self.viewer.tracker})
        self._for_monitor = for_monitor
        self.trackers += [self.viewer] * (for_monitor and self.viewer not in self.trackers)
        weights = None
        if needs_frames and settings.study.pretrained:
            weights = fetch(
                settings.study.pretrained, "set study.pretrained to a folder that holds its model.safetensors"
            ).absolute()
            starting_encoder(settings.study_attention, weights)  # Refuses the wrong ones.
        self.bench = Workbench(training_device(device).type, weights, cache=self.cache)
        self.frames = FrameSource(
            settings.study_attention,
            self.viewer.tracker,
            weights,
            sha256(weights) if weights else "",
            self.bench.device,
        )
        self._seen = [[one for one in cohort.samples if _has_learnt_from(tracker, one)] for tracker in self.trackers]
        # For each sample, by its rows: the sources that something has asked for, by their entries.
        self._wanted: dict[tuple[int, ...], dict[Path, Source]] = {}
        self._entries: dict[tuple[int, tuple[int, ...]], Path] = {}
        self._signatures, self._points = SignatureSource(), PointSource(settings.interest_points)
        shared = settings.measures, settings.tcn.rate_hz, self.viewer.tracker.size_wh
        self._marked = MarkedSource(*shared)
        self._tracked = [TrackedSource(*shared, one, device) for one in self.trackers]

    def tips_for(self, method: type[Method], test: Sequence[Sample], by_surgeon: bool) -> TipSource | None:
        """Marked tips, or those of the first tracker that knows nothing of these videos, or of their surgeons."""
        if not method.reads_tips:
            return None
        any_will_do = method.reads_frames or not self._for_monitor
        if self.cohort.samples[0].tips and any_will_do:
            return self._marked
        whose = "surgeon_key" if by_surgeon else "content"
        tested = {getattr(sample, whose) for sample in test}
        for source, seen in zip(self._tracked, self._seen, strict=True):
            is_clean = not any(getattr(sample, whose) in tested for sample in seen)
            if is_clean and (any_will_do or source.bundle is self.viewer):
                return source
        rows = name_rows(sorted({row for seen in self._seen for sample in seen for row in sample.rows}))
        raise InputError(
            f"{self.cohort.manifest}: {rows}: the tracker has learnt from these videos, so they cannot test it. Put yes"
            " under `skip`, or add a --model that was trained without them"
        )

    def videos(self, method: type[Method], samples: Sequence[Sample], tips: TipSource | None) -> list[Video]:
        frames = self.frames if method.reads_frames else None
        points = self._points if method.reads_points else None
        sources = frames, tips, points, self._inspector(tips)
        return [Video(one.duration_s, *(source and self._entry(source, one) for source in sources)) for one in samples]

    def signatures(self, samples: Sequence[Sample]) -> list[Path]:
        return [self._entry(self._signatures, sample) for sample in samples]

    def lacking(self) -> list[tuple[Sample, list[Source]]]:
        """What has been asked for and is not in the cache, the longest video first."""
        samples = sorted(self.cohort.samples, key=lambda sample: -sample.duration_s)
        wanted = [(one, self._wanted.get(one.rows, {})) for one in samples]
        lacking = [(one, [source for entry, source in own.items() if not entry.exists()]) for one, own in wanted]
        return [(sample, sources) for sample, sources in lacking if sources]

    def _inspector(self, tips: TipSource | None) -> TrackedSource | None:
        """The tracker that checks the footage for cuts and other flaws. A study of marked tips runs none."""
        if self.cohort.samples[0].tips and not self._for_monitor:
            return None
        trackers = [tips] if isinstance(tips, TrackedSource) else self._tracked
        return next((one for one in trackers if not one.bundle.tracker.keypoints), None)

    def _entry(self, source: Source, sample: Sample) -> Path:
        if (key := (id(source), sample.rows)) not in self._entries:
            self._entries[key] = self.cache.entry(source, sample)
            self._wanted.setdefault(sample.rows, {})[self._entries[key]] = source
        return self._entries[key]


def _has_learnt_from(tracker: Bundle, sample: Sample) -> bool:
    """`rhexis label` knows a video by its content; other labels only by their folder's name."""
    stems = [Path(part.path).stem for part in sample.footage.parts]
    names = {sample.name, *stems, *(re.sub("^case_", "cataract1k-", stem) for stem in stems)}
    names |= {part.content or "" for part in sample.footage.parts}
    learnt = {video.casefold() for data in tracker.tracker_data for video in data.videos}
    return any(same_video(name.casefold(), video) for name in names for video in learnt)
