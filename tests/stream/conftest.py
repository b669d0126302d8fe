"""A running monitor, watched as a browser would watch it."""

import asyncio
import contextlib
import json
import os
import signal
import threading
import time
from urllib.error import HTTPError
from urllib.request import urlopen

import aiohttp
import psutil
import pytest


class Running:
    def __init__(self, rhexis, arguments):
        self.process, self.url = rhexis.serve(*arguments, "--json")
        self.cases, self.facts, self.view, self.viewed_at, self.errors = rhexis.folder / "cases", {}, None, 0, ""
        threading.Thread(target=asyncio.run, args=(self._watch(),), daemon=True).start()

    def route(self, name):
        return self.url.replace("/?", f"/{name}?")

    async def _watch(self):
        with contextlib.suppress(aiohttp.ClientError, ConnectionError):
            async with aiohttp.ClientSession() as client, client.ws_connect(self.route("views")) as feed:
                async for message in feed:
                    if isinstance(message.data, str):
                        self.facts = json.loads(message.data)
                    else:
                        head, _, self.jpeg = message.data.partition(b"\n")
                        self.view, self.viewed_at = json.loads(head), time.monotonic()
                        await feed.send_str("painted")

    @property
    def folder(self):
        (folder,) = self.cases.iterdir()
        return folder

    @property
    def is_live(self):
        return time.monotonic() - self.viewed_at < 0.15 and not self.facts["trouble"]

    def command(self, do, **details):
        """Returns the refusal, if there is one."""
        try:
            urlopen(self.route("commands"), json.dumps({"do": do, **details}).encode()).close()
        except HTTPError as refusal:
            return refusal.read().decode()
        return None

    def children(self):
        return psutil.Process(self.process.pid).children()

    def child(self, name):
        return next(found for found in self.children() if found.cmdline()[-1].endswith(name))

    @staticmethod
    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    def stop(self, status=0):
        """Ctrl-C. Returns the cases that it printed."""
        os.killpg(self.process.pid, signal.SIGINT)
        out, self.errors = self.process.communicate(timeout=30)
        assert self.process.returncode == status and "Traceback" not in self.errors, self.errors
        return [json.loads(line) for line in out.splitlines()]

    def accounted_frames(self, folder=None):
        """How many were analysed and dropped, having checked that each is there once, and in order of time."""
        tables = [((folder or self.folder) / name).read_text().splitlines()[1:] for name in ("frames.csv", "drops.csv")]
        rows = sorted((int(line.split(",")[0]), float(line.split(",")[1])) for table in tables for line in table)
        assert [frame for frame, _ in rows] == list(range(len(rows)))
        assert [time_s for _, time_s in rows] == sorted(time_s for _, time_s in rows)
        return len(tables[0]), len(tables[1])


@pytest.fixture
def monitor(rhexis, wait_until):
    def start(*arguments, awaits_picture=True):
        running = Running(rhexis, arguments)
        wait_until(lambda: running.view and running.view["analysed"] >= 10 if awaits_picture else running.facts)
        return running

    return start
