"""The live clocks, driven with simulated time. Each frame's true time is known, and each reading is held against it."""

import numpy as np
import pytest

from rhexis.stream.engine.identities import MAX_GAP_S
from rhexis.stream.engine.measures import MAX_MISSING_FRACTION, missing_s
from rhexis.stream.video.arrival_clock import ArrivalClock
from rhexis.stream.video.live_clock import LATE, MOST_SLEW, LiveClock

START_S = 5000.0
pytestmark = pytest.mark.parametrize("seed", range(2))


class Source:
    """Frames that are taken evenly, stamped truly, and delayed by jitter. A test then spoils stamps or arrivals."""

    def __init__(self, seed, seconds=20, jitter_s=0.01, fps=None):
        self.rng = np.random.default_rng(seed)
        self.fps = fps or self.rng.choice([25, 30, 50, 60])
        self.taken_s = START_S + np.arange(round(seconds * self.fps)) / self.fps
        self.stamps_s = self.taken_s - START_S + self.rng.uniform(-100, 1000)
        self.arrived_s = self.taken_s + np.minimum(self.rng.exponential(jitter_s, len(self.taken_s)), 0.2)

    def after(self, time_s):
        return self.taken_s >= START_S + time_s

    def stall(self, start_s, length_s, catch_up_speed):
        """Nothing is lost. Afterwards the frames that were buffered come at this multiple of their own pace."""
        since_s = self.taken_s - START_S - start_s
        released_s = START_S + start_s + length_s + since_s / catch_up_speed
        self.arrived_s = np.where(since_s >= 0, np.maximum(self.arrived_s, released_s), self.arrived_s)

    def read(self, clock=None, stated_fps=None, can_queue=True, known_rate_hz=None):
        self.arrived_s = np.maximum.accumulate(self.arrived_s)
        clock = clock or LiveClock(self.arrived_s[0], 1 / (stated_fps or self.fps), can_queue, known_rate_hz)
        pairs = zip(self.stamps_s.tolist(), self.arrived_s.tolist(), strict=True)
        readings = [reading for pair in pairs for reading in clock.add(*pair)] + clock.finish()
        assert len(readings) == len(self.taken_s)
        self.times_s = np.array([reading.time_s for reading in readings])
        self.faults = np.array([reading.fault or "" for reading in readings])
        self.is_used = self.faults == ""
        assert (np.diff(self.times_s[self.is_used]) > 0).all()
        return self

    def error_s(self, since_s=0):
        return np.abs(self.times_s - self.taken_s)[self.is_used & self.after(since_s)].max()

    def spacing_error(self, since_s=0):
        """The worst error in the interval between two used neighbours, as a share. Speeds are wrong by as much."""
        neighbours = self.is_used[1:] & self.is_used[:-1] & self.after(since_s)[:-1]
        return np.abs(np.diff(self.times_s) / np.diff(self.taken_s) - 1)[neighbours].max()


@pytest.mark.parametrize("jitter_s", [0.002, 0.02, 0.06])
def test_jitter_loses_no_frame_and_leaves_the_spacing_even(seed, jitter_s):
    source = Source(seed, 40, jitter_s).read()
    assert source.is_used.all()
    assert source.spacing_error() <= MOST_SLEW + 1e-6
    assert source.error_s() < 0.01 + 2 * jitter_s


@pytest.mark.parametrize("stamps", ["go on", "stand still", "restart", "jump an hour", "jump too little", "go back"])
@pytest.mark.parametrize("outage_s", [0.4, 2.3, 8, 3600])
def test_an_outage_is_a_gap_of_its_real_length_whatever_the_stamps_do(seed, stamps, outage_s):
    source = Source(seed)
    later = source.after(10)
    source.taken_s[later] += outage_s
    source.arrived_s[later] += outage_s
    source.arrived_s[np.argmax(later) - 1] += outage_s  # The demuxer gives up its last frame only now.
    source.stamps_s[later] += {
        "go on": outage_s,
        "stand still": 0,
        "restart": -10,
        "jump an hour": outage_s + 3600,
        "jump too little": outage_s / 2,
        "go back": -500,
    }[stamps]
    source.read()
    # Half of the shortest outage is within what jitter can be, and is noticed only when it has lasted a second.
    settled_s = 11.5 if (stamps, outage_s) == ("jump too little", 0.4) else 0
    assert source.error_s(settled_s) < 0.05
    assert source.is_used[source.after(12.5 + outage_s)].all()
    assert np.diff(source.times_s[source.is_used]).max() > MAX_GAP_S
    if stamps == "go on":
        assert source.is_used[later].all()


@pytest.mark.parametrize("jump_s", [-14, 3, 3600])
def test_stamps_that_jump_while_frames_keep_coming_lose_nothing(seed, jump_s):
    source = Source(seed)
    source.stamps_s[source.after(7)] += jump_s
    source.stamps_s[source.rng.integers(100, 400)] += 77  # One stamp is damaged too.
    source.read()
    assert source.is_used.all() and source.error_s() < 0.03 and source.spacing_error() <= MOST_SLEW + 1e-6


@pytest.mark.parametrize("catch_up_speed", [1.3, 3, 1000])
@pytest.mark.parametrize("stall_s", [0.4, 2.5])
def test_frames_that_were_buffered_during_a_stall_keep_their_times(seed, stall_s, catch_up_speed):
    source = Source(seed, 25, jitter_s=0.003)
    source.stall(5, stall_s, catch_up_speed)
    source.read()
    assert np.abs(source.times_s - source.taken_s).max() < 0.03
    assert source.is_used[source.after(18)].all()
    assert source.is_used.all() or catch_up_speed < 1000


@pytest.mark.parametrize("buffered_s", [0.2, 3])
@pytest.mark.parametrize("speed", [4, 1000])
def test_the_burst_on_connecting_is_given_its_true_age(seed, buffered_s, speed):
    source = Source(seed)
    source.stall(0, buffered_s, speed)
    source.read()
    assert source.is_used.all() and source.error_s() < 0.04


def test_frames_that_lay_in_a_buffer_until_the_connection_timed_out_are_old(seed):
    clock = LiveClock(START_S, 1 / 30, can_queue=True)
    assert [reading for frame in range(2 + seed) for reading in clock.add(frame / 30, START_S + 5)] == []
    assert clock.finish()[-1].time_s == pytest.approx(START_S)


@pytest.mark.parametrize("drift", [-1e-3, 1e-3])
def test_drift_is_taken_up_without_a_gap(seed, drift):
    """These five minutes drift as far as a quartz clock does in an hour or two."""
    source = Source(seed, 300, fps=12)
    source.stamps_s *= 1 + drift
    source.read()
    assert source.is_used.all() and source.error_s() < 0.03 and source.spacing_error() < 0.002


@pytest.mark.parametrize(
    ("fps", "stated_fps", "can_queue", "known_rate_hz"),
    [
        (60, 25, True, None),
        (30, 25, True, None),
        (25, 24, True, None),
        (15, 30, False, None),
        (24, 25, False, None),
        (20, 30, True, 20),
    ],
)
def test_a_wrong_rate_is_measured_and_corrected(seed, fps, stated_fps, can_queue, known_rate_hz):
    source = Source(seed, 40, jitter_s=0.005, fps=fps)
    source.stamps_s *= fps / stated_fps
    source.read(None, stated_fps, can_queue, known_rate_hz)
    assert source.error_s() < 0.26
    assert source.is_used[source.after(8)].all()
    assert source.error_s(8) < 0.05 and source.spacing_error(8) < 0.01


@pytest.mark.parametrize("throughput", [0.5, 0.9, 0.97])
@pytest.mark.parametrize("known_rate_hz", [None, 30])
def test_a_network_that_is_too_slow_never_passes_for_a_slow_clock(seed, throughput, known_rate_hz):
    source = Source(seed, 40, jitter_s=0.003, fps=30)
    source.stall(5, 0, throughput)
    source.read(known_rate_hz=known_rate_hz)
    assert source.error_s() < 0.05
    assert set(source.faults[source.after(20)]) == {LATE}


def test_a_slow_and_jittery_network_gets_no_measures(seed):
    source = Source(seed, 40, fps=30)
    source.stall(0, 0, 0.9)
    source.arrived_s += source.rng.exponential(0.08, len(source.arrived_s))
    source.read()
    start_s, end_s = source.arrived_s[[0, -1]]
    assert missing_s(source.times_s[source.is_used], start_s, end_s) > MAX_MISSING_FRACTION * (end_s - start_s)


def test_a_coarse_clock_and_a_stuck_one_give_even_spacing(seed):
    for resolution_s in (0.1, 1e6):
        source = Source(seed, fps=30)
        source.stamps_s = np.floor((source.taken_s - START_S) / resolution_s + 1e-6) * resolution_s
        source.read()
        assert source.is_used.all() and source.spacing_error() <= MOST_SLEW + 1e-6


def test_without_stamps_jitter_is_evened_out_and_a_burst_is_not_used(seed):
    source = Source(seed, jitter_s=0.005, fps=30)
    source.stall(0, 0.3, 1000)
    source.stall(10, 2, 1000)
    source.read(ArrivalClock())
    assert source.error_s() < 0.05
    assert not source.is_used[source.after(10) & ~source.after(11.9)].any()
    assert source.is_used[source.after(12.3)].all()
    steady = source.after(3) & ~source.after(10)
    assert np.diff(source.times_s[steady]).std() < np.diff(source.arrived_s[steady]).std() / 5


@pytest.mark.parametrize("new_fps", [2, 60])
def test_without_stamps_a_change_of_rate_after_a_pause_is_followed(seed, new_fps):
    source = Source(seed, 30, jitter_s=0.001, fps=20)
    later = source.after(5)
    shift_s = 1 + (source.taken_s[later] - START_S - 5) * (20 / new_fps - 1)
    source.taken_s[later] += shift_s
    source.arrived_s[later] += shift_s
    source.read(ArrivalClock())
    assert source.is_used[source.after(10)].all() and source.error_s(10) < 0.03
