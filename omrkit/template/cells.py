"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omrkit.geometry import Floats, Transform, as_boxes, centres, holds, sizes
from omrkit.inference.locate import look_again
from omrkit.inference.model import BUNDLED, Model
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox
from omrkit.template.comparer import compare
from omrkit.template.fitting import nearest
from omrkit.template.placing import Placing, ReferencePage
from omrkit.template.views import pairs

REACH = 0.7  # box sizes between where a box is expected and where it is found
# Of the model's logit beside the comparer's. With no blank to compare, it overlooks a faint mark and is sure of it.
CHECKED_WEIGHT, UNCHECKED_WEIGHT = 0.7, 0.35
SUREST = 0.995  # the confidence at which its logit stops
# Logits between the two states. A box that the model flagged takes more to clear.
UNREAD_BELOW, DOUBTFUL_BELOW, STILL_DOUBTFUL_BELOW = 0.5, 2.5, 4.5


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


def read_cells(
    page: SourcePage, model: Model, known: ReferencePage, placing: Placing, found: Sequence[Checkbox]
) -> tuple[Cell, ...]:
    expected = placing.boxes
    partners = _partners(expected, found)
    cells = [Cell(box.checked, box.needs_review) if box else UNKNOWN for box in partners]
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    if known.blanks and (pictured := [n for n, box in enumerate(partners) if in_view[n] and not (box and box.field)]):
        bends = (centres(expected) - placing.transform.points(centres(known.boxes)))[pictured]
        ways = [placing.transform.then(Transform.shift(*bend)) for bend in bends]
        verdicts = compare(pairs(page, known.boxes[pictured], [known.blanks[index] for index in pictured], ways))
        for index, verdict in zip(pictured, verdicts, strict=True):
            cells[index] = _weighed(partners[index], verdict, model)
    elif missing := [index for index, box in enumerate(partners) if not box and in_view[index]]:
        findings = look_again(page, model, [tuple(box) for box in expected[missing].tolist()])
        for index, finding in zip(missing, findings, strict=True):
            if finding and not finding.needs_review:
                cells[index] = Cell(finding.checked, doubtful=False)
    for index in placing.changed:
        cells[index] = cells[index]._replace(doubtful=True)
    return tuple(cells)


def _partners(expected: Floats, found: Sequence[Checkbox]) -> list[Checkbox | None]:
    if not len(expected) or not found:
        return [None] * len(expected)
    places = as_boxes([box.bbox for box in found])
    partners, gaps = nearest(centres(expected), centres(places))
    reach = np.maximum(REACH * sizes(expected).max(1), sizes(places[partners]).min(1) / 2)  # a widget may be large
    return [found[at] if at >= 0 and is_near else None for at, is_near in zip(partners, gaps < reach, strict=True)]


def _weighed(box: Checkbox | None, verdict: Floats, model: Model) -> Cell:
    """The comparer's opinion, joined with the model's where that found the box."""
    checked, unchecked, nothing = verdict.tolist()
    odds = checked - unchecked
    if box is None:
        is_read = np.logaddexp(checked, unchecked) > nothing and abs(odds) >= UNREAD_BELOW
        return Cell(odds > 0, abs(odds) < DOUBTFUL_BELOW) if is_read else UNKNOWN
    confidence = min(max(box.confidence, 0.5), SUREST)
    odds += (CHECKED_WEIGHT if box.checked else -UNCHECKED_WEIGHT) * float(np.log(confidence / (1 - confidence)))
    overruled = (odds > 0) != box.checked
    if model.path != BUNDLED and not box.needs_review:  # it may have been taught what counts as a mark on this form
        return Cell(box.checked, doubtful=overruled)
    return Cell(odds > 0, abs(odds) < (STILL_DOUBTFUL_BELOW if box.needs_review else DOUBTFUL_BELOW))
