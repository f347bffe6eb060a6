"""A TIFF's pages. Pillow decodes each as a file of its own, since its own walk from page to page takes quadratic
time, ends quietly where a file is cut short, and carries one page's resolution over to the next."""

import io
import struct
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from omrkit.reading.decoding import CutShortError, decoding, opened
from omrkit.reading.images import APPLIED_ORIENTATION, ImagePage
from omrkit.reading.limits import check_pages, check_pixels
from omrkit.reading.page import SourceFile

SUBFILE_TYPE, THUMBNAIL_OR_MASK = 254, 0b101  # the tag, and its bits for what is no page
LAYOUT_TAGS = range(256, 340)  # those that say how the pixels are stored
VALUE_BYTES = {3: 2, 4: 4, 5: 8, 16: 8}  # by type: short, long, rational and long8
MIN_IS_WHITE = 0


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
                starts, lengths = tags.get(TiffImagePlugin.STRIPOFFSETS), tags.get(TiffImagePlugin.STRIPBYTECOUNTS)
                if starts and lengths and starts[-1] + lengths[-1] > file.seek(0, io.SEEK_END):
                    raise CutShortError
            orientation = tags.get(ExifTags.Base.Orientation)
            image.load()
            image.info[APPLIED_ORIENTATION] = orientation
            if image.mode.startswith("I;16") and tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == MIN_IS_WHITE:
                image.paste(Image.fromarray(~np.asarray(image)))  # Pillow inverts only shallower pictures
            return ImagePage(self.name, number, image)


def _page_headers(name: str, file: IO[bytes]) -> list[bytes]:
    """For each page, the header that the file would have if that page came first."""
    size = file.seek(0, io.SEEK_END)

    def read(start: int, length: int) -> bytes:
        if start + length > size:
            raise CutShortError
        file.seek(start)
        return file.read(length)

    order, big = "<" if read(0, 2) == b"II" else ">", b"+" in read(2, 2)
    count, entry, pointer = (
        struct.Struct(order + code) for code in (("Q", "HHQQ", "Q") if big else ("H", "HHLL", "L"))
    )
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
            if tag == SUBFILE_TYPE and length <= pointer.size:
                is_page[offset] = (
                    not (value >> 8 * (pointer.size - length) if order == ">" else value) & THUMBNAIL_OR_MASK
                )
        (offset,) = pointer.unpack(table[-pointer.size :])
    if not is_page:
        raise CutShortError  # a writer that was stopped leaves this pointer at zero
    return [signature + pointer.pack(start) for start in [start for start in is_page if is_page[start]] or is_page]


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
