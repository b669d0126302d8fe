"""A web application that only this machine's own page can reach."""

import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import web

from ..errors import InputError

CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def open_in_browser(url: str) -> None:
    # Apart from this process, so that a browser neither writes on its output nor ends with its Ctrl-C.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


class LoopbackSite:
    def __init__(self, port: int) -> None:
        try:
            self.listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}") from None
        port = self.listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/"
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def application(self, page: Path, *routes: web.RouteDef) -> web.Application:
        """These routes, and the files in the folder `page`."""

        @web.middleware
        async def own_page_only(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            # Any web site open in the same browser can reach loopback, and must not get a patient's video.
            own_origin = f"http://{request.host}"
            if request.host not in self._hosts or request.headers.get("Origin", own_origin) != own_origin:
                raise web.HTTPForbidden(text=f"Open {self.url}")
            return await handler(request)

        async def file(request: web.Request) -> web.Response:
            path = {path.name: path for path in page.iterdir()}.get(request.match_info.get("name", "index.html"))
            if path is None:
                raise web.HTTPNotFound
            return web.Response(text=path.read_text("utf-8"), content_type=CONTENT_TYPES[path.suffix], headers=HEADERS)

        app = web.Application(middlewares=[own_page_only])
        app.add_routes([*routes, web.get("/", file), web.get("/{name}", file)])
        return app
