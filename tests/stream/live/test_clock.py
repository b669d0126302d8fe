"""A live case's clock against the real one, with the real processes and streams on loopback."""

import csv
import re
import socket
import time

import pytest
from rich.console import Console

from rhexis.configs import load_settings
from rhexis.eval.bench.camera import Camera, make_reel
from rhexis.eval.phantom.scene import Phantom
from rhexis.stream.case.record import Header, ModelRecord
from rhexis.stream.case.tables import read_track
from rhexis.stream.case.writer import CaseWriter
from rhexis.stream.display.terminal import Dashboard
from rhexis.stream.engine.marks import Marks
from rhexis.stream.live.running import RunningCase
from rhexis.stream.live.wire import FrameFacts, Stamp
from rhexis.stream.video.real_time import real_time_s
from rhexis.stream.video.receiver import SKIPPED

MARK_TOLERANCE_S = 0.05


def mark(running):
    """The earliest and the latest real time at which the mark can have been made."""
    before = time.monotonic()
    assert running.command("mark") is None
    return before, time.monotonic()


def assert_real_duration(segment, start, end):
    assert (
        end[0] - start[1] - MARK_TOLERANCE_S < segment["measures"]["duration_s"] < end[1] - start[0] + MARK_TOLERANCE_S
    )


def test_a_udp_sender_that_stops_and_restarts_leaves_a_gap_and_no_old_picture_is_live(
    monitor, camera, reel, wait_until
):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        camera.greet = lambda _: (
            lambda chunk: [sender.sendto(chunk[at : at + 1316], address) for at in range(0, len(chunk), 1316)]
        )
        with socket.create_connection(camera.address.split(":")):
            running = monitor("live", f"udp://127.0.0.1:{address[1]}?localaddr=127.0.0.1")
            start = mark(running)
            for outage_s in (1.5, 3.8):  # One is shorter than the timeout, and one is longer.
                camera.reel, restarts_at = [], time.monotonic() + outage_s
                wait_until(lambda: running.facts["trouble"], 1)
                analysed = running.view["analysed"]
                while time.monotonic() < restarts_at:
                    assert running.facts["trouble"] and running.facts["source_fps"] is None
                    time.sleep(0.02)
                assert running.view["analysed"] == analysed
                camera.reel = list(reel)  # A new reel plays from its start, with its first timestamps.
                wait_until(lambda: running.is_live, 3)
                time.sleep(0.3)
            end = mark(running)
            time.sleep(0.3)
            (case,) = running.stop()
    (segment,) = case["segments"]
    assert_real_duration(segment, start, end)
    times_s = read_track(running.folder).times_s
    short_s, long_s = sorted(times_s[1:] - times_s[:-1])[-2:]
    assert short_s >= 1.5 and long_s >= 3.8
    assert segment["measures"]["path_length_mm"] is None and "no frame" in segment["measures"]["withheld"]
    running.accounted_frames()


def test_the_clock_runs_on_when_both_processes_die_during_an_outage(monitor, camera, reel, wait_until):
    running = monitor("live", camera.url)
    start = mark(running)
    camera.reel = []
    time.sleep(1)
    for child in running.children():
        child.kill()
    time.sleep(1)
    camera.reel = list(reel)
    wait_until(lambda: running.is_live)
    end = mark(running)
    shown_s = running.view["time_s"]
    (segment,) = running.stop()[0]["segments"]
    assert_real_duration(segment, start, end)
    assert shown_s == pytest.approx(segment["end_s"], abs=0.8), "frames and marks are on one clock"
    running.accounted_frames()


def test_a_stream_that_is_too_heavy_to_decode_skips_ahead_and_says_so(monitor, wait_until):
    """No single core decodes 4K at 480 frames a second."""
    phantom = Phantom(7, (320, 180))
    pictures = (phantom.render(5 + index / 10).repeat(12, 0).repeat(12, 1) for index in range(12))
    with Camera(make_reel(pictures, 480, key_frame_every=12), 480) as camera:
        running = monitor("live", camera.url)
        start = mark(running)
        wait_until(lambda: any("skipping ahead" in alarm for alarm in running.facts["alarms"]))
        time.sleep(2.5)
        end = mark(running)
        view, viewed_at = running.view, running.viewed_at
        (case,) = running.stop()
    (segment,) = case["segments"]
    assert_real_duration(segment, start, end)
    age_s = segment["end_s"] - (end[1] - viewed_at) - view["time_s"]
    assert age_s < 1.5 and view["latency_ms"] / 1000 == pytest.approx(age_s, abs=0.15)
    assert "skipping ahead" in running.errors and "silent" not in running.errors
    assert case["frames"]["captured"] == sum(running.accounted_frames())
    with (running.folder / "drops.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert SKIPPED in {row["reason"] for row in rows}
    assert case["frames"]["captured"] == pytest.approx(480 * float(rows[-1]["time_s"]), rel=0.05)


def test_a_picture_that_waited_for_a_frozen_analysis_is_shown_as_behind(demo_networks, tmp_path):
    settings, size_wh = load_settings(), demo_networks.bundle.tracker.picture_wh
    header = Header.new("camera", (), demo_networks, settings.measures, settings.picture)
    case = RunningCase(1, CaseWriter(tmp_path, "case", header), demo_networks, Marks())
    facts = FrameFacts(stamp=Stamp(1, 0, 0.0), size_wh=size_wh, decoded_at=0)
    taken_at = real_time_s() - 40
    assert case.analyse(facts, bytes(3 * size_wh[0] * size_wh[1]), taken_at + 0.01, taken_at)
    dashboard, console = Dashboard("camera", ModelRecord.of(demo_networks.bundle), None), Console(record=True)
    dashboard.show(case.view().packed(b""))
    console.print(dashboard)
    case.run.close()
    assert re.search(r"it is 4\d\.\d s behind", console.export_text())
