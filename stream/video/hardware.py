"""Checks that the hardware decoder which was asked for is the one that decodes.

PyAV changes to software without a word in two places: when it opens a codec that the hardware has no decoder for, and
when the hardware turns down the pictures themselves, as many GPUs do with 4:2:2 or 10-bit H.264.
"""

from av import VideoCodecContext

from .refusal import Refusal

_REMEDY = "leave out --decoder to decode it in software"


def check_hardware_supports(codec: VideoCodecContext, decoder: str) -> None:
    """Call it when a file has been opened with the hardware that `decoder` names."""
    if not codec.is_hwaccel:
        raise Refusal(f"PyAV cannot decode {codec.name} video with the {decoder} decoder; {_REMEDY}")


def check_hardware_decoded(codec: VideoCodecContext) -> None:
    """Call it after each picture. While the hardware decodes, the codec has the hardware's own pixel format."""
    if not codec.is_hwaccel:
        return
    hardware_formats = {config.format.name for config in codec.codec.hardware_configs if config.format}
    if codec.pix_fmt not in hardware_formats:
        raise Refusal(f"the hardware decoder cannot decode this {codec.name} video ({codec.pix_fmt}); {_REMEDY}")
