"""Serves the labelling page, and saves each change as it comes."""

from collections.abc import Callable
from pathlib import Path

from aiohttp import web
from pydantic import ValidationError

from ...configs import describe_faults
from ...stream import InputError
from ...stream.display.site import HEADERS, Site
from .store import PICTURES, Labels, Marks, change_frames, read_labels

PAGE = Path(__file__).parent / "page"


def serve_labels(folder: Path, site: Site, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C. The file is read anew for each request, so two windows on one folder keep each other's work."""

    def named(request: web.Request, labels: Labels) -> str:
        if (image := request.match_info["image"]) not in {frame.image for frame in labels.frames}:
            raise web.HTTPNotFound
        return image

    async def everything(_: web.Request) -> web.Response:
        return web.json_response(text=read_labels(folder).model_dump_json(), headers=HEADERS)

    async def picture(request: web.Request) -> web.FileResponse:
        return web.FileResponse(folder / PICTURES / named(request, read_labels(folder)), headers=HEADERS)

    async def save(request: web.Request) -> web.Response:
        try:
            marks = Marks.model_validate_json(await request.read())
            image = named(request, read_labels(folder))
            change_frames(
                folder,
                lambda frames: [
                    old.model_copy(update={"marks": marks}) if old.image == image else old for old in frames
                ],
            )
        except ValidationError as error:
            raise web.HTTPBadRequest(text=describe_faults(error)) from None
        except (OSError, InputError) as error:
            raise web.HTTPInternalServerError(text=str(error)) from None
        return web.Response(status=204)

    routes = web.get("/labels", everything), web.get("/frames/{image}", picture), web.put("/frames/{image}", save)
    app = site.application(PAGE, *routes)
    site.run(app, on_ready)
