"""One page's findings become its checkboxes: merged with its fields, named from its text, in reading order."""

from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from omrkit.geometry import Box, Floats, Transform, as_boxes, carried, centres, holds
from omrkit.inference.findings import PageFindings
from omrkit.inference.prepare import USUAL_LONG_SIDE, page_scale
from omrkit.questions.order import reading_order, rows_of
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox, Group, Page
from omrkit.text.skew import skew_of_boxes

if TYPE_CHECKING:
    from omrkit.questions.linking.link import Names
    from omrkit.reading.pdf_page import PdfPage
    from omrkit.text.ocr_models import OcrModels

FEW_CAPTIONS = 0.5  # the share of boxes under which a page's text is taken for a stamp on a scan

Named = tuple["list[Names]", Transform]
"""Each box's names, and the way to the space in which the text is upright."""


def build_page(page: SourcePage, findings: PageFindings, ocr: "OcrModels | None" = None) -> Page:
    """The result for a page on which the boxes have been found. With `ocr`, a page with no text of its own is read."""
    boxes = attach_answers(page, findings, ocr)
    if page.damage:
        boxes = tuple(replace(box, needs_review=True) for box in boxes)
    rows = rows_of(as_boxes([box.bbox for box in boxes]))
    unasked = ([at for at in sorted(row.tolist()) if not boxes[at].question] for row in rows)
    groups = tuple(Group(tuple(row)) for row in unasked)
    half_seen = still_unseen(findings.half_seen, boxes)
    built = Page(page.number, page.width, page.height, page.unit, page.rotation, False, boxes, half_seen, groups=groups)
    return replace(built, damage=page.damage).with_checkboxes(boxes)


def attach_answers(page: SourcePage, findings: PageFindings, ocr: "OcrModels | None") -> tuple[Checkbox, ...]:
    """The page's checkboxes in reading order. With `ocr`, a page that has no text of its own is read for captions."""
    boxes = [
        Checkbox(page.number, found.page_box, found.checked, found.confidence, needs_review=found.needs_review)
        for found in findings.boxes
    ]
    named = None
    if page.to_pdf:
        pdf_page = cast("PdfPage", page)
        boxes, named = with_text_layer(pdf_page, boxes, findings.raster)
    if not boxes:
        return ()
    places = as_boxes([box.bbox for box in boxes])
    if ocr and _captioned(named) < FEW_CAPTIONS * len(boxes):
        named = max(named, _from_ocr(page, places, [box.checked for box in boxes], ocr), key=_captioned)
    if named:
        names, to_upright = named
        boxes = [replace(box, **name._asdict()) for box, name in zip(boxes, names, strict=True)]
    else:
        level = Transform.scaling(1, page.pixel_aspect).then(Transform.rotation(-findings.skew))
        to_upright = level.then(Transform.rotation(-skew_of_boxes(level.boxes(places))))
    if page.to_pdf:
        rectangles = page.to_pdf.boxes(places).tolist()
        boxes = [replace(box, pdf_rect=rectangle) for box, rectangle in zip(boxes, rectangles, strict=True)]
    order = reading_order(carried(places, to_upright), [box.question for box in boxes])
    return tuple(boxes[index] for index in order)


def still_unseen(half_seen: list[Box], boxes: tuple[Checkbox, ...]) -> tuple[Box, ...]:
    """The places where a box may have been missed, less those that a form field or a box character has settled."""
    settled = holds(as_boxes([box.bbox for box in boxes]), centres(as_boxes(half_seen))).sum(0)
    return tuple(place for place, is_settled in zip(half_seen, settled, strict=True) if not is_settled)


def whole_page(page: SourcePage, kept: Raster | None) -> Raster:
    """The whole page at the usual working scale, which detection has mostly drawn already."""
    return kept or page.render(page_scale(page, USUAL_LONG_SIDE))


def _captioned(named: Named | None) -> float:
    return sum(names.caption is not None for names in named[0]) if named else -1


def _with_fields(page: "PdfPage", boxes: list[Checkbox]) -> list[Checkbox]:
    if not page.has_widgets():  # most have none, and need not wait for pikepdf
        return boxes
    from omrkit.questions.fields import read_fields
    from omrkit.questions.merge import merge_fields

    return merge_fields(page, boxes, read_fields(page))


def with_text_layer(
    page: "PdfPage", boxes: list[Checkbox], raster: Raster | None
) -> tuple[list[Checkbox], Named | None]:
    """The boxes, less those that the text shows to be letters, and their names if there is text."""
    from omrkit.reading.pdfium import PDFIUM_LOCK
    from omrkit.text.box_characters import with_box_characters
    from omrkit.text.pdf_characters import Characters

    with PDFIUM_LOCK, closing(Characters(page.pdfium)) as characters:
        boxes = _with_fields(page, with_box_characters(page, characters, boxes))
        if not boxes or not characters.is_legible:
            return boxes, None
        from omrkit.questions.linking.link import link
        from omrkit.text.pdf_layer import pdf_text

        places = as_boxes([box.bbox for box in boxes])
        text = pdf_text(characters, page.to_pdf.inverse(), places, whole_page(page, raster))
        return boxes, (link(text, places, [box.checked for box in boxes]), text.to_upright)


def _from_ocr(page: SourcePage, places: Floats, checked: list[bool], models: "OcrModels") -> Named:
    from omrkit.questions.linking.link import link
    from omrkit.text.ocr import ocr_text

    text = ocr_text(page, places, models)
    return link(text, places, checked), text.to_upright
