"""The picture of a page that goes into a dataset or a review."""

import io
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from PIL import Image

from omrkit.geometry import Transform
from omrkit.reading import Raster, SourcePage

LONG_SIDE = 2200  # px: a Letter page at 200 dpi, which is as close as detection and training usually look
SHORTEST_PREVIEW_SIDE = 1400  # px, of the long side: small print is still legible
JPEG_QUALITY = 85  # keeps a pencil tick, at about a third of a megabyte a scanned page


@dataclass(frozen=True, eq=False)
class SavedPicture:
    jpeg: bytes
    size: tuple[int, int]
    to_page: Transform
    to_pdf: Transform | None
    """From page coordinates."""


def render_picture(page: SourcePage) -> Raster:
    """In colour, with square pixels. An image is never enlarged across."""
    scale = LONG_SIDE / max(page.width, page.height * page.pixel_aspect)
    return page.render(scale if page.unit == "pt" else min(scale, 1), colour=True)


def render_preview(page: SourcePage) -> Raster:
    """Likewise, to be looked at. A large image is halved where that suits, which a JPEG's decoder does for nothing."""
    side = max(page.width, page.height * page.pixel_aspect)
    halved = [factor for factor in (2, 4, 8) if SHORTEST_PREVIEW_SIDE <= side / factor <= LONG_SIDE]
    return page.render(1 / halved[0], colour=True) if halved else render_picture(page)


def save_picture(page: SourcePage) -> SavedPicture:
    raster = render_picture(page)
    picture = Image.fromarray(raster.pixels)
    return SavedPicture(jpeg_of(picture, optimize=True), picture.size, raster.to_page, page.to_pdf)


def jpeg_of(picture: Image.Image, **options: Any) -> bytes:
    """Not straight into a file, where Pillow does not notice a write that a full disk cut short."""
    picture.save(data := io.BytesIO(), "JPEG", quality=JPEG_QUALITY, **options)
    return data.getvalue()


def picture_name(source: str, page: int) -> str:
    return f"{PurePath(source).stem}-p{page}.jpg"
