"""`label`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Browser, Config, Device, Model, Port, messages, progress_bars


def label(
    videos: Annotated[
        list[Path] | None, typer.Argument(metavar="VIDEO...", help="Videos, or folders of them; none reopens --out.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder that keeps the frames and their labels.")] = Path("labels"),
    frames: Annotated[int, typer.Option(min=1, max=500, help="How many to take from these videos in all.")] = 50,
    model: Model = "default",
    device: Device = "auto",
    config: Config = "default",
    browser: Browser = True,
    port: Port = 0,
) -> None:
    """Correct the model's tips and limbus on frames of your own videos, for `train tips`."""
    from ..configs import load_site_settings
    from ..eval.label.choosing import add_frames
    from ..eval.label.server import serve_labels
    from ..eval.label.store import LABELS, read_labels
    from ..stream import InputError
    from ..stream.bundle import Networks, open_bundle
    from ..stream.case.scan import find_videos
    from ..stream.display.site import Site, open_in_browser
    from ..stream.engine.perception import TipFinder

    site, console = Site(port), messages()
    if videos:
        finder = TipFinder.of(Networks(open_bundle(model).for_video(), device))
        with progress_bars() as progress:
            add_frames(out, find_videos(videos), frames, finder, progress, load_site_settings(config).picture)
    elif not (out / LABELS).exists():
        raise InputError(f"{out}: holds no {LABELS}; name the videos to take frames from")

    def progress_so_far() -> str:
        states = [frame.marks.state for frame in read_labels(out).frames]
        return f"{states.count('checked')} of {len(states)} frames checked."

    def announce() -> None:
        console.print(f"{progress_so_far()} Every change is saved; Ctrl-C ends. Open {site.url}", soft_wrap=True)
        if browser:
            open_in_browser(site.url)

    serve_labels(out, site, announce)
    console.print(f"{progress_so_far()} Next: rhexis train tips {out} --out run --bundle my-bundle", soft_wrap=True)
