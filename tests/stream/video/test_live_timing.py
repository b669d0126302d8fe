"""Real streams on loopback whose pictures show their own numbers, so that each frame's true time is known."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from rhexis.configs import WHOLE_PICTURE, CaptureSettings
from rhexis.stream.video.live import receive_live
from rhexis.stream.video.packet_queue import LONGEST_WAIT_S
from rhexis.stream.video.real_time import real_time_s
from rhexis.stream.video.receiver import SKIPPED

FPS = 50
B_FRAMES = {"g": "10", "bf": "2", "b_strategy": "0", "sc_threshold": "0"}


def numbered(time_s):
    bits = (round(time_s * FPS) >> np.arange(8)) & 1
    return np.broadcast_to(255 * bits.astype(np.uint8).repeat(16)[None, :, None], (32, 128, 3))


def number_on(frame):
    return int((frame.rgb[16, 8::16, 1] > 128) @ (1 << np.arange(8)))


@pytest.fixture
def film(record):
    def film(first, last, **options):
        """One chunk of MPEG-TS for each picture. Its timestamps start at 0, as those of a restarted sender do."""
        times_s = np.arange(last - first) / FPS
        path = record(".ts", times_s, draw=lambda time_s: numbered(time_s + first / FPS), rate=FPS, options=options)
        data = path.read_bytes()
        starts = [start for start in range(0, len(data), 188) if data[start + 1 : start + 3] == b"\x41\x00"]
        return [data[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]

    return film


@contextmanager
def sending(chunks_by_tick):
    """Sends each chunk over TCP at its tick of 1 / FPS, and gives the frames that are received."""

    def send():
        with suppress(OSError), listener.accept()[0] as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            started = time.monotonic()
            for tick, chunk in chunks_by_tick:
                time.sleep(max(0, started + tick / FPS - time.monotonic()))
                client.sendall(chunk)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=send, daemon=True).start()
        yield receive_live(f"tcp://127.0.0.1:{listener.getsockname()[1]}", WHOLE_PICTURE, CaptureSettings())


def assert_truly_timed(received):
    used = [(time_s, number_on(frame)) for time_s, frame, fault in received if fault is None]
    assert np.ptp([time_s - number / FPS for time_s, number in used]) < 0.05
    assert (np.diff([captured.time_s for captured in received]) > 0).all()
    return [number for _, number in used]


def test_a_sender_that_restarts_on_an_open_connection_leaves_a_gap_of_the_real_length(film):
    chunks = [*enumerate(film(0, 40, **B_FRAMES)), *enumerate(film(80, 160, **B_FRAMES), 80)]
    with sending(chunks) as frames:
        numbers = assert_truly_timed(list(frames))
    assert numbers[:30] == list(range(30)) and numbers[-10:] == list(range(150, 160))


@pytest.mark.parametrize("options", [B_FRAMES | {"x264-params": "open-gop=1"}, {"g": "1"}], ids=["B-frames", "intra"])
def test_a_slow_reader_skips_ahead_and_every_frame_is_accounted_for(film, options):
    received, ages_s = [], []
    with sending(enumerate(film(0, 120, **options))) as frames:
        for captured in frames:
            received.append(captured)
            if captured.frame:
                ages_s.append(real_time_s() - captured.time_s)
                time.sleep(3 / FPS)
    assert_truly_timed(received)
    assert max(ages_s[len(ages_s) // 2 :]) < LONGEST_WAIT_S + 0.7
    assert len(received) == 120 and sum(captured.fault == SKIPPED for captured in received) > 40
