"""The picture of a page that goes into a dataset or a review."""

import io
import math
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from PIL import Image

from omrkit.geometry import Transform
from omrkit.reading import SourcePage

LONG_SIDE = 2200  # px: a Letter page at 200 dpi, which is as close as detection and training usually look
MIN_PREVIEW_SIDE = 1400  # px, of the long side: small print is still legible
JPEG_QUALITY = 85  # keeps a pencil tick, at about a third of a megabyte a scanned page


@dataclass(frozen=True, eq=False)
class SavedPicture:
    jpeg: bytes
    size: tuple[int, int]
    to_page: Transform
    to_pdf: Transform | None
    """From page coordinates to the PDF's user space. None for an image."""


def render_preview(page: SourcePage) -> Image.Image:
    """An image's page in colour, halved as often as it stays legible: a JPEG decodes so with no resampling."""
    halvings = max(0, math.floor(math.log2(_long_side(page) / MIN_PREVIEW_SIDE)))
    return Image.fromarray(page.render(0.5**halvings, colour=True).pixels)


def save_picture(page: SourcePage) -> SavedPicture:
    """The page as a colour JPEG with square pixels, LONG_SIDE long. An image is never enlarged across."""
    scale = LONG_SIDE / _long_side(page)
    raster = page.render(scale if page.unit == "pt" else min(scale, 1), colour=True)
    picture = Image.fromarray(raster.pixels)
    return SavedPicture(jpeg_of(picture, optimize=True), picture.size, raster.to_page, page.to_pdf)


def jpeg_of(picture: Image.Image, **options: Any) -> bytes:
    """A picture's JPEG data. Saving straight to a file, Pillow would not notice a write that a full disk cut short."""
    picture.save(data := io.BytesIO(), "JPEG", quality=JPEG_QUALITY, **options)
    return data.getvalue()


def picture_name(source: str, page: int) -> str:
    return f"{PurePath(source).stem}-p{page}.jpg"


def _long_side(page: SourcePage) -> float:
    return max(page.width, page.height * page.pixel_aspect)
