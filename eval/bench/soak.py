"""Runs `rhexis live` for a day's worth of frames, faster than a day, and follows each process's memory.

python -m rhexis.eval.bench.soak [FRAMES [FPS]]

It records, scores, and has a viewer that never reads. In the first half the cases change; the second is one long case.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil

from ...stream.case.record import FRAMES
from ...stream.case.tables import count_rows
from ..phantom.scene import Phantom
from .camera import Camera, make_reel

SAMPLE_S = 10
SAMPLES_A_CASE = 12
WARM_UP_SHARE = 0.1


def deaf_viewer(url: str) -> socket.socket:
    page = urlsplit(url)
    viewer = socket.create_connection((page.hostname, page.port or 80))
    upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    key = f"Sec-WebSocket-Key: {'A' * 22}==\r\n"
    viewer.sendall(f"GET /views?{page.query} HTTP/1.1\r\nHost: {page.netloc}\r\n{upgrade}{key}\r\n".encode())
    return viewer


def soak(frames: int, fps: float, out: Path) -> dict[str, Any]:
    phantom = Phantom(7, (640, 480))
    with Camera(make_reel(map(phantom.render, phantom.times(60)), 60), fps) as camera:
        command = [Path(sys.executable).with_name("rhexis"), "live", camera.url, "--out", out, "--model", "demo"]
        monitor = subprocess.Popen(
            [*command, "--record", "--no-browser", "--json"],
            stdout=(out / "cases").open("w"),
            stderr=subprocess.PIPE,
            text=True,
        )
        assert monitor.stderr
        url = monitor.stderr.readline().split()[-1]
        samples: list[tuple[int, dict[str, float]]] = []
        with deaf_viewer(url):
            while not samples or samples[-1][0] < frames:
                time.sleep(SAMPLE_S)
                analysed = sum(map(count_rows, out.glob(f"*/{FRAMES}")))
                samples.append((analysed, _memory_mb(monitor.pid)))
                sys.stderr.write(f"{analysed} frames: {samples[-1][1]}\n")
                is_next = analysed < frames / 2 and len(samples) % SAMPLES_A_CASE == 0
                with suppress(HTTPError):  # The limit of segments in a case.
                    urlopen(
                        url.replace("/?", "/commands?"), json.dumps({"do": "next_case" if is_next else "mark"}).encode()
                    )
        monitor.terminate()
        news = monitor.communicate()[1].splitlines()

    cases = [json.loads(line) for line in (out / "cases").read_text().splitlines()]
    warm = [memory for analysed, memory in samples if analysed >= WARM_UP_SHARE * frames]
    ends = max(1, len(warm) // 20)
    return {
        "cases": len(cases),
        "segments": sum(len(case["segments"]) for case in cases),
        "frames": {kind: sum(case["frames"][kind] for case in cases) for kind in cases[0]["frames"]},
        "news": news,
        "memory_mb": {
            name: {
                "warm": median(memory.get(name, 0) for memory in warm[:ends]),
                "end": median(memory.get(name, 0) for memory in warm[-ends:]),
                "most": max(memory.get(name, 0) for memory in warm),
            }
            for name in warm[0]
        },
    }


def _memory_mb(pid: int) -> dict[str, float]:
    supervisor = psutil.Process(pid)
    processes = {"supervisor": supervisor} | {
        one.cmdline()[-1].rpartition(".")[2]: one for one in supervisor.children()
    }
    memory = {name: process.memory_info().rss / 2**20 for name, process in processes.items()}
    return {name: round(size, 1) for name, size in (memory | {"all": sum(memory.values())}).items()}


if __name__ == "__main__":
    frames, fps = [*sys.argv[1:], *("500000", "150")[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        sys.stdout.write(json.dumps(soak(int(frames), float(fps), Path(scratch))) + "\n")
