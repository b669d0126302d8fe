"""Which matrix turns a picture's YUV into RGB."""

from av import VideoFrame

# Values of FFmpeg's AVColorSpace.
_BT709, _BT601 = 1, 6
_CONVERTIBLE = {_BT709, 4, 5, _BT601, 7, 9}


def settle_colour_matrix(picture: VideoFrame, is_still: bool) -> None:
    """Tag an untagged picture as players would read it: HD video is BT.709, all else BT.601."""
    if picture.colorspace in _CONVERTIBLE or picture.format.is_rgb or picture.format.has_palette:
        return
    short_side, long_side = sorted((picture.width, picture.height))
    is_hd = short_side >= 720 or long_side >= 1280
    picture.colorspace = _BT709 if is_hd and not is_still else _BT601
