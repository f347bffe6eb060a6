"""One page of a file, read against a reference: the pages of the form that it shows, and their cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from omrkit.detector import Detector
from omrkit.geometry import Box, Floats, Transform, as_boxes, carried, centres, holds, sizes
from omrkit.inference.locate import find_boxes
from omrkit.questions.attach import whole_page
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox, Page
from omrkit.template.alignment import Alignment, Target, align
from omrkit.template.cells import Cell, partners_of, read_cells
from omrkit.template.fitting import nearest
from omrkit.template.ink import Ink
from omrkit.template.reference_page import ReferencePage

MAX_PAGES_A_SHEET = 8  # at the smallest scale that is searched, few more fit
MIN_BOXES_LEFT = 0.5  # of a reference page's, outside the pages found so far, from which another is sought
NEIGHBOUR_REACH = 3.0  # box sides within which a box shares the doubt about another's words
MAX_SIZE_RATIO = 1.5  # between an added box and the nearest of the reference's


@dataclass(frozen=True, eq=False)
class Reading:
    """A page of a copy, taken as one page of the reference."""

    transform: Transform
    """From that page's coordinates to the copy's."""
    boxes: Floats
    cells: tuple[Cell, ...]
    doubts: dict[str, Sequence[int]]
    """Each reason to check the questions of some boxes, whatever their marks look like."""
    extra_boxes: list[Box]


@dataclass(frozen=True)
class PageMatch:
    page: Page
    parts: tuple[dict[int, Reading], ...]
    """The pages of the form that it shows, in reading order: mostly one, and none for a page of another form.

    Each is read as every page of the reference that it may be, counted from 0.
    """
    is_blank: bool


def match_page(form: Sequence[ReferencePage], page: SourcePage, detector: Detector) -> PageMatch:
    findings = find_boxes(page, detector.model, detector.threshold)
    found, raster = detector.page_from(page, findings, ocr=False), whole_page(page, findings.raster)
    ink = Ink.of(raster)
    if not found.checkboxes and ink.is_blank:
        return PageMatch(found, (), is_blank=True)
    boxes = as_boxes([box.bbox for box in found.checkboxes])
    parts = _parts(form, Target(ink, boxes, (page.width, page.height)))
    extents = as_boxes([part[0].extent for part in parts])

    def read(way: Alignment, own: Sequence[Checkbox]) -> Reading:
        known, expected = way.known, way.boxes(way.known.boxes)
        doubts: dict[str, Sequence[int]] = {}
        if page.damage:
            doubts[f"page {page.number} is damaged: {page.damage}"] = range(len(expected))
        if changed := way.changed(ink):
            note = f"on page {page.number}, the words at some boxes are not the reference's: it may be another edition"
            doubts[note] = _with_neighbours(known.boxes, changed)
        partners = partners_of(expected, own)
        explained = {*partners, *partners_of(way.boxes(known.left_out), own)}
        extra = [box for box in own if box not in explained]
        on_reference = carried(as_boxes([box.bbox for box in extra]), way.transform.inverse())
        if (beside := _beside_marks(known.boxes, extra, on_reference)) is not None:
            doubts[f"page {page.number} has a checked box that the reference has no column for"] = beside
        cells = read_cells(page, raster, way, partners, detector.model)
        return Reading(way.transform, expected, cells, doubts, on_reference.tolist())

    readings = []
    for at, part in enumerate(parts):
        is_own = holds(extents[[at]], centres(boxes))[0] | ~holds(extents, centres(boxes)).any(0)
        readings.append({way.index: read(way, list(compress(found.checkboxes, is_own))) for way in part})
    return PageMatch(found, tuple(readings), is_blank=False)


def _parts(form: Sequence[ReferencePage], target: Target) -> list[list[Alignment]]:
    """Each page of the form that is found is painted out, and what is left is searched while it has boxes enough."""
    parts: list[list[Alignment]] = []
    fewest = min(len(page.boxes) for page in form if len(page.boxes))
    while len(parts) < MAX_PAGES_A_SHEET and (part := align(form, target)):
        parts.append(part)
        known, transform = part[0].known, part[0].transform
        covered = holds(as_boxes(known.extent), transform.inverse().points(centres(target.boxes)))[0]
        if (~covered).sum() < MIN_BOXES_LEFT * fewest:
            break
        corners = transform.points(np.take(known.extent, [[0, 1], [2, 1], [2, 3], [0, 3]]))
        target = Target(target.ink.without(corners), target.boxes[~covered], target.size)
    if len(parts) > 1:
        places = parts[0][0].transform.inverse().boxes([part[0].extent for part in parts])
        columns, rows = np.rint((centres(places) - centres(places)[0]) / sizes(places)[0]).T
        parts = [parts[at] for at in np.lexsort((columns, rows))]
    return parts


def _with_neighbours(boxes: Floats, chosen: list[int]) -> list[int]:
    """Where "Agree" and "Agree fully" change places, only one of them loses any words."""
    _, gaps = nearest(centres(boxes), centres(boxes[chosen]))
    return np.flatnonzero(gaps <= NEIGHBOUR_REACH * sizes(boxes).max(1)).tolist()


def _beside_marks(boxes: Floats, extra: Sequence[Checkbox], places: Floats) -> list[int] | None:
    """For each checked box that the reference lacks, its nearest box and the nearest in its row. None if it lacks none.

    `places` are those of `extra` on the reference. A doubtful box is mostly handwriting, unless it continues a row or
    a column.
    """
    beside = []
    for box, place in zip(extra, places[:, None], strict=True):
        if box.checked and not len(boxes):
            return []
        if box.checked:
            offsets = np.abs(centres(boxes) - centres(place))
            at = int(np.linalg.norm(offsets, axis=1).argmin())
            is_in_line = (offsets[at] < sizes(boxes)[at] / 2).any()
            ratio = np.sqrt(sizes(place).prod() / sizes(boxes)[at].prod())
            if max(ratio, 1 / ratio) < MAX_SIZE_RATIO and (is_in_line or not box.needs_review):
                in_row = np.flatnonzero(offsets[:, 1] < sizes(boxes)[:, 1] / 2)
                beside += [at, *in_row[offsets[in_row, 0].argsort()[:1]].tolist()]
    return beside or None
