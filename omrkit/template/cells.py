"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from omrkit.geometry import Floats, Pixels, Transform, as_boxes, centres, holds, sizes
from omrkit.inference.model import BUNDLED, Model
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox
from omrkit.template.alignment import Alignment
from omrkit.template.fitting import nearest
from omrkit.template.pair_classifier import classify_pairs
from omrkit.template.pair_crops import blanks, pairs
from omrkit.template.reference_page import ReferencePage

MAX_OFFSET = 0.7  # box sizes between where a box is expected and where it is found
CHECKED_WEIGHT = 0.7  # of the detector's logit beside the pair classifier's
UNCHECKED_WEIGHT = 0.35  # less: with no blank to compare, the detector overlooks a faint mark and is sure of it
MAX_CONFIDENCE = 0.995  # at which the detector's logit stops
UNREAD_BELOW = 0.5  # logits between the two states, for a box that the detector missed
DOUBTFUL_BELOW = 2.5  # logits between the two states
STILL_DOUBTFUL_BELOW = 4.5  # a box that the detector flagged takes more to clear


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


def read_cells(
    page: SourcePage, model: Model, known: ReferencePage, alignment: Alignment, found: Sequence[Checkbox]
) -> tuple[Cell, ...]:
    """A cell for each box of the reference's page `known`, from the boxes `found` on a copy's page and its picture."""
    expected = alignment.boxes(known.boxes)
    partners = partners_of(expected, found)
    cells = [Cell(box.checked, box.needs_review) if box else UNKNOWN for box in partners]
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    asked = [at for at, box in enumerate(partners) if in_view[at] and (not box or (known.print and not box.field))]
    if not asked:
        return tuple(cells)
    if known.print:
        bends = (centres(expected) - alignment.transform.points(centres(known.boxes)))[asked]
        boxes, empty = known.boxes, known.print.blanks
        ways = [alignment.transform.then(Transform.shift(*bend)) for bend in bends]
    else:  # with no picture of the reference, the copy's own empty boxes stand in for it
        boxes = expected
        empty, ways = (
            blanks(page, boxes, [cell.checked is not False for cell in cells]),
            [Transform.scaling(1)] * len(asked),
        )
    crops = pairs(page, boxes[asked], [empty[at] for at in asked], ways)
    is_bundled = model.sha256 == _bundled_sha256()
    for at, cell in zip(asked, _fused(crops, [partners[at] for at in asked], is_bundled), strict=True):
        cells[at] = cell
    return tuple(cells)


def partners_of(expected: Floats, found: Sequence[Checkbox]) -> list[Checkbox | None]:
    """For each expected box [N, 4], the found one that stands in its place."""
    if not len(expected) or not found:
        return [None] * len(expected)
    places = as_boxes([box.bbox for box in found])
    partners, gaps = nearest(centres(expected), centres(places))
    reach = np.maximum(MAX_OFFSET * sizes(expected).max(1), sizes(places[partners]).min(1) / 2)  # a widget may be large
    return [found[at] if at >= 0 and is_near else None for at, is_near in zip(partners, gaps < reach, strict=True)]


def _fused(crops: Pixels, partners: Sequence[Checkbox | None], is_bundled: bool) -> list[Cell]:
    return [_weighed(box, logits, is_bundled) for box, logits in zip(partners, classify_pairs(crops), strict=True)]


def _weighed(box: Checkbox | None, logits: Floats, is_bundled: bool) -> Cell:
    """Combine a pair's logits [3] with the detector's state and confidence, where that found the box."""
    checked, unchecked, nothing = logits.tolist()
    odds = checked - unchecked
    if box is None:
        is_read = np.logaddexp(checked, unchecked) > nothing and abs(odds) >= UNREAD_BELOW
        return Cell(odds > 0, abs(odds) < DOUBTFUL_BELOW) if is_read else UNKNOWN
    confidence = min(max(box.confidence, 0.5), MAX_CONFIDENCE)
    odds += (CHECKED_WEIGHT if box.checked else -UNCHECKED_WEIGHT) * float(np.log(confidence / (1 - confidence)))
    if not is_bundled and not box.needs_review:  # it may have been trained on what counts as a mark on this form
        return Cell(box.checked, doubtful=(odds > 0) != box.checked)
    return Cell(odds > 0, abs(odds) < (STILL_DOUBTFUL_BELOW if box.needs_review else DOUBTFUL_BELOW))


@cache
def _bundled_sha256() -> str:
    return sha256(BUNDLED.read_bytes()).hexdigest()
