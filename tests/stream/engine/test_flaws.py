"""A phantom is edited, encoded and analysed. What the edit spoils is withheld, and ordinary footage is left alone."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from rhexis.configs import load_settings
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import analyze, mark_case
from rhexis.stream.bundle import Networks, open_bundle
from rhexis.stream.case.tables import read_track
from rhexis.stream.engine.appearance import Appearance
from rhexis.stream.engine.causal import Arrival, Engine
from rhexis.stream.engine.flaws import Spoils, inspect_footage
from rhexis.stream.engine.letterbox import letterbox
from rhexis.stream.engine.marks import Marks
from rhexis.stream.engine.measures import measure
from rhexis.stream.engine.provisional import RunningMeasures
from rhexis.stream.engine.summary import summarise
from rhexis.stream.engine.track import COLUMNS, Track
from rhexis.stream.video import read_frames

SETTINGS = load_settings().measures
FPS, WIDTH, HEIGHT = 20, 320, 240
PHANTOM = Phantom(3, (WIDTH, HEIGHT))
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
TITLE = cv2.putText(BLACK + np.uint8(200), "Case 12", (40, 120), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0, 0, 90), 3)
BARS = np.broadcast_to(np.uint8([[191, 191, 0], [0, 191, 191], [0, 191, 0], [191, 0, 0]]).repeat(80, 0), BLACK.shape)


@cache
def picture(time_s):
    return PHANTOM.render(time_s)


def scene(start_s, end_s):
    return [picture(index / FPS) for index in range(round(start_s * FPS), round(end_s * FPS))]


def write(path, pictures, fps=FPS):
    write_video(path, map(np.ascontiguousarray, pictures), fps, x264_params="cpu-independent=1:keyint=15")
    return path


@pytest.fixture(scope="module")
def perceive(tmp_path_factory):
    """Gives each frame of the encoded pictures as the engine admits and perceives it."""
    networks, path = Networks(open_bundle(), "cpu"), tmp_path_factory.mktemp("flaws") / "edited.mp4"

    def perceived(pictures, fps=FPS):
        engine, seen = Engine(networks), []
        for index, frame in enumerate(read_frames(write(path, pictures, fps))):
            boxed = letterbox(frame, networks.bundle.tracker.picture_wh)
            arrival = engine.admit(index, frame.time, frame.size_wh, lambda boxed=boxed: boxed)
            seen.append((frame.size_wh, engine.perceive(arrival, boxed)))
        return seen

    return perceived


@pytest.fixture(scope="module")
def track_of():
    """Perception is stateless, so perceived frames can be spliced at no cost."""
    networks = Networks(open_bundle(), "cpu")

    def track(seen, fps=FPS):
        engine = Engine(networks)
        arrivals = (Arrival(index, index / fps, size_wh, range(0), None) for index, (size_wh, _) in enumerate(seen))
        frames = [engine.advance(arrival, percept)[0] for arrival, (_, percept) in zip(arrivals, seen, strict=True)]
        return Track(np.array([frame.row() for frame in frames]))

    return track


@pytest.fixture(scope="module")
def measures_of(track_of):
    return lambda seen, fps=FPS: measure(track_of(seen, fps), 0, len(seen) / fps, SETTINGS)


@pytest.fixture(scope="module")
def clean(perceive):
    return perceive(scene(4, 13))


def assert_all_withheld(measures, cause):
    assert cause in measures["withheld"]
    assert {name for name, value in measures.items() if value is not None} == {"tracked_fraction", "withheld"}


def test_clean_footage_has_the_numbers_that_it_has_without_its_appearance(clean, track_of):
    track = track_of(clean)
    bare = Track(np.where(np.isin(COLUMNS, Appearance._fields), np.nan, track.rows))
    assert inspect_footage(track, SETTINGS.limbus_mm).spoils == Spoils.NOTHING
    assert measure(track, 0, 9, SETTINGS) == measure(bare, 0, 9, SETTINGS)
    assert measure(track, 0, 9, SETTINGS)["path_length_mm"] > 10


def test_a_frames_appearance_does_not_depend_on_where_the_analysis_began(clean, track_of):
    whole, late = (track_of(seen).rows[:, -len(Appearance._fields) :] for seen in (clean[:40], clean[10:40]))
    np.testing.assert_array_equal(whole[11:], late[1:])


def test_any_jump_cut_withholds_everything_and_no_part_of_clean_footage_does(clean, measures_of):
    rng = np.random.default_rng(0)
    for _ in range(20):
        at = rng.integers(FPS, 5 * FPS)
        resumed = at + rng.integers(FPS, 3 * FPS)
        edited = clean[at - FPS : at] + clean[resumed : resumed + FPS]
        assert_all_withheld(measures_of(edited), "seems to be cut at 0:01,")
        assert measures_of(clean[at:resumed])["duration_s"] == pytest.approx((resumed - at) / FPS)


def test_a_dissolve_is_a_cut(perceive, measures_of):
    shares = np.linspace(0, 1, 10)
    mixed = [cv2.addWeighted(a, 1 - s, b, s, 0) for a, b, s in zip(scene(5, 5.5), scene(11.5, 12), shares, strict=True)]
    assert_all_withheld(measures_of(perceive(scene(4, 5) + mixed + scene(12, 13))), "seems to be cut at 0:01.")


@pytest.mark.parametrize("resumed_s", [5, 6], ids=["put in", "over lost frames"])
def test_a_long_freeze_withholds_everything(perceive, measures_of, resumed_s):
    pictures = scene(4.5, 5) + [picture(5)] * FPS + scene(resumed_s, resumed_s + 0.5)
    assert_all_withheld(measures_of(perceive(pictures)), "the picture is frozen from 0:00.")


def test_a_short_freeze_counts_as_missing_frames_and_not_as_idle_time(clean, track_of, measures_of):
    there_and_back = clean + clean[-2::-1]
    frozen = there_and_back[:20] + [clean[19]] * 15 + there_and_back[20:]
    inspection = inspect_footage(track_of(frozen), SETTINGS.limbus_mm)
    assert inspection.spoils == Spoils.SCORES and "frozen" in inspection.flaw
    for name in ("path_length_mm", "idle_s", "duration_s", "mean_speed_mm_s"):
        assert measures_of(frozen)[name] == pytest.approx(measures_of(there_and_back)[name], rel=0.1)


@pytest.mark.parametrize("card", [BLACK, TITLE, BARS], ids=["black", "title", "bars"])
def test_a_card_withholds_everything_wherever_it_is(clean, perceive, measures_of, card):
    shown = perceive([card] * 10)
    for at, when in (0, "0:00 to 0:00.5"), (20, "0:01 to 0:01.5"), (40, "0:02 to 0:02.5"):
        assert_all_withheld(measures_of(clean[:at] + shown + clean[at:40]), f"takes the eye's place from {when};")


def test_a_glimpse_of_an_eye_in_other_footage_does_not_make_the_rest_a_card(clean, perceive, track_of):
    other = perceive([TITLE] * 10)
    assert inspect_footage(track_of(other * 4 + clean[:5] + other * 4), SETTINGS.limbus_mm).flaw is None
    assert "title card" in inspect_footage(track_of(other * 20 + clean[:45]), SETTINGS.limbus_mm).flaw


def test_a_moment_of_black_spoils_nothing_unless_it_hides_a_cut(clean, perceive, measures_of):
    black = perceive([BLACK] * 4)
    assert measures_of(black + clean)["path_length_mm"] == pytest.approx(measures_of(clean)["path_length_mm"], rel=0.02)
    assert measures_of(clean[:60] + black + clean[64:])["withheld"] is None
    assert_all_withheld(measures_of(clean[:40] + black + clean[120:]), "a blank picture")


@pytest.mark.parametrize("rate", [5, 10])
def test_too_few_different_pictures_leave_the_duration(perceive, measures_of, rate):
    pictures = [one for one in scene(4, 6)[:: FPS // rate] for _ in range(30 // rate)]
    measures = measures_of(perceive(pictures, 30), 30)
    assert f"about {rate} different pictures a second" in measures["withheld"]
    assert (measures["duration_s"], measures["path_length_mm"]) == (2, None)


def test_frames_that_the_monitor_dropped_are_not_taken_for_repeats(clean):
    engine = Engine(Networks(open_bundle(), "cpu"))
    # Three frames of every six are dropped, so that the next changes far more than its neighbours.
    kept = [(index, *seen) for index, seen in enumerate(clean) if index % 6 < 3]
    frames = [engine.advance(Arrival(at, at / FPS, size_wh, range(0), None), seen)[0] for at, size_wh, seen in kept]
    track = Track(np.array([frame.row() for frame in frames]))
    assert inspect_footage(track, SETTINGS.limbus_mm).flaw is None


def test_enough_different_pictures_keep_their_path(clean, perceive, measures_of):
    doubled = perceive([one for one in scene(4, 6) for _ in range(2)], 2 * FPS)
    path_mm = measures_of(clean[:40])["path_length_mm"]
    assert measures_of(doubled, 2 * FPS)["path_length_mm"] == pytest.approx(path_mm, rel=0.1)


@pytest.mark.parametrize(("width", "how"), [(240, "squeezed"), (426, "stretched")])
def test_an_eye_that_is_not_round_leaves_only_the_duration(perceive, measures_of, width, how):
    measures = measures_of(perceive([cv2.resize(one, (width, HEIGHT)) for one in scene(4, 4.5)]))
    assert how in measures["withheld"] and "pixel_aspect" in measures["withheld"]
    assert (measures["duration_s"], measures["path_length_mm"], measures["decentration_mm"]) == (0.5, None, None)


@pytest.mark.parametrize("is_half", [False, True])
@pytest.mark.parametrize(("stack", "setting"), [(np.hstack, "side-by-side"), (np.vstack, "top-bottom")])
def test_two_views_name_their_setting(perceive, measures_of, stack, setting, is_half):
    pairs = [stack([one, np.roll(one, 9, axis=1)]) for one in scene(4, 4.6)]
    measures = measures_of(perceive([cv2.resize(one, (WIDTH, HEIGHT)) for one in pairs] if is_half else pairs))
    assert f'stereo = "{setting}", or "half-{setting}"' in measures["withheld"]
    assert (measures["path_length_mm"], measures["decentration_mm"]) == (None, None)


def test_glare_a_knock_and_a_step_of_the_zoom_are_no_flaws(perceive, track_of):
    pictures = scene(4, 7)
    pictures[10:12] = [cv2.circle(one.copy(), (160, 120), 50, (255, 255, 255), cv2.FILLED) for one in pictures[10:12]]
    pictures[25:] = [np.roll(one, 15, axis=1) for one in pictures[25:]]
    pictures[45:] = [cv2.resize(one[18:-18, 24:-24], (WIDTH, HEIGHT)) for one in pictures[45:]]
    assert inspect_footage(track_of(perceive(pictures)), SETTINGS.limbus_mm).flaw is None


def test_a_scene_that_comes_to_rest_is_idle_and_not_frozen(perceive, track_of):
    speeds = np.interp(np.arange(3 * FPS) / FPS, [0, 0.8, 2.2, 3], [1, 0, 0, 1])
    track = track_of(perceive([picture(time_s) for time_s in 4.5 + np.cumsum(speeds) / FPS]))
    assert np.median(track.between(1, 2).column("change")) == 0
    assert measure(track, 0, 3, SETTINGS)["idle_s"] > 1.4


def test_a_stored_case_is_measured_once_its_marks_leave_the_card_out(tmp_path):
    case = analyze(write(tmp_path / "titled.mp4", [TITLE] * 10 + scene(4, 5.5)), out=tmp_path / "cases")
    assert_all_withheld(case["segments"][0]["measures"], "from 0:00 to 0:00.5; mark a segment without it")
    (segment,) = mark_case(case["folder"], [{"start_s": 0.5, "end_s": 2}])["segments"]
    assert (segment["measures"]["duration_s"], segment["measures"]["withheld"]) == (1.5, None)


def test_a_track_of_an_earlier_format_has_no_appearance():
    track = read_track(Path(__file__).parents[1] / "case/format-3")
    assert track.rows.shape[1] == len(COLUMNS) and not np.isnan(track.column("limbus_x")).all()
    assert np.isnan(track.rows[:, -len(Appearance._fields) :]).all()


def test_a_cut_ends_the_running_path_for_good(clean, track_of, demo_networks):
    track = track_of(clean[:30] + clean[100:])
    running = RunningMeasures(demo_networks, SETTINGS)
    assert running.update(track.between(0, 1.4), None).path_length_mm > 0
    for latest in track.between(0, 3), track.since(2):
        figures = running.update(latest, None)
        assert figures.path_length_mm is None and "seems to be cut at 0:01.5" in figures.unmeasured


def test_even_a_short_freeze_withholds_the_scores(clean, track_of, demo_networks):
    track = track_of(clean[:20] + [clean[19]] * 15 + clean[20:] + clean[-2::-1])
    (segment,) = summarise(lambda *_: track, [], Marks(), len(track.rows) / FPS, SETTINGS, demo_networks)
    assert segment["measures"]["path_length_mm"] and segment["skill"] is None
    assert "the picture is frozen" in segment["withheld"]
