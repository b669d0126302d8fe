"""Live sources against stand-ins that behave as AVFoundation, a firewalled RTSP camera and TLS servers do."""

import errno
import re
import shutil
import socket
import ssl
import struct
import subprocess
import threading
import time
from contextlib import suppress
from itertools import count, islice

import av
import numpy as np
import pytest

from rhexis.configs import CaptureSettings, load_settings
from rhexis.stream import InputError
from rhexis.stream.video import live, read_live
from rhexis.stream.video.tls import certificate_fault

TIMES_S = np.arange(25) / 25


@pytest.fixture
def serve():
    """Calls `talk` with each connection to a new port on loopback, and returns the host and port."""
    listeners = []

    def serve(talk, certificate=None):
        listeners.append(listener := socket.create_server(("127.0.0.1", 0)))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))

        def answer(client):
            with suppress(OSError), context.wrap_socket(client, server_side=True) if certificate else client as line:
                talk(line)

        def accept():
            with suppress(OSError):
                while True:
                    threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return f"127.0.0.1:{listener.getsockname()[1]}"

    yield serve
    for listener in listeners:
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        listener.close()


def http(body, status="200 OK", headers=""):
    def talk(client):
        client.recv(65536)
        head = f"HTTP/1.1 {status}\r\n{headers}Connection: close\r\nContent-Length: {len(body)}\r\n\r\n"
        client.sendall(head.encode() + body)

    return talk


def rtsp(video, transports):
    """A camera that agrees to these transports. Over UDP, its video gets through only if it has no other."""

    def talk(client):
        description, udp_port = "v=0\r\ns=scope\r\nm=video 0 RTP/AVP 33\r\na=control:video\r\n", None
        while request := client.recv(65536).decode():
            method, status, body = request.split()[0], "200 OK", ""
            headers = f"CSeq: {re.search(r'CSeq: ([0-9]+)', request)[1]}\r\nSession: 1\r\n"
            if method == "DESCRIBE":
                body = description
                headers += f"Content-Type: application/sdp\r\nContent-Length: {len(body)}\r\n"
            elif method == "SETUP" and ("TCP" if "/TCP" in request else "UDP") not in transports:
                status = "461 Unsupported Transport"
            elif method == "SETUP":
                headers += re.search(r"Transport: .*\r\n", request)[0]
                udp_port = re.search(r"client_port=(\d+)", request)
            client.sendall(f"RTSP/1.0 {status}\r\n{headers}\r\n{body}".encode())
            if method == "PLAY":
                break
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for serial, start in enumerate(range(0, len(video), 1316)):
                packet = struct.pack(">BBHII", 0x80, 33, serial, 0, 1) + video[start : start + 1316]
                if not udp_port:
                    client.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                elif transports == {"UDP"}:
                    sender.sendto(packet, ("127.0.0.1", int(udp_port[1])))
        if udp_port:
            client.recv(65536)

    return talk


@pytest.fixture
def video(record):
    return record(".ts", TIMES_S).read_bytes()


@pytest.mark.parametrize("transports", [{"TCP", "UDP"}, {"UDP"}], ids=["UDP is blocked", "it has only UDP"])
def test_rtsp_takes_the_transport_that_works(serve, video, scene, monkeypatch, transports):
    monkeypatch.setattr(live, "READ_TIMEOUT_S", 0.5)
    frames = read_live(f"rtsp://{serve(rtsp(video, transports))}/scope")
    scene.assert_video(islice(frames, 10), TIMES_S[:10])


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Each signs itself. The camera's and a stranger's are for 127.0.0.1, and the misnamed one is not."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    folder, names = tmp_path_factory.mktemp("tls"), {"misnamed": "DNS:camera.invalid"}
    paths = {name: folder / f"{name}.pem" for name in ("camera", "stranger", "misnamed")}
    for name, path in paths.items():
        options = "-x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        subject = "-subj", f"/CN={name}", "-addext", f"subjectAltName={names.get(name, 'IP:127.0.0.1')}"
        files = "-out", path, "-keyout", path.with_suffix(".key")
        subprocess.run(["openssl", "req", *options.split(), *subject, *files], check=True, capture_output=True)
    return paths


@pytest.fixture
def url_of(serve):
    def url_of(route, talk, certificate):
        address = serve(talk, certificate)
        if route == "redirect":
            moved = http(b"", "302 Found", f"Location: https://{address}/\r\n")
            return f"http://{serve(moved)}/"
        if route == "playlist":
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttps://{address}/0.ts\n#EXT-X-ENDLIST\n"
            return f"http://{serve(http(playlist.encode()))}/scope.m3u8"
        return f"{route}://user:secret@{address}/app/scope"

    return url_of


@pytest.mark.parametrize("route", ["https", "rtsps", "rtmps", "redirect", "playlist"])
@pytest.mark.parametrize(
    ("shown", "trusted"), [("camera", None), ("stranger", "camera"), ("misnamed", "misnamed")], ids=str
)
def test_a_wrong_certificate_is_refused_before_anything_is_sent(url_of, certificates, route, shown, trusted):
    heard = []
    url = url_of(route, lambda client: heard.append(client.recv(65536)), certificates[shown])
    with pytest.raises(InputError) as refusal:
        next(read_live(url, mode=CaptureSettings(tls_certificate=certificates.get(trusted))))
    # FFmpeg does not hand the camera's certificate on to a playlist's parts, so there it is simply not trusted.
    is_misnamed = shown == "misnamed" and route != "playlist"
    assert ("another host name" if is_misnamed else "tls_certificate under [capture]") in str(refusal.value)
    assert "secret" not in str(refusal.value) and not any(heard)
    assert av.logging.get_level() == av.logging.PANIC


@pytest.mark.parametrize("route", ["https", "rtsps", "redirect"])
def test_a_cameras_own_certificate_is_trusted_once_it_is_set(url_of, certificates, video, scene, tmp_path, route):
    (tmp_path / "site.toml").write_text(f"[capture]\ntls_certificate = '{certificates['camera']}'")
    url = url_of(route, rtsp(video, {"TCP"}) if route == "rtsps" else http(video), certificates["camera"])
    frames = read_live(url, mode=load_settings(tmp_path / "site.toml").capture)
    scene.assert_video(islice(frames, 10), TIMES_S[:10])


def test_the_systems_certificates_are_trusted(url_of, certificates, video, scene, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["camera"]))
    scene.assert_video(read_live(url_of("https", http(video), certificates["camera"])), TIMES_S)


def test_a_certificate_file_that_cannot_be_used_is_named(serve, video, certificates):
    for path in (certificates["camera"].with_suffix(".key"), certificates["camera"].with_suffix(".missing")):
        with pytest.raises(InputError, match=f"not a readable PEM certificate: .*{path.name}"):
            next(read_live(f"https://{serve(http(video))}/", mode=CaptureSettings(tls_certificate=path)))


@pytest.mark.parametrize(
    ("logged", "remedy"),
    [("Creating security context failed (0x80090325)", "certmgr"), ("SNI or certificate check failed", "host name")],
)
def test_what_ffmpeg_logs_on_windows_gets_its_own_remedy(logged, remedy):
    assert remedy in certificate_fault([(av.logging.ERROR, "tls", logged)])


class AVFoundation:
    """Its read answers EAGAIN until the next frame is due, and for ever after the last. It has no timeout."""

    def __init__(self, frames):
        self._container = av.open("testsrc=rate=25", format="lavfi")
        self._packets = islice(self._container.demux(), frames)
        self._due_at = count(time.monotonic() + 0.05, 1 / 25)
        self._next_at = next(self._due_at)
        self.format, self.streams, self.reads = self._container.format, self._container.streams, 0
        self.metadata = self._container.metadata

    def demux(self):
        while True:
            self.reads += 1
            if time.monotonic() < self._next_at or (packet := next(self._packets, None)) is None:
                raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")
            self._next_at = next(self._due_at)
            packet.is_keyframe = True
            yield packet

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()


@pytest.mark.parametrize("frames", [20, 0])
def test_a_device_that_says_try_again_is_waited_for_until_the_timeout(monkeypatch, frames):
    device, times_s, started = AVFoundation(frames), [], time.monotonic()
    monkeypatch.setattr(live, "open_device", lambda *_: device)
    monkeypatch.setattr(live, "READ_TIMEOUT_S", 0.4)
    with pytest.raises(InputError, match=r"nothing came for 0\.4 s"):
        times_s.extend(frame.time for frame in read_live("0"))
    assert times_s == pytest.approx(TIMES_S[:frames], abs=0.005)
    assert device.reads < 1000 * (time.monotonic() - started), "it must sleep between reads"
