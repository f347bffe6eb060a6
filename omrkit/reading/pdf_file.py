"""A PDF, read a page at a time, so that the data of its pages does not pile up in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pypdfium2
import pypdfium2.raw as raw

from omrkit.errors import OmrkitError, ReadError, UsageError
from omrkit.reading.decoding import opened
from omrkit.reading.limits import check_pages
from omrkit.reading.page import SourceFile
from omrkit.reading.pdf_damage import QPDF_ERRORS
from omrkit.reading.pdf_objects import PdfObjects
from omrkit.reading.pdf_page import PdfPage
from omrkit.reading.pdfium import PDFIUM_LOCK, check_length, damage, open_document

# PDFium keeps every stream that it has read until the document is closed, so a long one is opened afresh now and then.
BYTES_PER_OPENING = 12_000_000
MIN_PAGES_PER_OPENING = 8  # since opening has its cost too
MAX_PAGES_PER_OPENING = 100
XFA_NOTICE_WORDS = ("please wait", "adobe reader", "acrobat reader")  # on the page that stands in for such a form


class PdfFile(SourceFile):
    content: Path | bytes

    def __init__(self, name: str, content: Path | bytes, password: str | None, renderer: str) -> None:
        self.name, self.content, self.password, self._renderer = name, content, password, renderer
        self._open_pages: list[PdfPage] = []
        self._loaded = 0
        check_length(name, content)
        with self._reading():
            self._document = open_document(name, content, password)
            self._file = opened(content)
            try:
                self.page_count = len(self._document)
                check_pages(name, self.page_count)
                if self.page_count < 1:
                    raise ReadError(f"{name} is not a readable PDF: it has no pages, and may be damaged")
                self._objects = PdfObjects(self._file, password, self._document)
                self._refuse_placeholder()
            except BaseException:
                self.close()
                raise
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        fitting = BYTES_PER_OPENING * self.page_count // size
        self._pages_per_opening = min(max(fitting, MIN_PAGES_PER_OPENING), MAX_PAGES_PER_OPENING)

    @contextmanager
    def _reading(self, part: str = "") -> Iterator[None]:
        """Hold PDFium's lock in the block, and turn the libraries' errors into a ReadError that ends in `part`."""
        with PDFIUM_LOCK:
            try:
                yield
            except OmrkitError:
                raise
            except (pypdfium2.PdfiumError, *QPDF_ERRORS) as problem:
                raise ReadError(f"{self.name} is not a readable PDF: {damage(self.content)}{part}") from problem

    def _refuse_placeholder(self) -> None:
        """Refuse a file whose pages only stand in for its real content, lest it be reported as having no boxes."""
        if "/Collection" in self._objects.pdf.Root and self._document.count_attachments():
            raise ReadError(f"{self.name} is a PDF portfolio: save the files that it holds, and pass those")
        if self._is_xfa_only():
            raise ReadError(
                f"{self.name} is an XFA-only form, which only Adobe's viewers can draw: print it to a PDF from there"
            )

    def _is_xfa_only(self) -> bool:
        kind = self._document.get_formtype()
        if kind != raw.FORMTYPE_XFA_FOREGROUND or self.page_count != 1:
            return bool(kind == raw.FORMTYPE_XFA_FULL)
        page = self._document[0]
        text = page.get_textpage().get_text_bounded().lower()
        has_fields = raw.FPDFPage_GetAnnotCount(page) > 0
        page.close()
        return not has_fields and any(words in text for words in XFA_NOTICE_WORDS)

    def page(self, number: int) -> PdfPage:
        with self._reading(f" at page {number}"):
            if not self._document.raw:
                raise UsageError(f"{self.name} is closed")
            if self._loaded >= self._pages_per_opening:
                old, self._document = self._document, open_document(self.name, self.content, self.password)
                self._loaded = 0
                self._close_if_idle(old)
            self._loaded += 1
            page = PdfPage(self.name, number, self._document[number - 1], self._objects, self._release)
            self._open_pages.append(page)
            if self._renderer == "poppler":
                from omrkit.reading.poppler import poppler_picture

                page.picture = poppler_picture(page, self.content, self.password)
            else:
                page.look_for_scan()
            page.look_for_damage()
            return page

    def _release(self, page: PdfPage) -> None:
        """Take note that a page has closed."""
        self._open_pages.remove(page)
        if page.document is not self._document:
            self._close_if_idle(page.document)

    def _close_if_idle(self, document: pypdfium2.PdfDocument) -> None:
        if all(page.document is not document for page in self._open_pages):
            document.close()

    def close(self) -> None:
        with PDFIUM_LOCK:
            for page in list(self._open_pages):
                page.close()
            self._file.close()
            self._document.close()
