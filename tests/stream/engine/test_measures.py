"""From percepts with known tips, through identities and the track, to measures."""

import numpy as np
import pytest

from rhexis.configs import load_settings
from rhexis.stream.engine.geometry import Ellipse, Tip
from rhexis.stream.engine.identities import Identities
from rhexis.stream.engine.marks import Marks
from rhexis.stream.engine.perception import Percept
from rhexis.stream.engine.provisional import MEMORY_S, RunningMeasures
from rhexis.stream.engine.summary import summarise
from rhexis.stream.engine.track import Track, TrackedFrame

SETTINGS = load_settings().measures
CIRCLE_MM = 2 * 2 * np.pi * 2.5


def circling(time_s):
    """Twice round a 5 mm tear in 20 s."""
    return 2.5 * np.exp(2j * np.pi * time_s / 10)


def track_of(tips_mm, fps=60, seconds=20, camera=lambda _: (320 + 240j, 25), jitter_mm=0.0):
    rng, identities, rows = np.random.default_rng(0), Identities(), []
    for index in range(round(seconds * fps)):
        time_s = index / fps
        centre, px_per_mm = camera(time_s)
        places = [centre + px_per_mm * (tip + complex(*rng.normal(0, jitter_mm, 2))) for tip in tips_mm(time_s)]
        limbus = Ellipse(centre.real, centre.imag, 11.7 * px_per_mm, 11 * px_per_mm, 0)
        tips = identities.assign(time_s, Percept([Tip(p.real, p.imag, 0.8) for p in places], [], limbus, None))
        rows.append(TrackedFrame(index, time_s, (640, 480), limbus, None, tips).row())
    return Track(np.array(rows))


def whole_segment(track, networks="no networks"):
    end_s = track.times_s[-1] + track.frame_interval_s
    (segment,) = summarise(lambda *_: track, [], Marks(), end_s, SETTINGS, networks)
    return segment


def measures_of(*arguments, **options):
    return whole_segment(track_of(*arguments, **options))["measures"]


def shaky_camera(time_s):
    return 320 + 240j + 60 * np.sin(3 * time_s) + 40j * np.cos(5 * time_s), 25 + 8 * np.sin(time_s)


@pytest.mark.parametrize("fps", [15, 25, 30, 59.94, 120])
def test_the_path_depends_on_neither_frame_rate_nor_pan_nor_zoom(fps):
    measures = measures_of(lambda t: [circling(t)], fps, camera=shaky_camera, jitter_mm=0.02)
    assert measures["path_length_mm"] == pytest.approx(CIRCLE_MM, rel=0.02)
    assert measures["mean_speed_mm_s"] == pytest.approx(CIRCLE_MM / 20, rel=0.02)
    assert measures["duration_s"] == pytest.approx(20, abs=0.02)
    assert measures["tracked_fraction"] > 0.99


@pytest.mark.parametrize("fps", [25, 60])
def test_jitter_and_tremor_are_not_path(fps):
    measures = measures_of(lambda t: [1 + 0.05 * np.sin(2 * np.pi * 10 * t)], fps, jitter_mm=0.025)
    assert measures["path_length_mm"] < 1


def test_single_wild_detections_are_not_path():
    measures = measures_of(lambda t: [circling(t) + (0.6 if round(60 * t) % 40 == 20 else 0)])
    assert measures["path_length_mm"] == pytest.approx(CIRCLE_MM, rel=0.01)


def test_a_gap_is_not_a_jump():
    measures = measures_of(lambda t: [] if 9.5 < t < 10.5 else [-3 if t < 10 else 3])
    assert measures["path_length_mm"] == 0
    assert measures["tracked_fraction"] == pytest.approx(0.95, abs=0.01)


def test_a_second_instrument_adds_nothing():
    measures = measures_of(lambda t: [4.5 + 0.3j * np.sin(t), circling(t)])
    assert measures["path_length_mm"] == pytest.approx(CIRCLE_MM, rel=0.01)


@pytest.mark.parametrize("helper", [[], [4.8]], ids=["alone", "beside a still instrument"])
@pytest.mark.parametrize(("seen", "cause"), [(0.3, "was tracked"), (0.7, "was lost")])
def test_lost_tips_do_not_look_like_a_short_path(seen, cause, helper):
    measures = measures_of(lambda t: helper + ([circling(t)] if t % 4 < 4 * seen else []))
    assert measures["path_length_mm"] is None
    assert measures["mean_speed_mm_s"] is None
    assert cause in measures["withheld"]


def test_a_tip_that_is_only_glimpsed_is_not_tracked():
    measures = measures_of(lambda t: [circling(t)] if round(60 * t) % 15 == 0 else [])
    assert (measures["path_length_mm"], measures["tracked_fraction"]) == (None, 0)


def test_a_short_gap_is_bridged_and_counted():
    measures = measures_of(lambda t: [] if t % 2 > 1.75 else [circling(t)])
    assert measures["path_length_mm"] == pytest.approx(CIRCLE_MM, rel=0.02)
    assert measures["tracked_fraction"] == pytest.approx(0.875, abs=0.01)


def test_a_doubtful_peak_that_wanders_does_not_outrank_a_tip_at_rest():
    track = track_of(lambda t: [1, 4.5 + 0.5j * np.sin(5 * t)])
    track.column("tip2_confidence")[:] = 0.5
    assert whole_segment(track)["measures"]["path_length_mm"] == 0


def test_a_peak_in_the_wound_is_no_working_tip():
    measures = measures_of(lambda t: [5.5j])
    assert (measures["path_length_mm"], measures["tracked_fraction"]) == (None, 0)


def test_an_identity_that_sticks_to_a_bubble_keeps_the_path_it_had_made():
    measures = measures_of(lambda t: [circling(min(t, 5)), *([circling(t)] if t > 5.7 else [])], seconds=13)
    assert measures["path_length_mm"] == pytest.approx(CIRCLE_MM * 13 / 20, rel=0.02)


def test_time_out_of_the_eye_is_not_lost_time():
    def in_out_in(time_s):
        radius = np.interp(time_s, [0, 3, 6, 14, 17, 20], [4.8, 0, 4.8, 4.8, 0, 4.8])
        return [] if 6 < time_s < 14 else [radius]

    measures = measures_of(in_out_in)
    assert measures["tracked_fraction"] == pytest.approx(0.6, abs=0.01)
    assert measures["path_length_mm"] == pytest.approx(19.2, rel=0.03)


def stroke_and_pause(time_s):
    """Strokes of 3 mm in 1 s round a square, with a pause of 1 s after each."""
    corners, done = 1.5 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]), min(time_s % 2, 1)
    start, end = corners[int(time_s // 2) % 4], corners[(int(time_s // 2) + 1) % 4]
    return start + (end - start) * done**3 * (10 - 15 * done + 6 * done**2)


@pytest.mark.parametrize("fps", [25, 30, 59.94])
def test_strokes_pauses_and_area_are_counted(fps):
    measures = measures_of(lambda t: [stroke_and_pause(t)], fps, camera=shaky_camera, jitter_mm=0.03)
    assert measures["movements"] == 10
    # A stroke is slower than 0.5 mm/s for its first and last 0.08 s, which the smoothing mostly takes back.
    assert measures["idle_s"] == pytest.approx(10.5, abs=0.5)
    assert measures["area_mm2"] == pytest.approx(9, rel=0.03)
    assert (measures["exits"], measures["reentries"]) == (0, 0)


def test_a_tip_at_rest_is_idle_and_has_no_smoothness():
    measures = measures_of(lambda t: [1j], 25, jitter_mm=0.04)
    assert (measures["movements"], measures["smoothness"]) == (0, None)
    assert measures["idle_s"] == pytest.approx(20, abs=0.5)
    assert measures["area_mm2"] < 0.05


def test_smoothness_falls_with_wobble_and_does_not_depend_on_length():
    def wobbling(mm):
        return lambda t: [circling(t) * (1 + mm / 2.5 * np.sin(2 * np.pi * 1.5 * t))]

    steady, some, much = (measures_of(wobbling(mm))["smoothness"] for mm in (0, 0.2, 0.5))
    assert 1 >= steady > 0.97 > some > much + 0.1
    assert measures_of(wobbling(0.5), seconds=40)["smoothness"] == pytest.approx(much, abs=0.01)


@pytest.mark.parametrize(
    ("times_s", "radii_mm", "exits", "reentries"),
    [
        pytest.param([0, 1, 20], [7, 0, 1], 0, 0, id="the first entry is no re-entry"),
        pytest.param([0, 18, 20], [0, 1, 9], 1, 0, id="leaves at the end"),
        pytest.param([0, 8, 9, 11, 12, 18, 20], [0, 1, 9, 9, 1, 0, 9], 2, 1, id="changes instrument"),
        pytest.param([0, 8, 9, 10, 20], [0, 3, 5, 3, 0], 0, 0, id="brushes the wound"),
    ],
)
def test_exits_and_reentries(times_s, radii_mm, exits, reentries):
    measures = measures_of(lambda t: [np.interp(t, times_s, radii_mm)])
    assert (measures["exits"], measures["reentries"]) == (exits, reentries)


def test_a_tip_that_is_lost_as_it_darts_out_has_left_the_eye():
    def radius(time_s):
        return np.interp(time_s, [8, 9, 11, 12], [1, 9, 9, 1])

    measures = measures_of(lambda t: [radius(t)] if radius(t) < 3.4 else [])
    assert (measures["exits"], measures["reentries"]) == (1, 1)


@pytest.mark.parametrize("fps", [25, 60])
@pytest.mark.parametrize("jitter_mm", [0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.25])
def test_jitter_of_any_size_gives_the_right_path_or_none(fps, jitter_mm):
    for tip, true_mm in ((lambda t: [1j], 0), (lambda t: [circling(t)], CIRCLE_MM)):
        path_mm = measures_of(tip, fps, jitter_mm=jitter_mm)["path_length_mm"]
        assert path_mm == pytest.approx(true_mm, abs=4) or (path_mm is None and jitter_mm > 0.08)


def test_a_peak_that_stays_faint_is_not_tracked():
    track = track_of(lambda t: [circling(t)])
    track.column("tip1_confidence")[30:] = 0.3
    assert "tracked steadily" in whole_segment(track)["measures"]["withheld"]


def test_a_tip_lost_over_the_capsule_has_not_left_the_eye():
    measures = measures_of(lambda t: [] if 9 < t < 11 else [circling(t)])
    assert (measures["exits"], measures["reentries"]) == (0, 0)


def test_decentration_is_in_millimetres_at_any_zoom_and_needs_no_tip():
    for px_per_mm in (15, 30):
        measures = measures_of(lambda t: [], camera=lambda _, k=px_per_mm: (319.5 + 239.5j + k * (1.2 - 1.6j), k))
        assert measures["decentration_mm"] == pytest.approx(2)
        assert {measures[name] for name in ("movements", "idle_s", "exits", "area_mm2")} == {None}


@pytest.mark.parametrize("fps", [25, 60])
@pytest.mark.parametrize("seed", range(6))
def test_two_tips_keep_their_identities_through_a_meeting(seed, fps):
    """Within 0.6 mm of each other they give one peak, as the network does."""
    rng = np.random.default_rng(seed)
    heading, speed = np.exp(2j * np.pi * rng.random()), rng.uniform(1.2, 2)
    other = heading * 1j * rng.choice([0, 0.5, 1.5])

    def both(time_s):
        return [speed * heading * (time_s - 2), other * (time_s - 2) + 0.2j * heading]

    track = track_of(lambda t: both(t)[: 1 + (abs(np.subtract(*both(t))) > 0.6)], fps, 4, jitter_mm=0.02)
    for (_, times_s, places_mm, _), index in zip(track.sightings(11.7), (0, 1), strict=True):
        assert places_mm[-1] == pytest.approx(both(times_s[-1])[index], abs=0.1)
        assert times_s[-1] - times_s[0] > 3.9


def test_too_few_frames_a_second_give_no_path():
    measures = measures_of(lambda t: [circling(t)], fps=5)
    assert measures["path_length_mm"] is None
    assert "5.0 frames a second" in measures["withheld"]


def test_a_single_frame_gives_no_path():
    assert measures_of(lambda t: [0], seconds=1 / 60)["path_length_mm"] is None


def test_a_long_recording_is_tracked_but_not_scored(demo_networks):
    segment = whole_segment(track_of(lambda t: [circling(t)], fps=15, seconds=301), demo_networks)
    assert (segment["kind"], segment["skill"]) == ("whole recording", None)
    assert "5 minutes" in segment["withheld"]


def test_provisional_measures_follow_the_stored_ones(demo_networks):
    track, running = track_of(lambda t: [4.8, circling(t)]), RunningMeasures(demo_networks, SETTINGS)
    for end in range(15, len(track.rows) + 1, 15):
        figures = running.update(Track(track.rows[max(0, end - round(60 * MEMORY_S)) : end]), None)
    assert figures.path_length_mm == pytest.approx(CIRCLE_MM, rel=0.04)
    assert figures.speed_mm_s == pytest.approx(CIRCLE_MM / 20, rel=0.1)
    assert figures.working_tip == 2


def test_a_faint_peak_continues_a_track_but_starts_none():
    identities, limbus = Identities(), Ellipse(0, 0, 300, 300, 0)
    assert identities.assign(0, Percept([], [Tip(0, 0, 0.3)], limbus, None)) == {}
    assert identities.assign(0.02, Percept([Tip(0, 0, 0.9)], [], limbus, None)).keys() == {1}
    faint = [Tip(90, 0, 0.35), Tip(3, 0, 0.3)]
    assert identities.assign(0.04, Percept([], faint, limbus, None)) == {1: faint[1]}
