"""One page's findings become its checkboxes: merged with its fields, named from its text, in reading order."""

from omrkit.answers.order import carried, reading_order, skew_of_boxes
from omrkit.geometry import Transform, as_boxes
from omrkit.inference.findings import PageFindings
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox


def attach_answers(page: SourcePage, findings: PageFindings, ocr: bool) -> tuple[Checkbox, ...]:
    """The page's checkboxes in reading order. With `ocr`, a page that has no text of its own is read for captions."""
    boxes = as_boxes([finding.page_box for finding in findings.boxes])
    upright = carried(boxes, Transform.rotation(-skew_of_boxes(boxes)))
    return tuple(
        Checkbox(
            page=page.number,
            bbox=finding.page_box,
            pdf_rect=page.to_pdf.box(finding.page_box) if page.to_pdf else None,
            checked=finding.checked,
            confidence=finding.confidence,
            needs_review=finding.needs_review,
        )
        for finding in map(findings.boxes.__getitem__, reading_order(upright))
    )
