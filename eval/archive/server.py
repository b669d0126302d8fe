"""Serves the marking page."""

import asyncio
import json
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from aiohttp import web
from pydantic import ValidationError

from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.case.job import plain_faults
from ...stream.display.site import HEADERS, Site
from ...stream.engine.marks import seconds
from .pictures import Cursor, thumbnail
from .recordings import MANIFEST_CHANGED, RecordingShelf
from .shelf import Marking, Shelf

PAGE = Path(__file__).parent / "page"

_json = partial(web.json_response, headers=HEADERS, dumps=partial(json.dumps, default=str))


def serve_marking(shelf: Shelf, site: Site, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C."""
    footages: dict[str, Footage] = {}
    cursor_in = lru_cache(maxsize=1)(Cursor)
    saving = asyncio.Lock()

    def named(request: web.Request) -> str:
        if (name := request.query.get("name", "")) not in shelf.listing():
            raise InputError(MANIFEST_CHANGED)
        return name

    async def listing(_: web.Request) -> web.Response:
        items = [{"name": name, "done": done} for name, done in shelf.listing().items()]
        return _json({"items": items, "recordings": isinstance(shelf, RecordingShelf)})

    async def item(request: web.Request) -> web.Response:
        opened = await asyncio.to_thread(shelf.open, name := named(request))
        if opened.footage:
            footages[name] = opened.footage
        parts = (
            [{"name": Path(part.path).name, "offset_s": part.offset_s} for part in opened.footage.parts]
            if opened.footage
            else []
        )
        return _json(
            {"length_s": opened.length_s, "parts": parts, "known": opened.known, **opened.marking.model_dump()}
        )

    async def picture(request: web.Request) -> web.Response:
        if (footage := footages.get(request.query.get("name", ""))) is None:
            raise web.HTTPNotFound
        time_s, within = seconds(request.query.get("time_s", "")), request.query.get("within_s")
        take = (
            partial(thumbnail, footage, time_s, seconds(within))
            if within
            else partial(cursor_in(footage).picture, time_s)
        )
        return web.Response(body=await asyncio.to_thread(take), content_type="image/jpeg", headers=HEADERS)

    async def save(request: web.Request) -> web.Response:
        try:
            marking = Marking.model_validate_json(await request.read())
        except ValidationError as error:
            raise InputError(plain_faults(error)) from None
        async with saving:
            return _json(await asyncio.to_thread(shelf.save, named(request), marking))

    async def regroup(request: web.Request) -> web.Response:
        if not isinstance(shelf, RecordingShelf):
            raise web.HTTPNotFound
        async with saving:
            return _json((shelf.join if request.path == "/join" else shelf.split)(named(request)))

    routes = [web.get("/items", listing), web.get("/item", item), web.get("/picture", picture), web.put("/item", save)]
    app = site.application(PAGE, *routes, web.post("/join", regroup), web.post("/split", regroup))
    site.run(app, on_ready)
