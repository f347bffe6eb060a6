"""One page's findings become its result: merged with its fields, linked into questions, in reading order."""

from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from omrkit.geometry import Box, Floats, Transform, as_boxes, carried, centres, holds
from omrkit.inference.findings import PageFindings
from omrkit.inference.prepare import USUAL_LONG_SIDE, page_scale
from omrkit.questions.linking.grouping import grouped
from omrkit.questions.linking.ranker import bundled_weights
from omrkit.questions.order import reading_order
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox, Group, Page
from omrkit.text.skew import deskewing

if TYPE_CHECKING:
    from omrkit.reading.pdf_page import PdfPage
    from omrkit.text.ocr_models import OcrModels
    from omrkit.text.phrases import PageText

FEW_CAPTIONS = 0.5  # the share of boxes under which a page's text is taken for a stamp on a scan


def build_page(page: SourcePage, findings: PageFindings, ocr: "OcrModels | None" = None) -> Page:
    """The result for a page on which the boxes have been found. With `ocr`, a page with no text of its own is read."""
    boxes = [
        Checkbox(page.number, found.page_box, found.checked, found.confidence, needs_review=found.needs_review)
        for found in findings.boxes
    ]
    if page.to_pdf:
        boxes = _with_own_boxes(cast("PdfPage", page), boxes)
    boxes, groups, order = _linked(page, boxes, findings, ocr) if boxes else ([], [], [])
    if page.damage:
        boxes = [replace(box, needs_review=True) for box in boxes]
    result = Page(
        page.number,
        page.width,
        page.height,
        page.unit,
        page.rotation,
        checkboxes=tuple(boxes),
        weak_candidates=_unseen(findings.weak_candidates, boxes),
        groups=tuple(groups),
        damage=page.damage,
    )
    return result.with_checkboxes([boxes[at] for at in order], order)


def whole_page(page: SourcePage, kept: Raster | None) -> Raster:
    """The whole page at the usual working scale, which detection has mostly drawn already."""
    return kept or page.render(page_scale(page, USUAL_LONG_SIDE))


def text_layer(page: "PdfPage", page_boxes: Floats, raster: Raster | None) -> "PageText | None":
    """A PDF page's own text, if it has any that can be read."""
    from omrkit.reading.pdfium import PDFIUM_LOCK
    from omrkit.text.pdf_characters import Characters
    from omrkit.text.pdf_layer import pdf_text

    with PDFIUM_LOCK, closing(Characters(page.pdfium)) as characters:
        if not characters.is_legible:
            return None
        return pdf_text(characters, page.to_pdf.inverse(), page_boxes, whole_page(page, raster))


def _with_own_boxes(page: "PdfPage", boxes: list[Checkbox]) -> list[Checkbox]:
    """The boxes that were seen, put right by the page's box characters and form fields."""
    from omrkit.reading.pdfium import PDFIUM_LOCK
    from omrkit.text.box_characters import with_box_characters
    from omrkit.text.pdf_characters import Characters

    with PDFIUM_LOCK, closing(Characters(page.pdfium)) as characters:
        boxes = with_box_characters(page, characters, boxes)
    if page.has_widgets():  # most have none, and need not wait for pikepdf
        from omrkit.questions.fields import read_fields
        from omrkit.questions.merge import merge_fields

        boxes = merge_fields(page, boxes, read_fields(page))
    rectangles = page.to_pdf.boxes([box.bbox for box in boxes]).tolist()
    return [replace(box, pdf_rect=rectangle) for box, rectangle in zip(boxes, rectangles, strict=True)]


def _linked(
    page: SourcePage, boxes: list[Checkbox], findings: PageFindings, ocr: "OcrModels | None"
) -> tuple[list[Checkbox], list[Group], list[int]]:
    """The boxes with their texts, their groups, and their reading order."""
    places = as_boxes([box.bbox for box in boxes])

    def by(text: "PageText | None") -> tuple[list[Checkbox], list[Group], list[int]]:
        to_upright = text.to_upright if text else _deskewing(page, places, findings.skew)
        upright = carried(places, to_upright)
        if not (text and text.phrases):
            raster = whole_page(page, findings.raster)
            to_pixels = raster.to_page.then(to_upright).inverse()
            return boxes, grouped(boxes, upright, raster.pixels, to_pixels, bundled_weights()), reading_order(upright)
        from omrkit.questions.linking.naming import named

        linked, groups = named(boxes, upright, text, bundled_weights())
        return linked, groups, reading_order(upright, [box.question for box in linked])

    def captions(result: tuple[list[Checkbox], list[Group], list[int]]) -> int:
        return sum(box.caption is not None for box in result[0])

    text = text_layer(cast("PdfPage", page), places, findings.raster) if page.to_pdf else None
    results = [by(text)] if text or not ocr else []
    if ocr and not (results and captions(results[0]) >= FEW_CAPTIONS * len(boxes)):
        from omrkit.text.ocr import ocr_text

        results.append(by(ocr_text(page, places, findings.skew, ocr)))
    return max(results, key=captions)


def _deskewing(page: SourcePage, places: Floats, skew: float) -> Transform:
    square = Transform.scaling(1, page.pixel_aspect)
    return square.then(deskewing(square.boxes(places), skew))


def _unseen(weak_candidates: list[Box], boxes: list[Checkbox]) -> tuple[Box, ...]:
    """The places where a box may have been missed, less those that a form field or a box character has settled."""
    places = as_boxes([box.bbox for box in boxes] if weak_candidates else [])
    return tuple(place for place in weak_candidates if not holds(places, centres(as_boxes(place))).any())
