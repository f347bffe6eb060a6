"""What a PDF's own text says about its boxes."""

from omrkit.reading.pdf_page import PdfPage
from omrkit.results import Checkbox
from omrkit.text.pdf_characters import Characters


def with_box_characters(page: PdfPage, characters: Characters, seen: list[Checkbox]) -> list[Checkbox]:
    """The boxes that were seen on a page, less those that its text shows to be letters. Call it under the lock."""
    if not characters.is_legible:
        return seen
    rectangles = page.to_pdf.boxes([box.bbox for box in seen]).tolist()
    return [box for box, at in zip(seen, rectangles, strict=True) if not characters.is_letter_at(at)]
