"""What is refused before any memory is taken for it."""

MOST_BYTES = 10**9
MOST_PIXELS = 100_000_000
_LEAST_SIDE_PX = 32


class UnreadableError(Exception):
    """The file holds no usable image; the message says why."""


def check_size(width: int, height: int) -> None:
    """Refuse a frame whose header claims too many pixels, or too few."""
    if width * height > MOST_PIXELS or max(width, height) > 32_000:
        raise UnreadableError(f"The image claims {width}×{height} px; the limits are 100 megapixels and 32,000 a side.")
    if min(width, height) < _LEAST_SIDE_PX:
        raise UnreadableError(f"The image is only {width}×{height} px; the least is {_LEAST_SIDE_PX} a side.")
