import subprocess
import sys

RACE = r"""
import sys, threading, time
import av
from rhexis.stream.video.ffmpeg_log import ffmpeg_log

sys.setswitchinterval(1e-5)
end = time.monotonic() + 2

def decode_damage():
    codec = av.CodecContext.create("h264", "r")
    codec.thread_count = 1
    while time.monotonic() < end:
        try:
            codec.decode(av.Packet(b"\0\0\1\x65\x88\x84\0\x10" * 3))
        except av.FFmpegError:
            pass

for _ in range(2):
    threading.Thread(target=decode_damage).start()
while time.monotonic() < end:
    with ffmpeg_log(av.logging.ERROR):
        time.sleep(0)
    time.sleep(0)
"""


def test_listening_while_other_threads_log_neither_aborts_nor_prints():
    result = subprocess.run([sys.executable, "-c", RACE], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
