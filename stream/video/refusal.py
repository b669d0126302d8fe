"""Why a source cannot be read, told by code that does not know the source's name."""

MAX_SIDE_PX = 8192


class Refusal(Exception):
    """Holds only the cause. The public readers add the source's name and raise `InputError`."""


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX:
        raise Refusal(f"the picture is {width}x{height}, over the limit of {MAX_SIDE_PX} pixels a side")
