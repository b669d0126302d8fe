"""Serves the monitor's page: gives each browser the newest view whenever it is ready for one, and takes commands."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from aiohttp import web

from .site import Site

PAGE = Path(__file__).parent / "page"
FAREWELL_S = 0.2
MAX_COMMAND_BYTES = 4096


class _Viewer:
    def __init__(self) -> None:
        self.wake = asyncio.Event()
        self.has_painted = True


class PageServer:
    """Runs on a thread of its own, where it calls `obey`; its methods may be called from any other."""

    def __init__(self, site: Site, obey: Callable[[bytes], None]) -> None:
        self.site, self._obey = site, obey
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

    @property
    def has_viewers(self) -> bool:
        return bool(self._viewers)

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
        app = self.site.application(PAGE, web.get("/views", self._feed), web.post("/commands", self._command))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=FAREWELL_S)
        await runner.setup()
        await web.SockSite(runner, self.site.listener).start()
        await self._closing.wait()
        while self._viewers:
            await asyncio.sleep(0.005)
        await runner.cleanup()

    async def _command(self, request: web.Request) -> web.Response:
        self._obey(await request.clone(client_max_size=MAX_COMMAND_BYTES).read())
        return web.Response(status=204)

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
