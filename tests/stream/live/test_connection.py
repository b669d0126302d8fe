"""What capture says and logs when the source, the decoder or Rhexis itself fails."""

import logging
import time
from contextlib import closing

import pytest

from rhexis.configs import WHOLE_PICTURE, CaptureSettings
from rhexis.eval.bench.camera import Camera
from rhexis.stream.case.job import Job
from rhexis.stream.live import connection
from rhexis.stream.live.backlog import Backlog
from rhexis.stream.live.connection import Connection
from rhexis.stream.live.orders import FileSource, LiveSource, Playback
from rhexis.stream.live.player import Player
from rhexis.stream.live.wire import Ask
from rhexis.stream.video import decoding, real_time


def fail(*_):
    raise ZeroDivisionError


def connect(url, on_frame):
    source = LiveSource(address=url.replace("://", "://nurse:hunter2@"), mode=CaptureSettings())
    return closing(Connection(source, WHOLE_PICTURE, on_frame))


def assert_blamed(failure, is_ours, caplog):
    assert ("a fault in Rhexis" in failure, "decoding failed" in failure) == (is_ours, not is_ours)
    assert "ZeroDivisionError" in failure and "in fail\n" in caplog.text and "hunter2" not in failure + caplog.text


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_live_fault_is_blamed_on_the_right_party(camera, wait_until, monkeypatch, caplog, is_ours):
    caplog.set_level(logging.INFO)
    if not is_ours:
        monkeypatch.setattr(decoding, "layout_of", fail)
    with connect(camera.url, fail) as connected:
        assert_blamed(wait_until(lambda: connected.failure), is_ours, caplog)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_replays_fault_is_blamed_on_the_right_party(clip, wait_until, monkeypatch, caplog, is_ours):
    parts = Job.of(clip, WHOLE_PICTURE, None, None, None, None).footage.parts
    monkeypatch.setattr(*((Backlog, "put") if is_ours else (decoding, "layout_of")), fail)
    ask = Ask(monitor="one", case=1, picture=WHOLE_PICTURE, picture_wh=(32, 32), previews=False)
    player = Player(FileSource(parts=parts, start_s=0, end_s=9, stated_end_s=9), Playback(), ask)
    assert_blamed(wait_until(lambda: player.answer(ask)[0].error), is_ours, caplog)
    assert clip.name not in caplog.text


def test_a_stream_that_falls_behind_at_the_sender_is_not_live_and_is_connected_again(
    reel, wait_until, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(connection, "BEHIND_S", 1.0)
    with Camera(reel, 15) as camera, connect(camera.url, lambda _: None) as connected:  # Half of the reel's rate.
        wait_until(lambda: "the network or the sender is too slow" in (connected.trouble or ""), 10)
        wait_until(lambda: connected.trouble is None, 10)
    assert f"Connected to {camera.url}" in caplog.text and "The picture is back" in caplog.text


@pytest.mark.skipif(not hasattr(time, "CLOCK_BOOTTIME"), reason="it stands in for Linux's clocks")
def test_time_that_the_machine_slept_is_a_gap(camera, wait_until, monkeypatch):
    """During sleep only CLOCK_BOOTTIME runs on, and a device's timestamps stand still."""
    frames, read_clock = [], time.clock_gettime
    with connect(camera.url, frames.append) as connected:
        wait_until(lambda: connected.trouble is None)
        monkeypatch.setattr(time, "clock_gettime", lambda one: read_clock(one) + 3600 * (one == time.CLOCK_BOOTTIME))
        assert connected.trouble is not None
        wait_until(lambda: connected.trouble is None, 5)
        live_s = [captured.time_s for captured in frames if captured.fault is None]
    assert 3600 < live_s[-1] - live_s[0] < 3610
    assert live_s[-1] == pytest.approx(real_time.real_time_s(), abs=1)
