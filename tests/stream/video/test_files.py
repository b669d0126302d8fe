import errno
import io
import os
import socket
import subprocess
import sys
import wave
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
import pytest

from rhexis.stream import InputError, read_frames
from rhexis.stream.errors import is_bad_input
from rhexis.stream.video import duration_s, holds_video, read_image

REPOSITORY = Path(__file__).parents[3]


def read_all(path):
    return list(read_frames(path))


def assert_refused(path, cause, readers=(read_all, duration_s)):
    for read in readers:
        with pytest.raises(InputError) as refusal:
            read(path)
        name, _, message = str(refusal.value).partition(": ")
        assert name == str(path)
        assert cause in message


def test_the_awkward_files():
    data = Path(os.environ.get("RHEXIS_DATA", REPOSITORY / "../shared/data")).resolve()
    checker = data.parent / "tools/check_reader.py"
    if not (checker.is_file() and (data / "awkward").is_dir()):
        pytest.skip(f"the awkward videos or their checker are not at {data}; set RHEXIS_DATA")
    result = subprocess.run([sys.executable, checker, data / "awkward"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.mp4", "Opération de la cataracte\n".encode() * 50, "text"),
        ("a.txt", b"Notes on the case\n" * 500, "text"),
        ("a.mp4", bytes(5000), "no known video or image format"),
    ],
    ids=["empty", "text", "text named as text", "zeros"],
)
def test_files_that_are_not_media(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, cause, (read_all, duration_s, read_image))


def test_paths_that_are_not_files(tmp_path):
    assert_refused(tmp_path / "absent.mp4", "no such file")
    assert_refused(tmp_path, "folder")


def test_an_unreadable_file(record):
    path = record()
    path.chmod(0)
    if os.access(path, os.R_OK):
        pytest.skip("this user can read a file whatever its permissions")
    assert_refused(path, "Permission denied")


@pytest.mark.parametrize("good_bytes", [0, 100_000])
def test_a_failing_disk_is_not_bad_input(record, monkeypatch, good_bytes):
    class Failing(io.FileIO):
        def read(self, size=-1):
            if self.tell() >= good_bytes:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    path = record(".nut", codec="rawvideo")
    monkeypatch.setattr(Path, "open", lambda path, *_, **__: Failing(path))
    with pytest.raises(InputError, match=r"Input/output error.*Check the disk") as failure:
        read_all(path)
    assert not is_bad_input(failure.value)
    if not good_bytes:
        with pytest.raises(OSError, match="Input/output error"):
            holds_video(path)


def test_video_is_told_by_its_content(record, tmp_path):
    for suffix in (".mp4", ".ts", ".mpg", ".h264"):
        assert holds_video(record(suffix).rename(tmp_path / "video.bin"))
    with wave.open(str(tmp_path / "sound"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    assert not holds_video(tmp_path / "sound")
    still = cv2.imencode(".jpg", np.zeros((16, 16, 3), np.uint8))[1].tobytes()
    for content in (b"", b"notes\n" * 99, still, np.random.default_rng(0).bytes(50_000)):
        (tmp_path / "other").write_bytes(content)
        assert not holds_video(tmp_path / "other")
    with pytest.raises(FileNotFoundError):
        holds_video(tmp_path / "absent")


def test_a_recording_that_was_never_finalised(record):
    path = record()
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b"moov") - 4])
    assert_refused(path, "moov")


def test_sound_alone(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    assert_refused(tmp_path / "a.wav", "only audio")
    assert_refused(tmp_path / "a.wav", "no picture", [read_image])


def test_a_video_with_no_decodable_frame(record):
    path = record()
    data = path.read_bytes()
    start, stop = data.index(b"mdat") + 4, data.index(b"moov") - 4
    path.write_bytes(data[:start] + bytes(stop - start) + data[stop:])
    assert_refused(path, "no picture can be decoded", [read_all])


def test_a_picture_over_the_limit(record, join):
    too_wide = record(".ts", [1], draw=lambda _: np.zeros((16, 8200, 3), np.uint8))
    assert_refused(too_wide, "8200x16, over the limit of 8192")
    assert_refused(join(record(".ts"), too_wide), "8200x16, over the limit of 8192", [read_all])


@pytest.mark.parametrize(
    ("suffix", "codec", "pix_fmt", "options"),
    [
        (".hevc", "libx265", "yuv420p", {"x265-params": "log-level=none:pools=none:vui-timing-info=0"}),
        (".h264", "libx264", "yuv420p", {"x264-params": "force-cfr=1:fps=90000"}),
        (".mjpeg", "mjpeg", "yuvj420p", {}),
    ],
)
def test_a_frame_rate_is_never_made_up(record, suffix, codec, pix_fmt, options):
    assert_refused(record(suffix, codec=codec, pix_fmt=pix_fmt, rate=50, options=options), "no frame rate")


@pytest.mark.parametrize("name", ["list.ffconcat", "list.m3u8", "list.mp4"])
@pytest.mark.parametrize(
    "script", ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"]
)
def test_a_playlist_opens_nothing_else(record, tmp_path, monkeypatch, name, script):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (record(".ts").name, f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            (tmp_path / name).write_text(script.format(target))
            assert_refused(tmp_path / name, "playlist")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_suffix_does_not_matter(record, scene, tmp_path):
    scene.assert_video(read_frames(record(".ts").rename(tmp_path / "case %03d.jpg")), np.arange(12) / 25)


@pytest.mark.parametrize(("suffix", "expected"), [(".mp4", 0.48), (".mkv", 0.48), (".ts", 0.48), (".h264", None)])
def test_duration(record, suffix, expected):
    assert duration_s(record(suffix)) == pytest.approx(expected, abs=0.05)


def test_pictures_are_freed_as_reading_goes_on(record, scene):
    def repeat(packets):
        for index in range(300):
            packet = av.Packet(bytes(packets[0]))
            packet.stream, packet.time_base, packet.is_keyframe = packets[0].stream, packets[0].time_base, True
            packet.pts = packet.dts = index
            yield packet

    path = record(
        times_s=[0],
        draw=lambda _: scene.draw(0, (640, 480)),
        prepare_stream=lambda stream: stream.set_display_rotation(90),
        alter_packets=lambda packets: list(repeat(packets)),
    )
    process = psutil.Process()
    used = [process.memory_info().rss for frame in read_frames(path) if frame.resized((64, 48)).size]
    assert len(used) == 300
    assert max(used) - used[20] < 20e6  # Keeping every picture would take 140 MB.
