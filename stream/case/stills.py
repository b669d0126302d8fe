"""Tips and eye in still images."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from ..bundle import Networks
from ..engine.geometry import Ellipse
from ..errors import InputError
from ..video import read_image
from .batch import WORKERS, perceive_frame


class Detection(TypedDict):
    image: str
    tips: list[dict[str, float]]
    limbus: dict[str, float] | None
    pupil: dict[str, float] | None
    provider: str


def detect_stills(images: Iterable[Path], networks: Networks) -> Iterator[Detection | InputError]:
    """In order; an image that cannot be read gives its error, and the rest go on."""

    def detect(image: Path) -> Detection | InputError:
        try:
            percept = perceive_frame(networks, read_image(image))
        except InputError as error:
            return error
        tips = [{name: round(value, 3) for name, value in tip._asdict().items()} for tip in percept.tips]
        limbus, pupil = (ellipse and _outline(ellipse) for ellipse in (percept.limbus, percept.pupil))
        return Detection(image=str(image), tips=tips, limbus=limbus, pupil=pupil, provider=networks.provider)

    with ThreadPoolExecutor(WORKERS) as pool:
        yield from pool.map(detect, images)


def describe(detection: Detection) -> str:
    limbus = detection["limbus"]
    if limbus is None:
        return f"{detection['image']}: no eye"
    tips = ", ".join(
        "tip at ({x:.0f}, {y:.0f}) with confidence {confidence:.2f}".format(**tip) for tip in detection["tips"]
    )
    return "{}: limbus {diameter:.0f} px across at ({x:.0f}, {y:.0f}); {}".format(
        detection["image"], tips or "no tip", **limbus
    )


def _outline(ellipse: Ellipse) -> dict[str, float]:
    names = "x", "y", "diameter", "short_diameter", "angle_rad"
    return {name: round(value, 3) for name, value in zip(names, ellipse, strict=True)}
