"""The monitor's real processes, from a source's start to its end."""

import contextlib
import json
import socket
import threading
import time

import pytest

from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import open_case


@pytest.fixture(scope="module")
def transport_stream(tmp_path_factory):
    path, phantom = tmp_path_factory.mktemp("stream") / "stream.ts", Phantom(4, (320, 240))
    write_video(path, map(phantom.render, phantom.times(30)[:120]), 30)
    return path.read_bytes()


@contextlib.contextmanager
def one_showing(content, seconds, then_stall=False):
    """Serves the content once over HTTP, spread over this many seconds."""
    done = threading.Event()

    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as client:
            client.recv(65536)
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for part in range(100):
                client.sendall(content[part * len(content) // 100 : (part + 1) * len(content) // 100])
                time.sleep(seconds / 100)
            if then_stall:
                done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://nurse:hunter2@127.0.0.1:{listener.getsockname()[1]}/scope?key=hunter2"
        done.set()


@pytest.mark.parametrize("speed", ["max", "3"])
def test_replay_and_batch_give_the_same_numbers(rhexis, clip, tmp_path, speed):
    (batch,) = rhexis.json("analyze", clip, "--model", "demo", "--out", "batch")
    (replay,) = rhexis.json("replay", clip, "--model", "demo", "--out", "replay", "--speed", speed, "--no-browser")
    assert batch["segments"][0]["skill"] and batch["segments"][0]["measures"]["path_length_mm"]
    assert replay["segments"] == batch["segments"]
    assert replay["frames"] == batch["frames"] == {"captured": 270, "analysed": 270, "dropped": 0}
    assert 0 < replay["latency_ms"]["p50"] <= replay["latency_ms"]["p99"] <= replay["latency_ms"]["max"]
    for table in ("frames.csv", "clips.csv"):
        assert (tmp_path / "replay/clip" / table).read_text() == (tmp_path / "batch/clip" / table).read_text()


@pytest.mark.parametrize("seconds", [0, 3], ids=["in a burst", "paced"])
def test_a_live_stream_accounts_for_every_frame_and_keeps_its_password(rhexis, transport_stream, tmp_path, seconds):
    with one_showing(transport_stream, seconds) as url:
        result = rhexis.run("live", url, "--no-reconnect", "--headless", "--json")
    case = json.loads(result.stdout)
    folder = tmp_path / case["folder"]
    tables = [(folder / name).read_text().splitlines()[1:] for name in ("frames.csv", "drops.csv")]
    assert sorted(int(line.split(",")[0]) for table in tables for line in table) == list(range(120))
    assert case["frames"] == {"captured": 120, "analysed": len(tables[0]), "dropped": len(tables[1])}
    assert "hunter2" not in "".join([result.stdout, result.stderr, *(path.read_text() for path in folder.iterdir())])


def test_with_no_reconnect_a_stream_that_stalls_ends_its_case_with_the_cause(rhexis, transport_stream):
    with one_showing(transport_stream, 1, then_stall=True) as url:
        result = rhexis.run("live", url, "--no-reconnect", "--headless", "--json")
    assert result.returncode == 2
    assert "stalled" in result.stderr
    assert "stalled" in json.loads(result.stdout)["ended"]


@pytest.mark.parametrize("source", ["file", "stalled stream"])
def test_ctrl_c_ends_every_process_and_leaves_a_finished_case(monitor, clip, camera, source):
    running = monitor("replay", clip) if source == "file" else monitor("live", camera.url)
    camera.reel = []
    time.sleep(1.2)
    children = running.children()
    (case,) = running.stop()
    assert len(children) == 2
    assert all(map(running.is_gone, children))
    assert case["ended"] == "stopped"
    assert open_case(running.folder)["frames"] == case["frames"]


def test_ctrl_c_does_not_wait_for_a_frozen_process(monitor, clip):
    running = monitor("replay", clip)
    inference = running.child("inference")
    inference.suspend()
    assert running.stop() == []
    assert running.is_gone(inference)
    assert open_case(running.folder)["frames"]["analysed"] >= 10


def test_the_children_finish_the_case_when_the_supervisor_is_killed(monitor, clip, wait_until):
    running = monitor("replay", clip)
    children = running.children()
    running.process.kill()
    wait_until(lambda: all(map(running.is_gone, children)))
    assert open_case(running.folder)["ended"] == "stopped"


def test_a_replay_goes_on_after_each_process_is_killed_and_loses_no_frame(monitor, clip, wait_until):
    running = monitor("replay", clip, "--speed", "2")
    for name in ("capture", "inference"):
        analysed = running.view["analysed"]
        running.child(name).kill()
        wait_until(lambda analysed=analysed: running.view["analysed"] > analysed + 20)
    out, errors = running.process.communicate(timeout=60)
    assert errors.count("process ended unexpectedly; starting it again") == 2
    assert json.loads(out)["ended"] == "complete"
    assert running.accounted_frames() == (270, 0)


def test_a_replay_whose_process_keeps_dying_at_one_place_gives_up(monitor, clip, wait_until):
    running = monitor("replay", clip)
    running.command("pause")
    wait_until(lambda: running.facts["playback"]["paused"])
    time.sleep(0.5)
    while running.process.poll() is None:
        with contextlib.suppress(Exception):
            running.child("capture").kill()
        time.sleep(0.05)
    assert running.process.returncode == 1
    *_, error, advice = running.process.stderr.read().splitlines()
    assert error == "rhexis: the capture process ended unexpectedly" and "rhexis.log" in advice


def test_a_marked_replay_gives_what_batch_does_for_those_marks(rhexis, clip):
    options = "--model", "demo", "--start", "0:01,5", "--end", "8.7", "--surgeon", " Dr  Ní ", "--date", "2026-03-04"
    (batch,), (replay,) = (
        rhexis.json("analyze", clip, *options),
        rhexis.json("replay", clip, *options, "--speed", "max", "--headless"),
    )
    (segment,) = batch["segments"]
    assert (segment["start_s"], segment["end_s"], segment["surgeon"], segment["date"]) == (
        1.5,
        8.7,
        "Dr Ní",
        "2026-03-04",
    )
    assert segment["skill"] and replay["segments"] == batch["segments"]
    assert replay["frames"]["captured"] == batch["frames"]["captured"] == 216
