"""Fills the debrief's templates, and says where its files go."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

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
    return out if out.suffix.lower() in (".html", ".htm") else out / f"{name}.html"


def page_bytes(template: str, folder: Path = TEMPLATES, /, **values: object) -> bytes:
    """A template in another `folder` can still extend base.html."""
    page = _templates.overlay(loader=FileSystemLoader([folder, TEMPLATES])).get_template(template)
    return page.render(values).encode(errors="replace")
