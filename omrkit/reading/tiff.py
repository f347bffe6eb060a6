"""A TIFF's pages. Pillow decodes each as a file of its own, since its own walk from page to page takes quadratic
time, ends quietly where a file is cut short, and carries one page's resolution over to the next."""

import io
import struct
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from omrkit.reading.decoding import CutShortError, decoding, opened, white_level
from omrkit.reading.fax import GROUP_3, GROUP_4, RUN_LENGTH, fax_damage
from omrkit.reading.flate import flate_damage
from omrkit.reading.images import APPLIED_ORIENTATION, ImagePage
from omrkit.reading.jpeg import jpeg_damage
from omrkit.reading.limits import check_pages, check_pixels
from omrkit.reading.page import SourceFile

THUMBNAIL_OR_MASK = 0b101  # the bits of NewSubfileType for what is no page
LAYOUT_TAGS = range(256, 340)  # those that say how the pixels are stored
VALUE_BYTES = {3: 2, 4: 4, 5: 8, 16: 8}  # by type: short, long, rational and long8
MIN_IS_WHITE = 0  # a value of the photometric tag
TWELVE_BITS = 4095  # the least range that is assumed, lest a blank page's noise be stretched into ink
JPEG = 7  # a value of the compression tag
DEFLATE = (8, 32946)  # likewise


class TiffFile(SourceFile):
    content: Path | bytes

    def __init__(self, name: str, content: Path | bytes) -> None:
        self.name, self.content = name, content
        with opened(content) as file, decoding(name, "TIFF"):
            self._headers = _page_headers(name, file)
        self.page_count = len(self._headers)

    def page(self, number: int) -> ImagePage:
        with decoding(self.name, "TIFF"), opened(self.content) as file:
            with_header: Any = _WithHeader(file, self._headers[number - 1])
            image: Any = TiffImageFile(with_header)
            tags = image.tag_v2
            check_pixels(self.name, number, *image.size)
            if image.use_load_libtiff:  # which would print its own complaint
                starts, lengths = tags.get(Tag.StripOffsets), tags.get(Tag.StripByteCounts)
                if starts and lengths and starts[-1] + lengths[-1] > file.seek(0, io.SEEK_END):
                    raise CutShortError
            damage = _damage(file, tags)
            orientation = tags.get(Tag.Orientation)
            image.load()
            image.info[APPLIED_ORIENTATION] = orientation
            _set_depth(image, tags)
            page = ImagePage(self.name, number, image)
            page.damage = damage
            return page


def _set_depth(image: Image.Image, tags: Any) -> None:
    """Put right what Pillow makes of 16 bits a sample, of which a scanner may use only 12."""
    if image.mode.startswith("I;16") and tags.get(Tag.PhotometricInterpretation) == MIN_IS_WHITE:
        deep = np.asarray(image)  # Pillow inverts only shallower pictures
        image.paste(Image.fromarray(int(white_level(max(deep.max(), TWELVE_BITS))) - deep))
    elif image.mode == "RGB" and tags[Tag.BitsPerSample][0] == 16:
        high = np.asarray(image)  # Pillow keeps only the high bytes
        white = int(white_level(max(int(high.max()) << 8, TWELVE_BITS))) >> 8
        image.paste(Image.fromarray(high * np.uint8(255 // white)))


def _damage(file: IO[bytes], tags: Any) -> str | None:
    """What is wrong with a page's strips, where Pillow would decode on past it."""
    code, width, height = tags.get(Tag.Compression), tags[Tag.ImageWidth], tags[Tag.ImageLength]
    if code not in (RUN_LENGTH, GROUP_3, GROUP_4, JPEG, *DEFLATE):
        return None
    rows = min(tags.get(Tag.RowsPerStrip) or height, height)
    starts, lengths = tags.get(Tag.StripOffsets, ()), tags.get(Tag.StripByteCounts, ())
    for index, (start, length) in enumerate(zip(starts, lengths, strict=False)):
        file.seek(start)
        strip = file.read(length)
        if code == JPEG:  # the tables are a JPEG with no picture, whose end gives way to the strip
            damage = jpeg_damage(tags.get(Tag.JPEGTables, strip[:4])[:-2] + strip[2:])
        elif code in DEFLATE:
            damage = flate_damage(strip)
        else:
            size = (width, min(rows, height - index * rows))
            damage = fax_damage(strip, size, code, tags.get(Tag.T4Options, 0), tags.get(Tag.FillOrder, 1))
        if damage:
            return damage
    return None


def _page_headers(name: str, file: IO[bytes]) -> list[bytes]:
    """For each page, the header that the file would have if that page came first."""
    size = file.seek(0, io.SEEK_END)

    def read(start: int, length: int) -> bytes:
        if start + length > size:
            raise CutShortError
        file.seek(start)
        return file.read(length)

    order, big = "<" if read(0, 2) == b"II" else ">", b"+" in read(2, 2)
    codes = ("Q", "HHQQ", "Q") if big else ("H", "HHLL", "L")
    count, entry, pointer = (struct.Struct(order + code) for code in codes)
    signature = read(0, pointer.size)
    (offset,) = pointer.unpack(read(pointer.size, pointer.size))
    is_page: dict[int, bool] = {}
    while offset and offset not in is_page:  # a chain that loops has ended
        check_pages(name, len(is_page) + 1)
        table = read(offset + count.size, count.unpack(read(offset, count.size))[0] * entry.size + pointer.size)
        is_page[offset] = True
        for tag, kind, values, value in entry.iter_unpack(table[: -pointer.size]):
            length = values * VALUE_BYTES.get(kind, 0)
            if tag in LAYOUT_TAGS and length > pointer.size and value + length > size:
                raise CutShortError
            if tag == Tag.NewSubfileType and length <= pointer.size:
                flags = value >> 8 * (pointer.size - length) if order == ">" else value
                is_page[offset] = not flags & THUMBNAIL_OR_MASK
        (offset,) = pointer.unpack(table[-pointer.size :])
    if not is_page:
        raise CutShortError  # a writer that was stopped leaves this pointer at zero
    starts = [start for start in is_page if is_page[start]] or list(is_page)
    return [signature + pointer.pack(start) for start in starts]


class _WithHeader:
    """A file whose first bytes read as `header`."""

    def __init__(self, file: IO[bytes], header: bytes) -> None:
        self._file, self._header = file, header

    def read(self, length: int = -1) -> bytes:
        start = self._file.tell()
        data = self._file.read(length)
        replaced = self._header[start : start + len(data)]
        return replaced + data[len(replaced) :]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
