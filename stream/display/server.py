"""Serves the browser page on loopback, and gives each browser the newest view whenever it is ready for one."""

import asyncio
import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from aiohttp import web

from .loopback import LoopbackSite

PAGE = Path(__file__).parent / "page"
FAREWELL_S = 0.2


class _Viewer:
    def __init__(self) -> None:
        self.wake = asyncio.Event()
        self.has_painted = True


class PageServer:
    """Runs on a thread of its own; its methods may be called from any other."""

    def __init__(self, port: int = 0) -> None:
        self._site = LoopbackSite(port)
        self.url = self._site.url
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=lambda: self._loop.run_until_complete(self._serve()), daemon=True)
        self._closing = asyncio.Event()
        self._viewers: set[_Viewer] = set()
        self._facts: dict[str, Any] = {}
        self._view: bytes | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._loop.call_soon_threadsafe(self._wake_viewers)
        self._thread.join(FAREWELL_S)

    def tell(self, facts: Mapping[str, Any]) -> None:
        """Add to what the page knows of the case as a whole."""
        self._facts = {**self._facts, **facts}
        self._loop.call_soon_threadsafe(self._wake_viewers)

    def show(self, packed_view: bytes) -> None:
        self._view = packed_view
        self._loop.call_soon_threadsafe(self._wake_viewers)

    def _wake_viewers(self) -> None:
        for viewer in self._viewers:
            viewer.wake.set()

    async def _serve(self) -> None:
        app = self._site.application(PAGE, web.get("/views", self._feed))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=FAREWELL_S)
        await runner.setup()
        await web.SockSite(runner, self._site.listener).start()
        await self._closing.wait()
        while self._viewers:
            await asyncio.sleep(0.005)
        await runner.cleanup()

    async def _feed(self, request: web.Request) -> web.WebSocketResponse:
        browser, viewer = web.WebSocketResponse(compress=False, max_msg_size=1024), _Viewer()
        await browser.prepare(request)
        self._viewers.add(viewer)
        sending = asyncio.create_task(self._send(browser, viewer))
        try:
            async for _ in browser:
                viewer.has_painted = True
                viewer.wake.set()
        finally:
            sending.cancel()
            self._viewers.discard(viewer)
        return browser

    async def _send(self, browser: web.WebSocketResponse, viewer: _Viewer) -> None:
        """One view at a time, so a slow browser skips frames and never falls behind."""
        sent_facts = sent_view = None
        with suppress(ConnectionError):
            while True:
                viewer.wake.clear()
                is_last = self._closing.is_set()
                if self._facts is not sent_facts:
                    sent_facts = self._facts
                    await browser.send_str(json.dumps(sent_facts))
                if viewer.has_painted and self._view and self._view is not sent_view:
                    viewer.has_painted, sent_view = False, self._view
                    await browser.send_bytes(sent_view)
                if is_last:
                    await browser.close()
                    return
                await viewer.wake.wait()
