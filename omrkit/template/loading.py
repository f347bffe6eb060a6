"""A reference from a copy of the form, from its result or from a saved table, and whether it is a poor one."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from omrkit.detector import Detector
from omrkit.errors import ReadError, UsageError
from omrkit.geometry import as_boxes, sizes
from omrkit.inference.locate import find_boxes
from omrkit.reading import PagePicture, Source, SourceFile, SourcePage, open_source
from omrkit.results import Document, Page
from omrkit.template.alignment import FEW_BOXES
from omrkit.template.cells import partners_of
from omrkit.template.columns import Form
from omrkit.template.point_sets import align_by_boxes
from omrkit.template.reference_page import ReferencePage, is_filled
from omrkit.template.stored import SUFFIXES, read_stored, source_beside

MAX_PAGES = 60  # of a reference; each page of a copy is compared with all of them
BLANK_THRESHOLD = 0.25  # the probability from which a place on an unmarked reference gets a column
STILL_THERE = 0.5  # the share of a result's boxes that its source must still show
MIN_BOX_SIDE = 11  # px, under which a reference's print is too coarse to compare
MAX_DOUBTFUL_SHARE = 0.15  # of a fair reference's boxes

log = logging.getLogger(__name__)

Loaded = tuple[str, Form, Document, tuple[ReferencePage, ...]]  # the fields of a Reference


def load_reference(given: Source | Document, detector: Detector, password: str | None) -> Loaded:
    """Raises ReadError."""
    if isinstance(given, Document):
        return _from_result(given, None, None, detector, password)
    if isinstance(given, str | os.PathLike) and (path := Path(given)).suffix.lower() in SUFFIXES:
        return _from_result(*read_stored(path), path, detector, password)
    with open_source(given, password, detector.renderer) as file:
        _check_length(file.name, file.page_count)
        pages, known, _ = zip(*detector.map_pages(partial(_detected, detector), file), strict=True)
        document = Document(file.name, detector.info, _with_pictures(pages, file, password, detector.renderer))
        return file.name, Form.of(document), document, known


def weakness_of(document: Document) -> str | None:
    """Why copies may be refused or misread with this reference, or None if it is a fair one."""
    in_pixels = as_boxes([box.bbox for page in document.pages if page.unit == "px" for box in page.checkboxes])
    if len(in_pixels) and (side := np.median(sizes(in_pixels).mean(1))) < MIN_BOX_SIDE:
        return f"its boxes are only {int(side)} pixels wide"
    doubtful = sum(box.needs_review for box in document.checkboxes)
    if doubtful > max(2, MAX_DOUBTFUL_SHARE * len(document.checkboxes)):
        return f"{doubtful} of its {len(document.checkboxes)} boxes are doubtful, and some columns may be false"
    filled = [page for page in document.pages if is_filled(page.checkboxes) and len(page.checkboxes) >= FEW_BOXES]
    patterns = [(known.boxes, known.size) for known in map(ReferencePage.of_boxes, filled)]
    for page, pattern in zip(filled[1:], patterns[1:], strict=True):
        if align_by_boxes(*patterns[0], *pattern):
            return f"its pages {filled[0].number} and {page.number} have the same boxes, so it may hold several copies"
    return None


def _check_length(name: str, pages: int) -> None:
    if pages > MAX_PAGES:
        raise ReadError(f"{name} has {pages} pages, and a reference at most {MAX_PAGES}: give one copy of the form")


def _detected(
    detector: Detector, shown: SourcePage, stored: Page | None = None, is_table: bool = False
) -> tuple[Page, ReferencePage, Page]:
    """The page with its columns, as it is matched, and as it is seen. The columns are those of `stored`, if given."""
    findings = find_boxes(shown, detector.model, detector.threshold)
    # What is faintly like a box is mostly one on a blank form. On a filled copy it is mostly handwriting.
    is_blank = (is_table or not stored) and not is_filled(findings.boxes)
    if is_blank and findings.weak_candidates and not detector.settings["threshold"]:
        findings = find_boxes(shown, detector.model, BLANK_THRESHOLD)
        # But what is faintly like a marked box is a logo there, and its column would be in doubt on every copy.
        kept = [box for box in findings.boxes if not box.checked or box.presence >= detector.threshold]
        findings = replace(findings, boxes=kept)
    if shown.damage:
        raise ReadError(f"page {shown.number} of {shown.name} is damaged ({shown.damage}): give another copy")
    seen = detector.page_from(shown, findings, ocr=not stored)
    page = _marked_like(seen, stored) if stored and is_table else stored or seen
    return page, ReferencePage.of(page, shown, findings.raster, seen), seen


def _from_result(
    document: Document, form: Form | None, path: Path | None, detector: Detector, password: str | None
) -> Loaded:
    """`form` is given where the result stands for a table, which has its own headings and no marks."""
    _check_length(name := str(path or document.source), len(document.pages))
    origin = document.pages[0].picture if document.pages else None
    source = getattr(origin, "content", None) or source_beside(document, path)
    password = getattr(origin, "password", None) or password
    if source is not None and document.pages:
        with suppress(ReadError, UsageError), open_source(source, password, detector.renderer) as file:
            read = []
            for stored in document.pages:
                with file.page(file.select([stored.number])[0]) as shown:
                    read.append(_detected(detector, shown, stored, is_table=bool(form)))
            pages, known, seen = zip(*read, strict=True)
            if _still_shows(seen, pages):
                found_at = file.name if path else document.source
                document = Document(found_at, document.model, _with_pictures(pages, file, password, detector.renderer))
                return name, replace(form, source=found_at) if form else Form.of(document), document, known
    log.warning(
        "%s is gone or has changed, so copies are matched by their boxes alone, which is less sure: "
        "keep it beside its result",
        document.source,
    )
    return name, form or Form.of(document), document, tuple(map(ReferencePage.of_boxes, document.pages))


def _marked_like(seen: Page, page: Page) -> Page:
    partners = partners_of(as_boxes([box.bbox for box in page.checkboxes]), seen.checkboxes)
    boxes = zip(page.checkboxes, partners, strict=True)
    marked = (replace(box, checked=now.checked, confidence=now.confidence) if now else box for box, now in boxes)
    return replace(page, checkboxes=tuple(marked))


def _still_shows(seen: Sequence[Page], stored: Sequence[Page]) -> bool:
    """A person may have added boxes that are never found, or dropped some that are: the smaller set counts."""
    shared = 0
    for now, page in zip(seen, stored, strict=True):
        if abs(now.width - page.width) >= 1 or abs(now.height - page.height) >= 1:
            return False
        shared += sum(map(bool, partners_of(as_boxes([box.bbox for box in page.checkboxes]), now.checkboxes)))
    detected = sum(box.state_from != "review" for page in stored for box in page.checkboxes)
    return shared >= STILL_THERE * min(detected, max(1, sum(len(page.checkboxes) for page in seen)))


def _with_pictures(pages: Sequence[Page], file: SourceFile, password: str | None, renderer: str) -> tuple[Page, ...]:
    return tuple(replace(page, picture=PagePicture(file.content, page.number, password, renderer)) for page in pages)
