"""What is seen on a page and what its fields hold, as one list in which each box appears once."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, as_boxes, centres, sizes
from omrkit.questions.fields import PageFields, Widget
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox
from omrkit.text.box_ink import MIDDLE, crops, has_strokes, view_of
from omrkit.text.touching import touching

SAME_BOX = 0.15  # the overlap from which a widget lies on a printed box; many are placed by eye
SAME_WIDGET = 0.7  # the overlap from which two widgets of a field are copies
ONE_BOX_SIZE = 2.5  # box sides: a smaller widget holds one box, so a second one seen within it is a part of that
COVERED = 0.7  # of a box's area, under a push button or a row of letter cells
MARKED_AREA = 0.2  # of a box or of an annotation, whichever is smaller, that the two share
TICK_SIZE = 3.5  # box sides; a larger annotation is a note or a signature that may merely pass over a box
SURE_MARK = 0.9  # the confidence from which a mark in the page's own content overrules a field that is Off
EVEN_ODDS = 0.5


def merge_fields(page: SourcePage, seen: list[Checkbox], fields: PageFields) -> list[Checkbox]:
    widgets = _distinct(fields.widgets)
    places = as_boxes([box.bbox for box in seen])
    partners, spare = _matched(as_boxes([widget.page_box for widget in widgets]), places)
    under = touching(places, as_boxes(fields.look_alikes))
    spare[under.first[under.area > COVERED * sizes(places).prod(1)[under.first]]] = False
    printed = [seen[partners[index]] if index in partners else None for index in range(len(widgets))]
    merged = _with_marks(page, widgets, printed, as_boxes(fields.marks))
    return merged + [box for box, kept in zip(seen, spare, strict=True) if kept]


def _distinct(widgets: list[Widget]) -> list[Widget]:
    """Without the copies of a field's widget that lie on top of it."""
    rectangles = as_boxes([widget.page_box for widget in widgets])
    pairs = touching(rectangles, rectangles)
    copies = (pairs.overlap > SAME_WIDGET) & (pairs.first < pairs.second)
    kept = dict(enumerate(widgets))
    for first, second in sorted(zip(pairs.first[copies].tolist(), pairs.second[copies].tolist(), strict=True)):
        if first in kept and second in kept and kept[first].name == kept[second].name:
            kept[first] = max(kept[first], kept.pop(second), key=lambda widget: widget.checked)
    return list(kept.values())


def _matched(rectangles: Floats, places: Floats) -> tuple[dict[int, int], NDArray[np.bool_]]:
    """The printed box of each widget that has one, and which printed boxes are no widget's."""
    pairs = touching(rectangles, places)
    rectangle, place = rectangles[pairs.first], places[pairs.second]
    apart = np.abs(centres(rectangle) - centres(place))
    within = (apart <= sizes(rectangle) / 2).all(1)
    related = (pairs.overlap >= SAME_BOX) | within | (apart <= sizes(place) / 2).all(1)
    partners: dict[int, int] = {}
    spare = np.ones(len(places), bool)
    for pair in np.argsort(-pairs.overlap, kind="stable"):
        widget, box = int(pairs.first[pair]), int(pairs.second[pair])
        if related[pair] and widget not in partners and spare[box]:
            partners[widget], spare[box] = box, False
    spare[pairs.second[within & (sizes(rectangle) < ONE_BOX_SIZE * sizes(place)).all(1)]] = False
    return partners, spare


def _with_marks(
    page: SourcePage, widgets: list[Widget], printed: list[Checkbox | None], marks: Floats
) -> list[Checkbox]:
    """Each widget with its value. One that is Off but has been marked on the page is checked, and flagged."""
    boxes = [_with_value(page, widget, seen) for widget, seen in zip(widgets, printed, strict=True)]
    places = as_boxes([box.bbox for box in boxes])
    is_off = np.array([not (widget.checked or widget.drawn_checked) for widget in widgets], bool)
    seen_checked = np.array([seen.confidence if seen and seen.checked else 0 for seen in printed])
    pairs = touching(places, marks)
    box_sizes, mark_sizes = sizes(places)[pairs.first], sizes(marks)[pairs.second]
    is_over = pairs.area > MARKED_AREA * np.minimum(box_sizes.prod(1), mark_sizes.prod(1))
    is_tick = (mark_sizes.max(1) < TICK_SIZE * box_sizes.max(1)) | (seen_checked[pairs.first] > 0)
    annotated = np.isin(np.arange(len(boxes)), pairs.first[is_over & is_tick])
    (doubted,) = np.nonzero(is_off & (annotated | (seen_checked >= SURE_MARK)))
    middles = crops(page.render(*view_of(places[doubted])), places[doubted], MIDDLE) if len(doubted) else []
    for index, middle in zip(doubted, middles, strict=True):
        if has_strokes(middle):
            confidence = seen_checked[index] or EVEN_ODDS
            boxes[index] = replace(
                boxes[index], checked=True, confidence=confidence, needs_review=True, state_from="image"
            )
        elif annotated[index]:
            boxes[index] = replace(boxes[index], needs_review=True)
    return boxes


def _with_value(page: SourcePage, widget: Widget, seen: Checkbox | None) -> Checkbox:
    return Checkbox(
        page.number,
        seen.bbox if seen else widget.page_box,
        widget.checked,
        confidence=EVEN_ODDS if widget.is_ambiguous and widget.checked else 1.0,
        needs_review=widget.is_ambiguous if widget.checked else widget.drawn_checked,
        state_from="field",
        field=widget.name,
    )
