"""A case's recording says which of the site's settings it has had, so that it never gets them twice."""

from av.container import Container

from ...configs import PictureSettings
from .frame import Frame

_TAG = "RHEXIS_PICTURE"
_RESHAPED, _AS_FLAGGED = "reshaped", "as flagged"


def tag_recording(container: Container, first: Frame) -> None:
    container.metadata[_TAG] = _RESHAPED if first.is_reshaped else _AS_FLAGGED


def settings_still_to_apply(container: Container, site: PictureSettings) -> PictureSettings:
    """One that was recorded before the site stated its pixels' shape or its stereo still needs those."""
    tag = container.metadata.get(_TAG)
    if tag is None:
        return site
    applied = ("video_track", "pixel_aspect", "stereo") if tag == _RESHAPED else ("video_track",)
    return site.model_copy(update=dict.fromkeys(applied))
