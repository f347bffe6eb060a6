"""PDFium's one lock, and opening a document under it."""

import logging
import os
import re
import sys
import threading
from pathlib import Path
from typing import IO

import pypdfium2
import pypdfium2.raw as raw

from omrkit.errors import ReadError
from omrkit.reading.decoding import CUT_SHORT, opened
from omrkit.reading.kinds import HEAD_BYTES

PDFIUM_LOCK = threading.RLock()
"""Hold it for every call into PDFium, which is not thread-safe even across documents. Close what you open before
you let go: the garbage collector would do it later, in any thread and without the lock."""

END = b"%%EOF"
TAIL_BYTES = 1024  # within which a whole PDF has that marker

if hasattr(os, "register_at_fork"):  # a child must not inherit PDFium in the middle of a call
    os.register_at_fork(
        before=PDFIUM_LOCK.acquire, after_in_parent=PDFIUM_LOCK.release, after_in_child=PDFIUM_LOCK.release
    )

# Its advice to rebuild PDFium does not apply: a form that has ordinary fields beside its XFA is read from those.
logging.getLogger("pypdfium2._helpers.document").addFilter(lambda record: "without XFA" not in record.getMessage())


def open_document(name: str, content: Path | bytes, password: str | None, forms: bool = True) -> pypdfium2.PdfDocument:
    """With `forms`, its fields are drawn, for which PDFium may rewrite their appearances. The caller holds the lock."""
    document = _load(content, password)
    if document is None and password:  # a batch has one password, and some of its files may need none
        document = _load(content, None)
    if document is None:
        raise ReadError(_why_not(name, content, password, raw.FPDF_GetLastError()))
    if forms:
        document.init_forms()
    if document.formenv:
        raw.FPDF_RemoveFormFieldHighlight(document.formenv)
    return document


def _load(content: Path | bytes, password: str | None) -> pypdfium2.PdfDocument | None:
    secret = password.encode(errors="surrogateescape") if password else None
    if isinstance(content, Path):  # not through pypdfium2, which fails on a name that is not valid UTF-8
        handle = raw.FPDF_LoadDocument(os.fsencode(content), secret)
    else:
        handle = raw.FPDF_LoadMemDocument64(content, len(content), secret)  # the caller keeps the bytes alive
    return pypdfium2.PdfDocument(handle) if handle else None


def _why_not(name: str, content: Path | bytes, password: str | None, code: int) -> str:
    if code == raw.FPDF_ERR_PASSWORD:
        return f"{name} is encrypted" + (", and the password is wrong" if password else ": pass --password")
    if code == raw.FPDF_ERR_SECURITY:
        return f"{name} is encrypted with a certificate or rights management: save a copy without that protection"
    if code == raw.FPDF_ERR_FILE:
        return f"{name} cannot be read: it was moved or locked while it was open"
    return f"{name} is not a readable PDF: {damage(content)}"


def check_length(name: str, content: Path | bytes) -> None:
    """PDFium opens the first part of a linearized file, and then draws the pages that it lacks as blank paper."""
    with opened(content) as file:
        stated = re.search(rb"<<[^>]*/Linearized[^>]*/L\s+(\d+)", file.read(HEAD_BYTES))
        if stated and file.seek(0, os.SEEK_END) < int(stated[1]) and damage(content) == CUT_SHORT:
            raise ReadError(f"{name} is not a readable PDF: {CUT_SHORT}")


def damage(content: Path | bytes) -> str:
    with opened(content) as file:
        return "the file is damaged" if END in _tail(file, TAIL_BYTES) else CUT_SHORT


def ends_in_an_update(file: IO[bytes]) -> bool:
    """Whether objects follow the last whole revision. The file then reads as it was before it was filled in."""
    tail = _tail(file, TAIL_BYTES)
    _, end, rest = (tail if END in tail else _tail(file, sys.maxsize)).rpartition(END)
    return bool(end) and b"startxref" not in rest and re.search(rb"\d \d+ obj", rest) is not None


def _tail(file: IO[bytes], length: int) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - length))
    return file.read()
