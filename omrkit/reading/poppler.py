"""Pages drawn by Poppler through pdf2image. Sizes, fields and text still come from PDFium."""

import math
from pathlib import Path
from typing import Any

from PIL import Image

from omrkit.errors import ReadError, UsageError, needs_extra
from omrkit.geometry import Transform
from omrkit.reading.decoding import on_paper
from omrkit.reading.pdf_page import PdfPage
from omrkit.reading.picture import Picture

# Most pages are drawn at half of this. Poppler moves lines and scans to whole pixels, so any coarser would shift boxes.
MAX_DPI = 450
MAX_PIXELS = 70_000_000  # A2 at that resolution, and under the size at which Pillow warns
TIME_LIMIT = 60  # seconds a drawing


def poppler_picture(page: PdfPage, content: Path | bytes, password: str | None) -> Picture:
    """A picture that runs Poppler for each resolution at which the page is drawn."""
    with needs_extra("poppler", "--renderer poppler"):
        import pdf2image
        from pdf2image import exceptions
    name, number = page.name, page.number
    scale = min(MAX_DPI / 72, math.sqrt(MAX_PIXELS / (page.width * page.height)))  # pixels a point
    dpi = 72 * scale * page.user_unit  # Poppler takes each unit for a point
    convert: Any = pdf2image.convert_from_path if isinstance(content, Path) else pdf2image.convert_from_bytes

    def decode(reduction: int, colour: bool, password: str | None = password) -> tuple[Image.Image, int]:
        choice = {"first_page": number, "last_page": number, "use_cropbox": True, "grayscale": not colour}
        try:
            images = convert(content, dpi / reduction, userpw=password, ownerpw=password, timeout=TIME_LIMIT, **choice)
        except (exceptions.PDFInfoNotInstalledError, exceptions.PopplerNotInstalledError) as problem:
            raise UsageError("--renderer poppler needs Poppler's programs: install poppler-utils") from problem
        except exceptions.PDFPopplerTimeoutError as problem:
            raise ReadError(f"{name} is past Poppler's limit of {TIME_LIMIT} s on page {number}") from problem
        except (exceptions.PDFPageCountError, exceptions.PDFSyntaxError):
            images = []
        if not images and password:  # a batch has one password, and some of its files may need none
            return decode(reduction, colour, None)
        if not images:
            raise ReadError(f"{name} is too damaged for Poppler at page {number}: try --renderer pdfium")
        return on_paper(images[0], colour), reduction

    return Picture(
        (math.ceil(page.width * scale), math.ceil(page.height * scale)), Transform.scaling(1 / scale), decode
    )
