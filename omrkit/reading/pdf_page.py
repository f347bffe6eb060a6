"""One page of a PDF: its place in user space, and its pixels."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pypdfium2
import pypdfium2.raw as raw
from pikepdf import Name

from omrkit.errors import ReadError, UsageError
from omrkit.geometry import Box, Pixels, Transform
from omrkit.reading.page import Raster, SourcePage, Window
from omrkit.reading.pdf_keys import at, listed
from omrkit.reading.pdf_objects import PdfObjects
from omrkit.reading.pdf_scan import Scan, check_blank_page, check_images, plain_jpeg_scan
from omrkit.reading.pdfium import PDFIUM_LOCK
from omrkit.reading.picture import Picture

SIZE_DIGITS = 2  # PDFium's sizes are 32-bit floats: 595.28 comes as 595.280029


class PdfPage(SourcePage):
    """`pdfium` is the pypdfium2 page and `document` its document; `dictionary` is the pikepdf page and `pdf` its
    document. Use them only under `PDFIUM_LOCK`."""

    unit = "pt"
    to_pdf: Transform
    is_plain_scan = False
    """Whether all that shows is one picture."""

    def __init__(
        self,
        name: str,
        number: int,
        pdfium: pypdfium2.PdfPage,
        objects: PdfObjects,
        on_close: Callable[["PdfPage"], None],
    ) -> None:
        self.name, self.number, self.pdfium = name, number, pdfium
        self._objects, self._on_close = objects, on_close
        self.pdf, self.dictionary = objects.pdf, objects.page(number)
        stated = self.dictionary.get("/UserUnit")
        self.user_unit = user_unit = float(stated) if isinstance(stated, int | Decimal) and stated > 0 else 1.0
        self.document: pypdfium2.PdfDocument = pdfium.pdf
        self.picture: Picture | None = None
        """What stands in for PDFium's drawing, if anything."""
        self._closed = False
        self.rotation = pdfium.get_rotation()
        turn = Transform.scaling(user_unit, -user_unit).then(Transform.rotation(self.rotation))
        x0, top, x1, bottom = turn.box(pdfium.get_bbox())  # the CropBox within the MediaBox, inherited or not
        self.width, self.height = round(x1 - x0, SIZE_DIGITS), round(bottom - top, SIZE_DIGITS)
        if not (0 < self.width < np.inf and 0 < self.height < np.inf):
            raise ReadError(f"{self.name} is not a readable PDF: page {number} has no area within its CropBox")
        self.to_pdf = turn.then(Transform.shift(-x0, -top)).inverse()

    def look_for_scan(self) -> None:
        check_images(self.name, self.number, self.pdfium)
        self.picture = plain_jpeg_scan(self.pdfium, self.dictionary, self.to_pdf.inverse())
        self.is_plain_scan = self.picture is not None

    def look_for_damage(self) -> None:
        self.damage = self._objects.damage(self.document, self.number, with_jpegs=not self.is_plain_scan)

    def render_without(self, objects: list[object], scale: float, region: Box) -> Raster:
        """A grey region as PDFium draws it with some of its page objects left out."""
        window = self._window(scale, region)
        with PDFIUM_LOCK:
            for handle in objects:
                raw.FPDFPageObj_SetIsActive(handle, False)
            try:
                return Raster(self._draw_with_pdfium(window, colour=False), window.to_page)
            finally:
                for handle in objects:
                    raw.FPDFPageObj_SetIsActive(handle, True)

    def has_widgets(self) -> bool:
        with PDFIUM_LOCK:
            return any(
                at(annotation, "/Subtype") == Name.Widget for annotation in listed(self.dictionary.get("/Annots"))
            )

    def hide_fields(self) -> bool:
        has_fields = False
        with PDFIUM_LOCK:
            for index in range(raw.FPDFPage_GetAnnotCount(self.pdfium)):
                annotation = raw.FPDFPage_GetAnnot(self.pdfium, index)
                if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET:
                    has_fields |= bool(raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN))
                raw.FPDFPage_CloseAnnot(annotation)
        return has_fields

    def _draw(self, window: Window, colour: bool) -> Pixels:
        if isinstance(scan := self.picture, Scan):
            try:
                return scan.draw(window, colour)
            except Exception:  # PDFium forgives some faults of scanners, and shows what it can of a damaged JPEG
                self.picture = None
            finally:
                self.damage = self.damage or scan.jpeg.damage
        elif self.picture:
            return self.picture.draw(window, colour)
        pixels = self._draw_with_pdfium(window, colour)
        if window.is_whole_page and pixels.min() == pixels.max():
            with PDFIUM_LOCK:
                check_blank_page(self.name, self.number, self.pdfium)
        return pixels

    def _draw_with_pdfium(self, window: Window, colour: bool) -> Pixels:
        pixels = np.full((window.height, window.width, 3 if colour else 1), 255, np.uint8)
        layout = raw.FPDFBitmap_BGR if colour else raw.FPDFBitmap_Gray
        flags = raw.FPDF_ANNOT | (raw.FPDF_REVERSE_BYTE_ORDER if colour else 0)
        place = (-window.left, -window.top, window.page_width, window.page_height, 0, flags)
        with PDFIUM_LOCK:
            if self._closed:
                raise UsageError(f"page {self.number} of {self.name} is closed")
            bitmap = raw.FPDFBitmap_CreateEx(window.width, window.height, layout, pixels.ctypes.data, pixels.strides[0])
            raw.FPDF_RenderPageBitmap(bitmap, self.pdfium, *place)
            if self.document.formenv:
                raw.FPDF_FFLDraw(self.document.formenv, bitmap, self.pdfium, *place)
            raw.FPDFBitmap_Destroy(bitmap)
        return pixels if colour else pixels[..., 0]

    def close(self) -> None:
        with PDFIUM_LOCK:
            if not self._closed:
                self._closed, self.picture = True, None
                self.pdfium.close()
                self._on_close(self)
