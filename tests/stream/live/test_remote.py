"""Capture and the monitor as two commands, which share only a port and their keys."""

import json
import socket
import stat
import threading
import time

import psutil
import pytest
import zmq

from rhexis.stream import read_frames
from rhexis.stream.live.keys import read_keys


@pytest.fixture
def station(rhexis, camera):
    assert rhexis.run("keys").returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = rhexis.start(
        "capture", camera.url, "--listen", address, "--keys", "keys/capture.key", "--record", "--out", "theatre"
    )
    assert process.stderr.readline() == f"waiting for a monitor at {address}\n"
    return process, address


def answer(address, keys, message):
    with zmq.Context() as context, context.socket(zmq.DEALER) as client:
        client.linger = 0
        if keys:
            keys.join(client)
        client.connect(f"tcp://{address}")
        client.send(message)
        return json.loads(client.recv()) if client.poll(1000) else None


def test_the_case_goes_on_across_machines_when_capture_dies(rhexis, monitor, station, wait_until):
    process, address = station
    running = monitor("live", f"rhexis://{address}", "--keys", "keys/monitor.key")
    assert running.view["limbus"] and 0 < running.view["latency_ms"] < 5000
    psutil.Process(process.pid).children()[0].kill()
    killed_at, analysed = time.monotonic(), running.view["analysed"]
    wait_until(lambda: running.viewed_at > killed_at + 0.3, 3)
    wait_until(lambda: running.view["analysed"] > analysed + 20)
    running.stop()
    running.accounted_frames()
    process.terminate()
    assert process.wait(10) == 0
    recordings = list((rhexis.folder / "theatre" / running.folder.name).iterdir())
    assert max(len(list(read_frames(path))) for path in recordings if path.name != "recording-0.mkv") > 0
    assert stat.S_IMODE((rhexis.folder / "keys/monitor.key").stat().st_mode) == 0o600


def test_only_the_monitors_own_key_gets_an_answer_and_bad_messages_are_refused(rhexis, station):
    _, address = station
    rhexis.run("keys", "others")
    own, other = (read_keys(rhexis.folder / folder / "monitor.key", "monitor") for folder in ("keys", "others"))
    assert answer(address, None, b"{}") is None
    assert answer(address, other.model_copy(update={"peer": own.peer}), b"{}") is None
    assert answer(address, own, b" " * (2 << 20)) is None
    assert "no message over 64 kB" in answer(address, own, b" " * 100_000)["error"]
    assert "same release" in answer(address, own, b'{"version": 1}')["error"]
    live = "live", f"rhexis://{address}", "--headless", "--keys"
    assert "that the keys are a pair" in rhexis.refusal(*live, "others/monitor.key")
    assert "expected monitor.key" in rhexis.refusal(*live, "keys/capture.key")
    assert "go together" in rhexis.refusal(*live[:-1])
    assert "holds keys already" in rhexis.refusal("keys")
    assert "in use" in rhexis.refusal("capture", "0", "--listen", address, "--keys", "keys/capture.key")


def test_a_picture_of_the_wrong_size_from_the_capture_machine_is_refused(rhexis):
    rhexis.run("keys")
    server = zmq.Context().socket(zmq.ROUTER)
    read_keys(rhexis.folder / "keys/capture.key", "capture").serve(server)
    port = server.bind_to_random_port("tcp://127.0.0.1")

    def send_one():
        head = {"case": 1, "frame": {"stamp": [1, 0, 0], "size_wh": [640, 480], "decoded_at": 0}}
        server.send_multipart([server.recv_multipart()[0], json.dumps(head).encode(), b"short", b""])

    threading.Thread(target=send_one, daemon=True).start()
    assert "another size" in rhexis.refusal(
        "live", f"rhexis://127.0.0.1:{port}", "--headless", "--keys", "keys/monitor.key"
    )
    server.close(0)
