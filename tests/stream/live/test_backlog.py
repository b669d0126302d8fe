import threading

import numpy as np

from rhexis.stream import Frame
from rhexis.stream.live.backlog import Backlog
from rhexis.stream.live.wire import Stamp


def fill(backlog, count):
    for index in range(count):
        backlog.put(Stamp(1, index, index / 60), Frame.from_rgb(np.zeros((2, 2, 3), np.uint8)))


def drain(backlog, count):
    """Each frame's number, with why it was dropped."""
    frames = []
    while len(frames) < count:
        drops, taken = backlog.take(1)
        frames += [(drop.stamp.frame, drop.reason) for drop in drops] + [(taken[0].stamp.frame, None)]
    return frames


def test_a_file_waits_and_loses_nothing():
    backlog = Backlog(is_live=False)
    threading.Thread(target=fill, args=(backlog, 100)).start()
    assert drain(backlog, 100) == [(index, None) for index in range(100)]


def test_a_live_source_drops_its_oldest_frames_and_accounts_for_each():
    backlog = Backlog(is_live=True)
    fill(backlog, 100)
    frames, reasons = zip(*drain(backlog, 100), strict=True)
    assert frames == tuple(range(100))
    assert set(reasons[:84]) == {"inference was behind"} and reasons[-1] is None


def test_frames_of_the_skill_window_go_last_and_all_stay_in_order():
    backlog, frame = Backlog(is_live=True), Frame.from_rgb(np.zeros((2, 2, 3), np.uint8))
    for index in range(41):
        backlog.put(Stamp(1, index, index / 60), frame, is_sampled=index % 4 == 0)
    frames = drain(backlog, 41)
    assert [index for index, _ in frames] == list(range(41))
    assert all(reason is None for _, reason in frames[::4])
    assert sum(reason is None for _, reason in frames) <= 16
