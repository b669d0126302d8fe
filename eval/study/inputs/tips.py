"""The tips' places, velocities and motion measures: from the engine, from named keypoints, or as someone marked them.

Each source gives `times_s` and `places`, as shares of the letterboxed picture; `velocities` for the TCN; `measures`;
and `withheld`, which is why the last two are empty, if they are.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....configs import MeasureSettings
from ....stream.bundle import Bundle, Device, Networks
from ....stream.engine import motion
from ....stream.engine.causal import Engine
from ....stream.engine.flaws import inspect_footage
from ....stream.engine.geometry import as_xy
from ....stream.engine.identities import MAX_TIPS
from ....stream.engine.measures import measure
from ....stream.engine.perception import TipFinder
from ....stream.engine.smoothing import low_pass
from ....stream.engine.track import Sighting, Track
from ....stream.engine.trajectory import Stretch, evenly_sampled, velocities_mm_s, working_stretches
from ....stream.video.frame_interval import frame_interval_s
from ...archive.cohort import Sample
from ...datasets.labelled import digest
from .source import Arrays, Reader, Source

MEASURES = "path_length_mm", "mean_speed_mm_s", "movements", "idle_s", "smoothness", "area_mm2"
EYE_MEASURES = *MEASURES, "reentries", "decentration_mm"
# With no limbus to scale by, a picture counts as a microscope's field. No such length is ever shown.
NOMINAL_WIDTH_MM = 20.0
# Marks may be sparse. A point counts as seen this near one.
SEEN_WITHIN_S = 0.5


@dataclass(frozen=True)
class TipSource(Source):
    measures: MeasureSettings
    rate_hz: float  # of the velocities
    size_wh: tuple[int, int]  # of the attention network's picture

    @property
    def settings(self) -> object:
        return self.measures, self.rate_hz, self.size_wh

    def _as_shares(self, places_px: np.ndarray, source_wh: tuple[int, int]) -> np.ndarray:
        return (
            as_xy(places_px.ravel()).reshape(*places_px.shape, 2)
            * min(np.divide(self.size_wh, source_wh))
            / self.size_wh
        )

    def _of_points(self, sample: Sample, stretches: list[Stretch | None]) -> Arrays:
        """From each point's course at the measures' rate, or None for one that was never seen."""
        shares = [one.seen.sum() / motion.RATE_HZ / sample.duration_s if one else 0 for one in stretches]
        if not max(shares) or max(shares) < self.measures.min_tracked_fraction:
            return _withheld("no point was seen for enough of the time")
        grid_s = np.arange(sample.start_s, sample.end_s, 1 / self.rate_hz)
        courses = [np.interp(grid_s, one.times_s, one.places_mm) if one else 0j * grid_s for one in stretches]
        velocities = np.hstack([as_xy(np.diff(course)) * self.rate_hz for course in courses]).astype(np.float32)
        measures = np.mean([_measures_of(one) for one in stretches if one], 0)
        return {"velocities": velocities, "measures": measures, "withheld": ""}


@dataclass(frozen=True)
class TrackedSource(TipSource):
    bundle: Bundle
    device: Device

    @property
    def settings(self) -> object:
        return super().settings, self.bundle.tracker_fingerprint

    def reader(self, sample: Sample, bulk: Path) -> Reader:
        tracker_only = replace(self.bundle, manifest=self.bundle.manifest.model_copy(update={"skill": None}))
        return (self._named if self.bundle.tracker.keypoints else self._in_eye)(
            sample, Networks(tracker_only, self.device)
        )

    def _in_eye(self, sample: Sample, networks: Networks) -> Reader:
        engine, rows, source_wh = Engine(networks), [], (1, 1)
        while shown := (yield None):
            picture, source_wh = shown.letterboxed(self.bundle.tracker.picture_wh), shown.frame.size_wh
            arrival = engine.admit(len(rows), shown.frame.time, source_wh, lambda picture=picture: picture)
            rows.append(np.array(engine.advance(arrival, engine.perceive(arrival, picture))[0].row()))
        track, settings = Track(np.array(rows)), self.measures
        # A case stores its times to the microsecond. That can move a path's last sample, and a bundle's score with it.
        track.times_s.round(6, out=track.times_s)
        tips = [track.column(f"tip{n + 1}_x") + 1j * track.column(f"tip{n + 1}_y") for n in range(MAX_TIPS)]
        where = {"times_s": track.times_s, "places": self._as_shares(np.column_stack(tips), source_wh)}
        measures = measure(track, sample.start_s, sample.end_s, settings)
        velocities = velocities_mm_s(working_stretches(track, settings.limbus_mm, settings.cutoff_hz, self.rate_hz))
        values = np.array([measures[name] for name in EYE_MEASURES], float)
        found = {"velocities": velocities, "measures": values, "withheld": ""}
        inspection = inspect_footage(track, settings.limbus_mm)
        footage = {"spoils": inspection.spoils, "flaw": inspection.flaw or ""}
        yield where | footage | (_withheld(measures["withheld"]) if measures["withheld"] else found)

    def _named(self, sample: Sample, networks: Networks) -> Reader:
        finder, settings = TipFinder.of(networks), self.bundle.tracker
        times, found, source_wh = [], [], (1, 1)
        while shown := (yield None):
            if shown.ticks or not times:
                source_wh = shown.frame.size_wh
                times.append(shown.frame.time)
                found.append(list(finder.keypoints(shown.letterboxed(settings.picture_wh), source_wh).values()))
        times_s, (x, y, confidences) = np.array(times), np.moveaxis(np.array(found), 2, 0)
        places = np.where(confidences >= settings.tip_threshold, x + 1j * y, np.nan)
        stretches = []
        for point, confidence in zip(places.T * NOMINAL_WIDTH_MM / source_wh[0], confidences.T, strict=True):
            if (seen := ~np.isnan(point)).sum() < 2 or np.ptp(times_s[seen]) < SEEN_WITHIN_S:
                stretches.append(None)
                continue
            sighting = Sighting(0, times_s[seen], point[seen], confidence[seen])
            smooth = evenly_sampled(sighting, self.measures.cutoff_hz, motion.RATE_HZ, low_pass)
            stretches.append(replace(smooth, seen=_is_near(smooth.times_s, sighting.times_s)))
        yield {"times_s": times_s, "places": self._as_shares(places, source_wh), **self._of_points(sample, stretches)}


class MarkedSource(TipSource):
    def key(self, sample: Sample) -> object:
        assert sample.tips
        return (
            self.settings,
            sample.tips.by_frame,
            digest([sample.tips.moments.tobytes(), sample.tips.places.tobytes()]),
        )

    def reader(self, sample: Sample, bulk: Path) -> Reader:
        marks = sample.tips
        assert marks
        source_wh, origin = (1, 1), 0j
        while shown := (yield None):
            source_wh, origin = shown.frame.size_wh, complex(*shown.frame.origin_xy)
        times_s = marks.moments
        if marks.by_frame:
            video = Path(sample.footage.parts[0].path)
            times_s = times_s * frame_interval_s(video, sample.start_s, sample.end_s, sample.footage.picture)
        places = marks.places - origin
        inside = (sample.start_s <= times_s) & (times_s <= sample.end_s)
        stretches = []
        for point in places.T * NOMINAL_WIDTH_MM / source_wh[0]:
            if (seen := inside & ~np.isnan(point)).sum() < 2 or np.ptp(times_s[seen]) < SEEN_WITHIN_S:
                stretches.append(None)
                continue
            grid_s = np.arange(times_s[seen][0], times_s[seen][-1], 1 / motion.RATE_HZ)
            course = low_pass(np.interp(grid_s, times_s[seen], point[seen]), self.measures.cutoff_hz / motion.RATE_HZ)
            stretches.append(Stretch(0, grid_s, course, _is_near(grid_s, times_s[seen])))
        yield {"times_s": times_s, "places": self._as_shares(places, source_wh), **self._of_points(sample, stretches)}


def nearest(times_s: np.ndarray, known_s: np.ndarray) -> np.ndarray:
    """For each time, the index of the nearest known one."""
    return np.searchsorted((known_s[1:] + known_s[:-1]) / 2, times_s)


def _is_near(times_s: np.ndarray, known_s: np.ndarray) -> np.ndarray:
    return np.abs(known_s[nearest(times_s, known_s)] - times_s) <= SEEN_WITHIN_S


def _withheld(reason: str) -> Arrays:
    return {"velocities": [], "measures": [], "withheld": reason}


def _measures_of(stretch: Stretch) -> list[float]:
    """In the order of MEASURES."""
    path = float(motion.steps_mm(stretch).sum())
    speed, smoothness = path / float(np.ptp(stretch.times_s)), motion.smoothness([stretch], path) or 1.0
    return [path, speed, motion.movements(stretch), motion.idle_s(stretch), smoothness, motion.area_mm2([stretch])]
