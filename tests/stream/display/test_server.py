import asyncio
import socket

import aiohttp
import pytest

from rhexis.stream import InputError
from rhexis.stream.display.server import PageServer
from rhexis.stream.display.site import Site

ROUTES = [("GET", ""), ("GET", "views"), ("GET", "monitor.js"), ("POST", "commands")]


def route(server, path):
    return server.site.local_url.replace("/?", f"/{path}?")


def statuses(*requests):
    """From one browser, which keeps its cookies."""

    async def ask():
        found = []
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as client:
            for method, url, options in requests:
                async with client.request(method, url, **options) as response:
                    found.append(response.status)
        return found

    return asyncio.run(ask())


@pytest.mark.parametrize(
    "headers", [{"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}, {"Origin": "null"}]
)
def test_other_sites_get_nothing_and_command_nothing(headers):
    with PageServer(Site(0), (obeyed := []).append) as server:
        assert set(statuses(*((method, route(server, path), {"headers": headers}) for method, path in ROUTES))) == {403}
    assert obeyed == []


@pytest.mark.parametrize(("host", "printed"), [("127.0.0.1", "127.0.0.1"), ("0.0.0.0", socket.gethostname())])
def test_everything_needs_the_token_which_the_printed_address_holds(host, printed):
    with PageServer(Site(0, host), (obeyed := []).append) as server:
        url, _, token = server.site.local_url.partition("?")
        assert printed in server.site.url and server.site.url.endswith(token) and len(token) > 20
        for query in ("", "?token=", "?token=wröng"):
            assert set(statuses(*((method, url + path + query, {}) for method, path in ROUTES))) == {403}
        assert obeyed == []
        foreign = {"headers": {"Host": "elsewhere.example"}}
        visit = (
            ("GET", f"{url}?{token}", foreign),
            ("GET", f"{url}?{token}", {}),
            ("POST", f"{url}commands", {"data": b"{}"}),
        )
        assert statuses(*visit) == [403, 200, 204]


def test_a_command_over_the_limit_is_refused():
    with PageServer(Site(0), (obeyed := []).append) as server:
        assert statuses(("POST", route(server, "commands"), {"data": b" " * 5000})) == [413]
    assert obeyed == []


def test_a_slow_browser_skips_to_the_newest_view():
    async def watch(server):
        async with aiohttp.ClientSession() as client, client.ws_connect(route(server, "views")) as feed:
            server.show(b"first")
            assert await feed.receive_json() == {}
            assert await feed.receive_bytes() == b"first"
            for view in (b"second", b"third"):
                server.show(view)
                await asyncio.sleep(0.05)
            await feed.send_str("painted")
            assert await feed.receive_bytes() == b"third"

    with PageServer(Site(0), [].append) as server:
        asyncio.run(watch(server))


def test_a_port_in_use_and_a_short_token_are_refused(monkeypatch):
    with Site(0).listener as taken, pytest.raises(InputError, match="in use"):
        Site(taken.getsockname()[1])
    monkeypatch.setenv("RHEXIS_TOKEN", "1234")
    with pytest.raises(InputError, match="16 characters"):
        Site(0)
