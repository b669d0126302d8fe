import threading

import numpy as np

from rhexis.stream import Frame
from rhexis.stream.live.backlog import Backlog


def fill(backlog, count):
    for index in range(count):
        backlog.put(Frame.from_rgb(np.zeros((2, 2, 3), np.uint8), index / 60))
    backlog.close()


def drain(backlog):
    indices = []
    while not backlog.exhausted:
        if taken := backlog.take(1):
            indices.append(taken[0].index)
    return indices


def test_a_file_waits_and_loses_nothing():
    backlog = Backlog(is_live=False)
    threading.Thread(target=fill, args=(backlog, 100)).start()
    assert drain(backlog) == list(range(100))
    assert backlog.take_drops() == []


def test_a_live_source_drops_its_oldest_frames_and_accounts_for_each():
    backlog = Backlog(is_live=True)
    fill(backlog, 100)
    kept, drops = drain(backlog), backlog.take_drops()
    assert 1 <= len(kept) <= 16
    assert [drop.frame for drop in drops] + kept == list(range(100))
    assert {drop.reason for drop in drops} == {"inference was behind"}
