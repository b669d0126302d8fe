import socket
import sys
import threading
import time
from contextlib import suppress
from itertools import count, cycle, islice, repeat

import cv2
import numpy as np
import pytest

from rhexis.configs import PictureSettings
from rhexis.stream import InputError
from rhexis.stream.video import live, read_live, redact
from rhexis.stream.video.live_clock import MOST_SLEW

TIMES_S = np.arange(25) / 25
STARTS_A_PICTURE = b"\x41\x00"  # In the header of an MPEG-TS packet.
HTTP_OK = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.fixture
def serve():
    """Serve one connection on loopback: send the chunks, then hang up or stay silent. Returns host and port."""
    finished, threads = threading.Event(), []

    def serve(chunks, *, await_request=False, hang_up=True, pause_s=0.0):
        server = socket.create_server(("127.0.0.1", 0))
        server.settimeout(10)

        def run():
            with server, suppress(OSError), server.accept()[0] as connection:
                if await_request:
                    connection.recv(65536)
                for chunk in chunks:
                    connection.sendall(chunk)
                    if finished.wait(pause_s):
                        return
                if not hang_up:
                    finished.wait()

        address = f"127.0.0.1:{server.getsockname()[1]}"
        threads.append(threading.Thread(target=run))
        threads[-1].start()
        return address

    yield serve
    finished.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def impatient(monkeypatch):
    for name in ("OPEN_TIMEOUT_S", "READ_TIMEOUT_S"):
        monkeypatch.setattr(live, name, 0.5)


def test_the_sites_shape_applies_live(record, scene, serve):
    path = record(".ts", TIMES_S, draw=lambda at: np.hstack([cv2.resize(scene.draw(at), (64, 120))] * 2))
    site = PictureSettings(pixel_aspect="5:4", stereo="half-side-by-side", video_track=1)
    frame = next(read_live(f"tcp://{serve([path.read_bytes()])}", site))
    scene.assert_picture(frame)


def failure_of(source):
    with pytest.raises(InputError) as failure:
        list(read_live(source))
    error = failure.value
    assert "secret" not in str(error)
    assert (error.__cause__, error.__context__) == (None, None)
    return str(error)


@pytest.mark.parametrize("suffix", [".ts", ".h264", ".flv"])
def test_tcp_until_it_hangs_up(serve, record, scene, suffix):
    address = serve([record(suffix, TIMES_S, clock_s=500).read_bytes()])
    scene.assert_video(read_live(f"tcp://{address}"), TIMES_S)


@pytest.mark.parametrize("header", [HTTP_OK, b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n"])
def test_http_until_it_hangs_up(serve, record, scene, header):
    address = serve([header, record(".ts", TIMES_S).read_bytes()], await_request=True)
    scene.assert_video(read_live(f"http://user:secret@{address}/live"), TIMES_S)


def test_udp_joined_while_it_runs(record, scene):
    data = record(".ts", TIMES_S, draw=lambda _: scene.draw(), options={"g": "5"}).read_bytes()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    finished = threading.Event()

    def send_in_a_loop():
        started, packets = time.monotonic(), [data[start : start + 188] for start in range(0, len(data), 188)]
        pictures = count()
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for packet in cycle(packets):
                if packet[1:3] == STARTS_A_PICTURE and finished.wait(started + next(pictures) / 25 - time.monotonic()):
                    return
                sender.sendto(packet, address)

    thread = threading.Thread(target=send_in_a_loop)
    thread.start()
    try:
        frames = list(islice(read_live(f"udp://127.0.0.1:{address[1]}?localaddr=127.0.0.1"), 30))
    finally:
        finished.set()
        thread.join()
    assert np.diff([frame.time for frame in frames]) == pytest.approx(1 / 25, rel=MOST_SLEW)
    scene.assert_picture(frames[-1])


def test_a_web_cameras_jpegs_are_timed_by_arrival(serve, scene):
    jpeg = cv2.imencode(".jpg", scene.draw()[..., ::-1])[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
    header = b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n"
    frames = list(read_live(f"http://{serve([header, *[part] * 16], await_request=True, pause_s=0.1)}/"))
    assert np.median(np.diff([frame.time for frame in frames])) == pytest.approx(0.1, rel=0.1)
    scene.assert_picture(frames[-1])


@pytest.mark.parametrize("scheme", ["tcp", "http"])
@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
def test_a_stall_is_an_error(serve, record, impatient, scheme, suffix):
    chunks = [HTTP_OK] * (scheme == "http") + [record(suffix, TIMES_S, muxer_options={"live": "1"}).read_bytes()]
    address = serve(chunks, await_request=scheme == "http", hang_up=False)
    assert f"{scheme}://{address}: the source stalled" in failure_of(f"{scheme}://user:secret@{address}")


def test_data_without_pictures_is_a_stall(serve, record, impatient, monkeypatch):
    monkeypatch.setattr(live, "PICTURE_TIMEOUT_S", 0.3)
    data = record(".ts", TIMES_S, alter_packets=lambda packets: packets[1:]).read_bytes()
    assert "no picture for" in failure_of(f"tcp://{serve(repeat(data), pause_s=0.02)}")


@pytest.mark.parametrize("scheme", ["tcp", "http", "rtsp", "rtmp"])
def test_a_silent_server_times_out(serve, impatient, scheme):
    assert "timed out" in failure_of(f"{scheme}://user:secret@{serve([], hang_up=False)}/app/live?key=secret")


def test_a_closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "refused" in failure_of(f"rtsp://user:secret@127.0.0.1:{unused.getsockname()[1]}/live")


def test_a_server_that_says_no(serve):
    address = serve([b"HTTP/1.1 403 Forbidden\r\n\r\n"], await_request=True)
    assert "403 Forbidden" in failure_of(f"http://user:secret@{address}/live")


def test_files_and_other_protocols_are_refused(record):
    path = record()
    assert "rhexis replay" in failure_of(str(path))
    assert "rhexis replay" in failure_of(path.as_uri())
    assert "expected a URL that starts with" in failure_of("ftp://user:secret@127.0.0.1/a.ts")


@pytest.mark.skipif(sys.platform != "linux", reason="device paths are Linux's")
@pytest.mark.parametrize("source", ["987", "/dev/video987", "user:secret@127.0.0.1/live"])
def test_a_missing_device(source):
    assert "no such capture device" in failure_of(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rtsp://admin:secret@camera:554/main?token=secret", "rtsp://camera:554/main"),
        ("rtsp://admin:s@e/c#ret@camera/main", "rtsp://camera/main"),
        ("rtsp://admin:sec?ret@camera/main", "rtsp://..."),
        ("http://camera/main?user=a@b&key=secret", "http://camera/main"),
        ("rtsp://camera/user=admin&password=secret&channel=1", "rtsp://camera/user=admin&password=..."),
        ("admin:secret@camera/main", "camera/main"),
        ("udp://[::1]:5000", "udp://[::1]:5000"),
        ("/dev/video0", "/dev/video0"),
        ("USB Video (534d:2109)", "USB Video (534d:2109)"),
        (r"C:\cases\a@b.mp4", r"C:\cases\a@b.mp4"),
    ],
)
def test_redact(source, expected):
    assert redact(source) == expected
