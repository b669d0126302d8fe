"""Fills the debrief's templates, and says where its files go."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...stream.case.writer import write_whole
from ...stream.engine.marks import clock

TEMPLATES = Path(__file__).parent / "templates"
_templates = Environment(
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["clock"] = lambda time_s: clock(round(time_s, 1))


def page_path(out: Path, name: str) -> Path:
    """`out` is the page itself, or a folder for it."""
    page = out if out.suffix.lower() in (".html", ".htm") else out / f"{name}.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    return page


def write_page(path: Path, template: str, folder: Path = TEMPLATES, /, **values: object) -> None:
    """A template in another `folder` can still extend base.html."""
    page = _templates.overlay(loader=FileSystemLoader([folder, TEMPLATES])).get_template(template)
    write_whole(path, page.render(values).encode(errors="replace"))
