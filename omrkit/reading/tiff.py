"""Which frames of a TIFF are pages."""

from itertools import count
from typing import TYPE_CHECKING

from omrkit.reading.limits import check_pages

if TYPE_CHECKING:
    from PIL.TiffImagePlugin import TiffImageFile

SUBFILE_TYPE = 254  # the tag's number
THUMBNAIL_OR_MASK = 0b101  # its bits


def page_frames(name: str, image: "TiffImageFile") -> list[int]:
    frames = []
    for frame in count():
        check_pages(name, frame)
        try:
            image.seek(frame)
        except EOFError:
            break
        if not image.tag_v2.get(SUBFILE_TYPE, 0) & THUMBNAIL_OR_MASK:
            frames.append(frame)
    return frames or [0]
