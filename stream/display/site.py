"""A web application that only its own page can reach, with the token in the address that Rhexis prints."""

import logging
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from ..errors import InputError
from ..log import log_file

log = logging.getLogger(__name__)

CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
LOOPBACK = "127.0.0.1"
SHORTEST_TOKEN = 16


def open_in_browser(url: str) -> None:
    # Apart from this process, so that a browser neither writes on its output nor ends with its Ctrl-C.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


class Site:
    """`url` is for other machines too, if it listens to them; `local_url` is for this one's browser."""

    def __init__(self, port: int, host: str = LOOPBACK) -> None:
        try:
            self.listener = socket.create_server((host, port))
        except OSError as error:
            raise InputError(f"--port {port}{f' --host {host}' * (host != LOOPBACK)}: {error.strerror}") from None
        address, self._port = self.listener.getsockname()
        self._names = {"localhost", host.lower()}
        # Even on loopback, since every user of this machine can reach that.
        self._token = os.environ.get("RHEXIS_TOKEN", secrets.token_urlsafe(SHORTEST_TOKEN))
        if len(self._token) < SHORTEST_TOKEN:
            raise InputError(f"RHEXIS_TOKEN: expected {SHORTEST_TOKEN} characters or more")
        if not ip_address(address).is_loopback:
            self._names |= {name := socket.gethostname().lower(), f"{name}.local"}
        rest = f":{self._port}/?token={quote(self._token, safe='')}"
        names = (socket.gethostname(), LOOPBACK) if ip_address(address).is_unspecified else (host, host)
        self.url, self.local_url = (f"http://{name}{rest}" for name in names)

    def application(self, page: Path, *routes: web.RouteDef) -> web.Application:
        """These routes, and the files in the folder `page`. An `InputError` is answered with its text."""
        cookie = f"rhexis-{self._port}"

        @web.middleware
        async def own_page_only(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            if not self._is_from_own_page(request):
                raise web.HTTPForbidden(text="Open the address that Rhexis printed when it started.")
            # A tab from an earlier run has an old token in its address, and may have the new one in its cookie.
            offered = request.query.get("token", ""), request.cookies.get(cookie, "")
            if not any(secrets.compare_digest(one.encode(errors="replace"), self._token.encode()) for one in offered):
                raise web.HTTPForbidden(
                    text="Open the whole address that Rhexis printed, with its token, in a new tab."
                )
            try:
                response = await handler(request)
            except InputError as error:
                log.info("A page's request was refused.", exc_info=True)
                raise web.HTTPBadRequest(text=str(error).encode(errors="replace").decode()) from None
            except web.HTTPException, ConnectionError:
                raise
            except Exception:
                log.exception("A page's request failed.")
                raise web.HTTPInternalServerError(text=f"Rhexis failed. The details are in {log_file()}.") from None
            if "token" in request.query and not response.prepared:
                response.set_cookie(cookie, self._token, httponly=True, samesite="Strict")
            return response

        async def file(request: web.Request) -> web.Response:
            path = {path.name: path for path in page.iterdir()}.get(request.match_info.get("name", "index.html"))
            if path is None:
                raise web.HTTPNotFound
            return web.Response(text=path.read_text("utf-8"), content_type=CONTENT_TYPES[path.suffix], headers=HEADERS)

        app = web.Application(middlewares=[own_page_only])
        app.add_routes([*routes, web.get("/", file), web.get("/{name}", file)])
        return app

    def run(self, app: web.Application, on_ready: Callable[[], None]) -> None:
        """On this thread, until Ctrl-C."""
        web.run_app(app, sock=self.listener, print=lambda _: on_ready(), access_log=None, shutdown_timeout=1)

    def _is_from_own_page(self, request: web.Request) -> bool:
        """Any web site open in the same browser can reach this port, and must not get a patient's video."""
        reached, *_ = request.get_extra_info("sockname", [LOOPBACK])
        hosts = {f"{name}:{self._port}".removesuffix(":80") for name in (*self._names, reached)}
        own_origin = f"http://{request.host}"
        return request.host.lower() in hosts and request.headers.get("Origin", own_origin) == own_origin
