"""A PDF's objects as qpdf reads them. PDFium has no call for most keys, and draws on past damage without a word."""

import io
import logging
from contextlib import suppress
from typing import BinaryIO

import pikepdf
import pypdfium2
import pypdfium2.raw as raw
from pikepdf import Dictionary

from omrkit.reading.decoding import CUT_SHORT
from omrkit.reading.pdf_damage import GARBLED, MISSING, QPDF_ERRORS, DamageChecker
from omrkit.reading.pdfium import ends_in_an_update

logging.getLogger("pikepdf").addHandler(logging.NullHandler())  # its complaints name no file


class PdfObjects:
    """Each page's dictionary and damage. Keep the file open, and hold PDFium's lock: pikepdf is no more thread-safe."""

    def __init__(self, file: BinaryIO, password: str | None, document: pypdfium2.PdfDocument) -> None:
        self._file, self._password = file, password
        self._copy: bytes | None = None
        self._file_damage = CUT_SHORT if ends_in_an_update(file) else None
        self._open(document)

    def _open(self, document: pypdfium2.PdfDocument) -> None:
        self._checkers: list[DamageChecker] = []
        with suppress(*QPDF_ERRORS):
            try:  # a batch has one password, and pikepdf warns where a file needs none
                pdf = pikepdf.open(self._file, inherit_page_attributes=False)
            except pikepdf.PasswordError:
                pdf = pikepdf.open(self._file, password=self._password or "", inherit_page_attributes=False)
            if len(pdf.pages) == len(document):
                self._checkers.append(DamageChecker(pdf, self._file))
            else:
                self._file_damage = "the file's list of pages is broken"
        if not self._checkers:
            self._add_copy(document)
        self.pdf = self._checkers[0].pdf

    def _add_copy(self, document: pypdfium2.PdfDocument) -> None:
        """Add a checker of the file as PDFium saves it: the two repair a file differently, and PDFium draws it."""
        if self._copy is None:
            document.save(copy := io.BytesIO(), flags=raw.FPDF_REMOVE_SECURITY)
            self._copy = copy.getvalue()
        file = io.BytesIO(self._copy)
        self._checkers.append(DamageChecker(pikepdf.open(file, inherit_page_attributes=False), file, is_repaired=True))

    def page(self, number: int) -> Dictionary:
        return self._checkers[0].pages[number - 1]

    def damage(self, document: pypdfium2.PdfDocument, number: int, *, with_jpegs: bool) -> str | None:
        """What a page has lost, if anything. `with_jpegs=False` leaves its JPEGs to a caller that decodes them."""
        first = self._checkers[0]
        found = first.on_page(number, with_jpegs)
        if not found and first.is_repaired and raw.FPDF_DocumentHasValidCrossReferenceTable(document):
            if len(self._checkers) == 1:  # PDFium has trusted a table that qpdf found wrong
                self._add_copy(document)
            found = self._checkers[1].on_page(number, with_jpegs)
        if found in (GARBLED, MISSING):  # qpdf complains of an object only once, and another page may share it
            self._open(document)
        return self._file_damage or found
