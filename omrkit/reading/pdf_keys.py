"""The few dictionary keys that matter here and that PDFium has no call for.

A second PDF library would double the start-up time and repair damaged files in its own way. So the file's bytes are
searched once for signs of these keys, which nearly always rules them out. Where it cannot, PDFium writes a copy,
in which every dictionary is plain text, and the key is read from that. The caller holds the lock.
"""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pypdfium2

CHUNK_BYTES = 1 << 18
OVERLAP_BYTES = 128  # more than any match, so that none is lost between two chunks
REMEMBERED_FILES = 4  # a worker opens a long file again for each run of its pages

_SIGNS = re.compile(
    rb"/(?:UserUnit|ObjStm|SMask(?!\s*/None)|Mask\b|ColorTransform(?!\s+1)"
    rb"|(?:Collection|OC)(?=\s*<<\s*/|\s+\d+\s+\d+\s+R)"  # with its value, or compressed data would hold /OC by chance
    rb"|Decode\b(?!\s*\[(?:\s*0(?:\.0*)?\s+1(?:\.0*)?)+\s*\]))"
)
_IMAGE_EFFECTS = {b"/SMask", b"/Mask", b"/OC", b"/ColorTransform", b"/Decode"}
_USER_UNIT = re.compile(rb"/UserUnit\s*([-+.\d]+)(\s+0\s+R)?")


@dataclass(frozen=True)
class Survey:
    has_user_units: bool
    is_portfolio: bool
    has_image_effects: bool
    """Whether some image may look other than its stored pixels: masked, inverted or on a layer."""


class _Search(io.RawIOBase):
    """A file that keeps, of all that is written to it, only the signs."""

    def __init__(self) -> None:
        self._signs: set[bytes] = set()
        self._tail = b""

    def write(self, data: "bytes | memoryview") -> int:  # type: ignore[override]
        text = self._tail + bytes(data)
        settled = max(0, len(text) - OVERLAP_BYTES)
        self._signs.update(match[0] for match in _SIGNS.finditer(text) if match.start() < settled)
        self._tail = text[settled:]
        return len(data)

    def signs(self) -> frozenset[bytes]:
        return frozenset(self._signs.union(_SIGNS.findall(self._tail)))


def signs_in(content: Path | bytes) -> frozenset[bytes]:
    """The signs that stand in the file's own bytes. This needs no lock."""
    if isinstance(content, bytes):
        return frozenset(_SIGNS.findall(content))
    status = content.stat()
    return _signs_in_file(content, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(REMEMBERED_FILES)
def _signs_in_file(path: Path, *version: int) -> frozenset[bytes]:
    search = _Search()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            search.write(chunk)
    return search.signs()


def survey(document: pypdfium2.PdfDocument, signs: frozenset[bytes]) -> Survey:
    has_image_effects = bool(signs & _IMAGE_EFFECTS)  # a stream's dictionary is never inside an object stream
    if signs & {b"/ObjStm", b"/Collection"}:
        document.save(search := _Search())
        signs = search.signs()
    return Survey(
        b"/UserUnit" in signs, b"/Collection" in signs and document.count_attachments() > 0, has_image_effects
    )


def user_unit(document: pypdfium2.PdfDocument, index: int) -> float:
    """A page's points to the unit."""
    with pypdfium2.PdfDocument.new() as alone:
        alone.import_pages(document, [index])
        alone.save(copy := io.BytesIO())
    text = copy.getvalue()
    match = _USER_UNIT.search(text)
    if match and match[2]:
        match = re.search(rb"\n%b 0 obj\s*([-+.\d]+)" % re.escape(match[1]), text)
    return float(match[1]) if match and float(match[1]) > 0 else 1.0
