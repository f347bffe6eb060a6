"""What is seen on a page and what its fields hold, as one list in which each box appears once."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from omrkit.geometry import Box, Floats, as_boxes, centres, holds, intersections, overlaps, sizes
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox

if TYPE_CHECKING:
    from omrkit.questions.fields import PageFields, Widget

SAME_BOX = 0.15  # the overlap from which a widget lies on a printed box; many are placed by eye
SAME_WIDGET = 0.7
TICK_SIZE = 3.5  # box sizes; a larger annotation is a note or a signature that may merely pass over a box
SURE_MARK = 0.9  # the confidence from which a mark in the page's own content overrules a field that is Off
INK_CONTRAST = 70  # grey levels between a mark and its paper
INK_SHARE = 0.06  # of a box's middle that the thinnest tick covers
CLOSE_LOOK = 40  # px across a box


def merge_fields(page: SourcePage, seen: list[Checkbox], fields: "PageFields") -> list[Checkbox]:
    widgets = _distinct(fields.widgets)
    places, rectangles = as_boxes([box.bbox for box in seen]), as_boxes([widget.page_box for widget in widgets])
    shared = overlaps(rectangles, places)
    within = holds(rectangles, centres(places))
    related = (shared >= SAME_BOX) | within | holds(places, centres(rectangles)).T
    partners: dict[int, int] = {}
    for widget, box in sorted(np.argwhere(related).tolist(), key=lambda pair: -shared[pair[0], pair[1]]):
        if widget not in partners and box not in partners.values():
            partners[widget] = box
    marks = as_boxes(fields.marks)
    merged = [
        _with_value(page, widget, seen[partners[index]] if index in partners else None, marks)
        for index, widget in enumerate(widgets)
    ]
    box_sized = (sizes(rectangles)[:, None] < 2.5 * sizes(places)).all(2)
    covered = intersections(as_boxes(fields.look_alikes), places) > 0.7 * sizes(places).prod(1)
    spare = ~((within & box_sized).any(0) | covered.any(0))
    spare[list(partners.values())] = False
    return merged + [box for box, kept in zip(seen, spare, strict=True) if kept]


def _distinct(widgets: "list[Widget]") -> "list[Widget]":
    """Without the copies of a field's widget that lie on top of it."""
    rectangles = as_boxes([widget.page_box for widget in widgets])
    kept = dict(enumerate(widgets))
    for first, second in np.argwhere(np.triu(overlaps(rectangles, rectangles) > SAME_WIDGET, 1)).tolist():
        if first in kept and second in kept and kept[first].name == kept[second].name:
            kept[first] = max(kept[first], kept.pop(second), key=lambda widget: widget.checked)
    return list(kept.values())


def _with_value(page: SourcePage, widget: "Widget", seen: Checkbox | None, marks: Floats) -> Checkbox:
    box = Checkbox(
        page.number,
        seen.bbox if seen else widget.page_box,
        widget.checked,
        confidence=1.0,
        needs_review=widget.drawn_checked and not widget.checked,
        state_from="field",
        field=widget.name,
    )
    if widget.checked or widget.drawn_checked:
        return box
    place = as_boxes(box.bbox)
    looks_checked = seen is not None and seen.checked
    over = marks[intersections(place, marks)[0] > 0.2 * np.minimum(sizes(place).prod(), sizes(marks).prod(1))]
    tick_sized = (sizes(over) < TICK_SIZE * sizes(place).max()).all(1).any()
    sure = seen is not None and looks_checked and seen.confidence >= SURE_MARK
    if ((len(over) and looks_checked) or tick_sized or sure) and _has_ink(page, box.bbox):
        confidence = seen.confidence if seen and looks_checked else 0.5
        return replace(box, checked=True, confidence=confidence, needs_review=True, state_from="image")
    return replace(box, needs_review=bool(tick_sized or (len(over) and looks_checked)))


def _has_ink(page: SourcePage, page_box: Box) -> bool:
    """Whether the middle of a box holds strokes, and is not plain paper or plain shading."""
    x0, top, x1, bottom = page_box
    across, down = (x1 - x0) / 4, (bottom - top) / 4
    middle = page.render(CLOSE_LOOK / (x1 - x0), (x0 + across, top + down, x1 - across, bottom - down)).pixels
    paper = max(int(middle.max()), 2 * INK_CONTRAST)
    return bool((middle < paper - INK_CONTRAST).mean() > INK_SHARE)
