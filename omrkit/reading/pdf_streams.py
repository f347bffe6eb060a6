"""Damage in the data of one PDF stream, as each of its filters lets it be seen."""

import re
from typing import Any

import pikepdf
from pikepdf import Name, Stream, StreamDecodeLevel

from omrkit.reading.fax import GROUP_3, GROUP_4, fax_damage
from omrkit.reading.flate import flate_damage
from omrkit.reading.jpeg import jpeg_damage
from omrkit.reading.limits import MAX_PIXELS
from omrkit.reading.pdf_keys import at, integer, listed, text

FAX_COLUMNS = 1728  # the default of /Columns
# Filters, by their long and short names.
FLATE = ("FlateDecode", "Fl")
JPEG = ("DCTDecode", "DCT")
FAX = ("CCITTFaxDecode", "CCF")
UNDONE_BY_QPDF = ("ASCII85Decode", "A85", "ASCIIHexDecode", "AHx", "LZWDecode", "LZW", "RunLengthDecode", "RL", *FLATE)
UNCHECKED = ("JPXDecode", "JBIG2Decode", "Crypt")  # any bytes are valid to an arithmetic decoder

_END_OF_LINE = re.compile(rb"\0+[\x01-\x1f]")  # with which Group 3 data starts, where it marks its lines


def filters_of(stream: Stream) -> list[str | None]:
    return [text(name) for name in listed(stream.get("/Filter"))]


def stream_damage(stream: Stream, data: bytes) -> str | None:
    """What is wrong with a stream's raw `data`, if anything. qpdf raises an error for what it cannot undo."""
    filters, parameters = filters_of(stream), dict(enumerate(listed(stream.get("/DecodeParms"))))
    for index, name in enumerate(filters):
        if name in JPEG:
            return jpeg_damage(data)
        if name in FAX:
            return _fax_damage(data, integer(stream.get("/Height")), parameters.get(index))
        if name not in UNDONE_BY_QPDF:
            return None if name in UNCHECKED else "part of its content is in an unknown encoding"
        if name in FLATE and ((damage := flate_damage(data)) or index + 1 == len(filters)):
            return damage
        with pikepdf.new() as scratch:
            data = Stream(scratch, data, Filter=Name(f"/{name}")).read_bytes(StreamDecodeLevel.specialized)
    return None


def _fax_damage(data: bytes, height: int, parameters: Any) -> str | None:
    """What libtiff finds wrong. It reads neither Group 4 that is padded to bytes nor Group 3 without ends of lines."""
    width, k = integer(at(parameters, "/Columns")) or FAX_COLUMNS, integer(at(parameters, "/K"))
    if not 0 < width * height <= MAX_PIXELS:
        return None
    if k < 0 and not at(parameters, "/EncodedByteAlign"):
        return fax_damage(data, (width, height), GROUP_4)
    if k >= 0 and _END_OF_LINE.match(data):
        return fax_damage(data, (width, height), GROUP_3, options=int(k > 0))
    return None
