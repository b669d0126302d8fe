"""Fills the debrief's templates, and says where its files go."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...stream.case.writer import write_whole
from ...stream.engine.marks import clock

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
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


def write_page(path: Path, template: str, **values: object) -> None:
    write_whole(path, _templates.get_template(template).render(values).encode(errors="replace"))
