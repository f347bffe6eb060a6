"""A copy of a PDF with each box as a Square annotation that any viewer shows."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import pypdfium2
import pypdfium2.raw as raw

from omrkit.drawing import CHECKED, Colour, colour_of
from omrkit.errors import ReadError
from omrkit.reading.pdfium import PDFIUM_LOCK, open_document
from omrkit.results import Checkbox, Page

LINE_SHARE = 0.1  # of a box's shorter side: 1 pt for the usual box, and in proportion where a unit is not a point
FRAME_WIDTH = 1.5  # in lines, from the box to the annotation's edge: so the outline leaves the print visible
CORNER_SIDE = 6  # in lines, of the triangle on a checked box
AUTHOR = "omrkit"
TRAILER_BYTES = 64  # enough for "startxref", the offset and "%%EOF"


def write_annotated_pdf(
    name: str,
    content: Path | bytes,
    password: str | None,
    pages: Sequence[Page],
    target: BinaryIO,
    comment: bytes = b"",
) -> None:
    """Write the PDF `content` to `target`, which must be readable too, with the boxes of `pages` marked.

    Text, fields, other annotations and encryption stay as they are. `comment` goes into the file's last lines.
    """
    with PDFIUM_LOCK, closing(open_document(name, content, password, forms=False)) as document:
        try:
            for page in pages:
                if page.checkboxes:
                    with closing(document[page.number - 1]) as pdf_page:
                        for box in page.checkboxes:
                            _annotate(pdf_page, box)
            _save(document, target)
        except pypdfium2.PdfiumError as problem:
            raise ReadError(f"{name} cannot be annotated: it is too damaged to be saved again") from problem
    target.seek(-TRAILER_BYTES, os.SEEK_END)
    before, keyword, after = target.read().rpartition(b"startxref")
    target.seek(-TRAILER_BYTES, os.SEEK_END)
    target.write(b"%b%%%b\r\n%b%b" % (before, comment, keyword, after))  # here it shifts no object


def _annotate(page: pypdfium2.PdfPage, box: Checkbox) -> None:
    assert box.pdf_rect
    left, bottom, right, top = box.pdf_rect
    line = LINE_SHARE * min(right - left, top - bottom)
    margin, side = FRAME_WIDTH * line, CORNER_SIDE * line
    left, bottom, right, top = left - margin, bottom - margin, right + margin, top + margin
    annotation = raw.FPDFPage_CreateAnnot(page, raw.FPDF_ANNOT_SQUARE)
    if not annotation:
        raise pypdfium2.PdfiumError("no annotation was made")
    raw.FPDFAnnot_SetRect(annotation, raw.FS_RECTF(left, top, right, bottom))
    raw.FPDFAnnot_SetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *colour_of(box), 255)
    raw.FPDFAnnot_SetBorder(annotation, 0, 0, line)
    raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_PRINT)
    raw.FPDFAnnot_SetStringValue(annotation, b"T", _wide_string(AUTHOR))
    raw.FPDFAnnot_SetStringValue(annotation, b"Contents", _wide_string(_description(box)))
    # Viewers need not draw an annotation that has no appearance stream. PDFium makes /Rect the stream's space.
    frame = f"{left + line / 2:.3f} {bottom + line / 2:.3f} {right - left - line:.3f} {top - bottom - line:.3f} re"
    drawing = f"{_rgb(colour_of(box))} RG {line:.3f} w [{f'{2 * line:.3f}' * box.needs_review}] 0 d {frame} S"
    if box.checked:  # a filled corner, so that the state shows without colour and the mark stays visible
        corner = f"{right:.3f} {top:.3f} m {right - side:.3f} {top:.3f} l {right:.3f} {top - side:.3f} l"
        drawing += f" {_rgb(CHECKED)} rg {corner} f"
    raw.FPDFAnnot_SetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, _wide_string(f"q {drawing} Q"))
    raw.FPDFPage_CloseAnnot(annotation)


def _description(box: Checkbox) -> str:
    state = f"{'checked' if box.checked else 'unchecked'} ({box.confidence:.0%}{', needs review' * box.needs_review})"
    return ": ".join(filter(None, (box.question, box.caption, state)))


def _rgb(colour: Colour) -> str:
    return " ".join(f"{part / 255:.3f}" for part in colour)


def _wide_string(text: str) -> Any:
    return ctypes.cast(ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le", "replace")), raw.FPDF_WIDESTRING)


def _save(document: pypdfium2.PdfDocument, target: BinaryIO) -> None:
    """Write the document to `target`. The callback of pypdfium2's `save` would lose the error of a full disk."""
    problems: list[OSError] = []

    def write(_: object, data: int, size: int) -> bool:
        try:
            target.write(ctypes.string_at(data, size))
        except OSError as problem:
            problems.append(problem)
        return not problems

    writer = raw.FPDF_FILEWRITE(version=1)
    writer.WriteBlock = type(writer.WriteBlock)(write)
    saved = raw.FPDF_SaveAsCopy(document, writer, 0)
    if problems:
        raise problems[0]
    if not saved:
        raise pypdfium2.PdfiumError("the copy was not saved")
