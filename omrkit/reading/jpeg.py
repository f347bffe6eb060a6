"""JPEG data, decoded at a fraction of its size. simplejpeg passes on libjpeg's warnings, which Pillow drops."""

import io
import math
import re

import simplejpeg
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from omrkit.reading.decoding import on_paper

SMALLEST = 8  # the reduction at which a JPEG decodes fastest
CORRUPT = "its JPEG data is corrupt"

_LOSS = re.compile(
    "Corrupt JPEG data(?!: bad ICC)|Premature end|progressi|Unsupported marker|Invalid JPEG file|Invalid component"
    "|Bogus|was not defined|contains no image"
)
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
_END = b"\xff\xd9"  # the marker that closes a picture
_RESTARTS = range(0xD0, 0xD8)  # the codes of restart markers


class Jpeg:
    def __init__(self, data: bytes) -> None:
        self.header = JpegImageFile(io.BytesIO(data))
        self.damage: str | None = None
        """Known once it has been decoded."""
        self._data = data

    def decode(self, reduction: int, colour: bool) -> tuple[Image.Image, int]:
        """A `Decoder`. For grey it leaves out the colour planes."""
        width, height = (math.ceil(side / reduction) for side in self.header.size)
        try:
            pixels = simplejpeg.decode_jpeg(self._data, "RGB" if colour else "GRAY", min_width=width, min_height=height)
        except ValueError as warning:
            self.damage = _loss(self._data, str(warning))
        else:
            if self.header.mode != "CMYK":
                return Image.fromarray(pixels if colour else pixels[..., 0]), reduction
        image = JpegImageFile(io.BytesIO(self._data))  # Pillow decodes on past a warning, and knows Adobe's CMYK
        least = max(1, image.width // reduction), max(1, image.height // reduction)
        drafted = image.draft("RGB" if colour else "L", least)
        image.load()
        return on_paper(image, colour), round(self.header.width / drafted[1][2]) if drafted else 1


def jpeg_damage(data: bytes) -> str | None:
    """What is wrong with a JPEG that another library decodes, if anything."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1, min_factor=SMALLEST)
    except ValueError as warning:
        return _loss(data, str(warning))
    return None


def _loss(data: bytes, warning: str) -> str | None:
    """The damage that a warning of libjpeg's stands for. It also warns of habits that cost no pixel."""
    if spare := _SPARE_BYTES.search(warning):
        count, marker = int(spare[1]), int(spare[2], 16)
        if marker == _END[1]:  # a decoder that lost its place ends early, but scanners also pad their data
            end = data.rfind(_END)
            return CORRUPT if len(set(data[end - count : end])) > 1 else None
        return CORRUPT if marker in _RESTARTS else None
    return CORRUPT if _LOSS.search(warning) else None
