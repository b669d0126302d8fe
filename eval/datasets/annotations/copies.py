"""What a picture's name says of the frame that it was made from."""

import re
from collections.abc import Iterable
from pathlib import Path

# Roboflow turns frame 12 of op1.mp4 into op1_mp4-12_jpg.rf.HASH.jpg, with another hash for each augmented copy.
ROBOFLOW_COPY = re.compile(r"(.+?)\.rf\.\w+")
ROBOFLOW_VIDEO = re.compile(r"(.+)_(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|mts)-", re.IGNORECASE)
AUGMENTATION = re.compile(
    r"^aug(mented)?[_-](\d{1,3}[_-](?=.*\d))?"
    r"|[ _-]+(aug(mented)?|[hv]?flip(ped)?(_?[hv])?|mirror(ed)?|rot(ated?)?|copy)([ _-]?\d{1,3})?(?![a-z\d])",
    re.IGNORECASE,
)


def is_from_roboflow(image: Path) -> bool:
    return ROBOFLOW_COPY.match(image.name) is not None


def roboflow_video(image: Path) -> str | None:
    """The video that Roboflow cut the frame from."""
    video = ROBOFLOW_VIDEO.match(image.name)
    return video[1] if video and is_from_roboflow(image) else None


def without_augmentation(name: str) -> str:
    """The name that a copy such as 12_flip or case3_aug was made from. Any other name stays as it is."""
    copy = ROBOFLOW_COPY.match(name)
    return copy[1] if copy else AUGMENTATION.sub("", name)


def originals_of(images: Iterable[Path]) -> dict[Path, str]:
    """A name for each picture that it shares with its augmented copies, in whichever folders those are."""
    names = {image: without_augmentation(image.stem) for image in images}
    copied = {name for image, name in names.items() if name != image.stem}
    return {image: name if name in copied else str(image) for image, name in names.items()}
