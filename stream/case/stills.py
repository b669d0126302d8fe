"""Tips and eye in still images."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

import numpy as np

from ...configs import PictureSettings
from ..bundle import Networks
from ..engine.geometry import Ellipse, Tip
from ..engine.letterbox import letterbox
from ..engine.perception import TipFinder
from ..errors import InputError
from ..video import read_image
from .batch import WORKERS


class Detection(TypedDict):
    image: str
    tips: list[dict[str, float | str]]
    limbus: dict[str, float] | None
    pupil: dict[str, float] | None
    provider: str


def detect_stills(
    images: Iterable[Path], networks: Networks, site: PictureSettings
) -> Iterator[Detection | InputError]:
    """In order; an image that cannot be read gives its error, and the rest go on."""
    finder = TipFinder.of(networks)

    def detect(image: Path) -> Detection | InputError:
        try:
            frame = read_image(image, site)
        except InputError as error:
            return error
        picture = letterbox(frame, finder.settings.picture_wh)
        uncropped = np.column_stack([np.eye(2), frame.origin_xy])
        if finder.settings.keypoints:
            named = finder.keypoints(picture, frame.size_wh).items()
            tips = [
                _tip(tip.mapped(uncropped)) | {"name": name}
                for name, tip in named
                if tip.confidence >= finder.settings.tip_threshold
            ]
            return Detection(image=str(image), tips=tips, limbus=None, pupil=None, provider=networks.provider)
        percept = finder.find(picture, frame.size_wh)
        tips = [_tip(tip.mapped(uncropped)) for tip in percept.tips]
        limbus, pupil = (ellipse and _outline(ellipse.mapped(uncropped)) for ellipse in (percept.limbus, percept.pupil))
        return Detection(image=str(image), tips=tips, limbus=limbus, pupil=pupil, provider=networks.provider)

    with ThreadPoolExecutor(WORKERS) as pool:
        yield from pool.map(detect, images)


def describe(detection: Detection) -> str:
    limbus = detection["limbus"]
    tips = ", ".join(
        "{name} at ({x:.0f}, {y:.0f}) with confidence {confidence:.2f}".format_map({"name": "tip"} | tip)
        for tip in detection["tips"]
    )
    if limbus is None:
        return f"{detection['image']}: {tips or 'no eye'}"
    return "{}: limbus {diameter:.0f} px across at ({x:.0f}, {y:.0f}); {}".format(
        detection["image"], tips or "no tip", **limbus
    )


def _tip(tip: Tip) -> dict[str, float | str]:
    return {name: round(value, 3) for name, value in tip._asdict().items()}


def _outline(ellipse: Ellipse) -> dict[str, float]:
    names = "x", "y", "diameter", "short_diameter", "angle_rad"
    return {name: round(value, 3) for name, value in zip(names, ellipse, strict=True)}
