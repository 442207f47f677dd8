"""From a file to its bytes, and from those to 8-bit grey frames."""

from collections.abc import Iterator

from pitwatch.decoding.files import open_shared, read_bytes
from pitwatch.decoding.limits import UnreadableError
from pitwatch.decoding.single import single_frame
from pitwatch.decoding.tiff import TIFF_MAGIC, tiff_frames
from pitwatch.records import Image

__all__ = ["UnreadableError", "decode", "open_shared", "read_bytes"]


def decode(content: bytes, first: int = 0) -> Iterator[Image]:
    """A file's frames in order, from frame number `first` on. Previews are not frames.

    A stack that is cut short gives its whole frames, and then raises UnreadableError.
    """
    if not content:
        raise UnreadableError("The file is empty.")
    try:
        if content.startswith(TIFF_MAGIC):
            yield from tiff_frames(content, first)
        elif first == 0:
            yield single_frame(content)
    except UnreadableError:
        raise
    except NotImplementedError as error:
        raise UnreadableError(f"This kind of image is not supported ({error}): save plain grey or RGB.") from error
    except Exception as error:  # each decoder has errors of its own
        raise UnreadableError(f"The image is cut short or damaged ({error}).") from error
