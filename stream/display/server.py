"""Serves the browser page on loopback, and gives each browser the newest view whenever it is ready for one."""

import asyncio
import json
import socket
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from aiohttp import web

from ..errors import InputError

PAGE = Path(__file__).parent / "page"
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}
FAREWELL_S = 0.2


class _Viewer:
    def __init__(self) -> None:
        self.wake = asyncio.Event()
        self.has_painted = True


class PageServer:
    """Runs on a thread of its own; its methods may be called from any other."""

    def __init__(self, port: int = 0) -> None:
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}") from None
        port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/"
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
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
        @web.middleware
        async def own_page_only(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            # Any web site open in the same browser can reach loopback, and must not get a patient's video.
            own_origin = f"http://{request.host}"
            if request.host not in self._hosts or request.headers.get("Origin", own_origin) != own_origin:
                raise web.HTTPForbidden(text=f"Open {self.url}")
            return await handler(request)

        app = web.Application(middlewares=[own_page_only])
        app.add_routes([web.get("/views", self._feed), web.get("/", self._file), web.get("/{name}", self._file)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=FAREWELL_S)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await self._closing.wait()
        while self._viewers:
            await asyncio.sleep(0.005)
        await runner.cleanup()

    async def _file(self, request: web.Request) -> web.Response:
        path = {path.name: path for path in PAGE.iterdir()}.get(request.match_info.get("name", "index.html"))
        if path is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=CONTENT_TYPES[path.suffix], headers=HEADERS)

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
