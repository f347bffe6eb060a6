"""Spoiled lines in fax data. PDFium draws on past them in silence, and Pillow turns libtiff's warnings off, so the
libtiff that Pillow has loaded decodes the data once more, to bits, with handlers of our own."""

import ctypes
import io
import struct
from ctypes import CFUNCTYPE, c_char_p, c_int, c_int64, c_ssize_t, c_uint32, c_uint64, c_void_p
from functools import cache

from PIL import Image

# TIFF's numbers for the fax codes.
RUN_LENGTH = 2
GROUP_3 = 3
GROUP_4 = 4

CLOSING_ROWS = 8  # a Group 3 page ends in six empty lines, which some writers count as rows

_Transfer = CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, c_ssize_t)
_Seek = CFUNCTYPE(c_uint64, c_void_p, c_int64, c_int)
_Ask = CFUNCTYPE(c_uint64, c_void_p)
_Handler = CFUNCTYPE(c_int, c_void_p, c_void_p, c_char_p, c_char_p, c_void_p)
_PROTOTYPES = {
    "TIFFOpenOptionsAlloc": (c_void_p, []),
    "TIFFOpenOptionsSetErrorHandlerExtR": (None, [c_void_p, _Handler, c_void_p]),
    "TIFFOpenOptionsSetWarningHandlerExtR": (None, [c_void_p, _Handler, c_void_p]),
    "TIFFOpenOptionsFree": (None, [c_void_p]),
    "TIFFClientOpenExt": (
        c_void_p,
        [c_char_p, c_char_p, c_void_p, _Transfer, _Transfer, _Seek, _Ask, _Ask, c_void_p, c_void_p, c_void_p],
    ),
    "TIFFReadEncodedStrip": (c_ssize_t, [c_void_p, c_uint32, c_void_p, c_ssize_t]),
    "TIFFSetErrorHandler": (c_void_p, [c_void_p]),
    "TIFFClose": (None, [c_void_p]),
}


def fax_damage(data: bytes, size: tuple[int, int], code: int, options: int = 0, fill_order: int = 1) -> str | None:
    """What is wrong with one strip of fax data, if anything. The other arguments are its TIFF tags."""
    width, rows = size
    if code == GROUP_3:
        rows -= CLOSING_ROWS
    if rows < 1 or not (libtiff := _libtiff()):
        return None
    file = io.BytesIO(_as_tiff(data, width, rows, code, options, fill_order))
    length, complaints = len(file.getbuffer()), []

    @_Handler
    def note(tiff: int, user: int, module: bytes, message: bytes, arguments: int) -> int:
        complaints.append(message)
        return 1  # dealt with: print nothing

    read = _Transfer(lambda _, to, count: file.readinto((ctypes.c_char * count).from_address(to)))
    seek, close, size_of = _Seek(lambda _, *place: file.seek(*place)), _Ask(lambda _: 0), _Ask(lambda _: length)
    handlers = libtiff.TIFFOpenOptionsAlloc()
    libtiff.TIFFOpenOptionsSetErrorHandlerExtR(handlers, note, None)
    libtiff.TIFFOpenOptionsSetWarningHandlerExtR(handlers, note, None)
    tiff = libtiff.TIFFClientOpenExt(b"", b"rm", None, read, read, seek, close, size_of, None, None, handlers)
    libtiff.TIFFOpenOptionsFree(handlers)
    if tiff:
        bits = ctypes.create_string_buffer((width + 7) // 8 * rows)
        libtiff.TIFFReadEncodedStrip(tiff, 0, bits, len(bits))
        libtiff.TIFFClose(tiff)
    return "its fax data has spoiled lines" if complaints else None


def _as_tiff(data: bytes, width: int, rows: int, code: int, options: int, fill_order: int) -> bytes:
    # Width, length, compression, min-is-white, fill order, the strip's start and bytes, and Group 3's options.
    tags = {256: width, 257: rows, 259: code, 262: 0, 266: fill_order, 273: 8, 279: len(data)}
    tags |= {292: options} if code == GROUP_3 else {}
    entries = b"".join(struct.pack("<HHLL", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<L", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)


@cache
def _libtiff() -> ctypes.CDLL | None:
    """Pillow's libtiff. None where Pillow keeps it to itself, as on Windows, or has one before 4.5."""
    library = ctypes.CDLL(Image.core.__file__)
    if not hasattr(library, "TIFFClientOpenExt"):
        return None
    for name, prototype in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = prototype
    library.TIFFSetErrorHandler(None)  # or Pillow's own decoding prints a line for each spoiled one
    return library
