"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, Transform, as_boxes, centres, holds, sizes
from omrkit.inference.model import BUNDLED, Model
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox
from omrkit.template.alignment import Alignment
from omrkit.template.fitting import nearest
from omrkit.template.pair_classifier import classify_pairs
from omrkit.template.pair_crops import blanks, pairs

MAX_OFFSET = 0.7  # box sizes between where a box is expected and where it is found
MAX_CONFIDENCE = 0.995  # at which the detector's logit stops
MAX_LOGIT = 8  # of the pair classifier, beyond which its certainty means nothing more
AMBIGUOUS_LOGIT = 2  # at which a pair is half ambiguous
MAX_OVERRULED = 0.5  # of the detector's sure boxes, over which the reference's are drawn unlike the copy's
# Of `_features`, for the log odds that a box is checked. recipe/cell_weights.py fits them.
WEIGHTS = np.array([-0.41, 1.27, 0.14, 2.79, -0.77])
DOUBTFUL_BELOW = 5.3  # log odds: a cell is flagged if more than one such in 200 is wrong


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


class CellFeatures(NamedTuple):
    """What is known of the boxes of a page that the pair classifier was asked about."""

    boxes: list[int]
    """Their indexes among the reference page's."""
    features: Floats
    """[N, len(WEIGHTS)]."""
    is_there: NDArray[np.bool_]
    """Whether the pair classifier sees a box at all."""


def read_cells(
    page: SourcePage, raster: Raster, way: Alignment, found: Sequence[Checkbox], model: Model
) -> tuple[Cell, ...]:
    """A cell for each box of the reference's page, from the boxes `found` on a copy's page and its picture."""
    partners = partners_of(way.boxes(way.known.boxes), found)
    cells = [Cell(box.checked, box.needs_review) if box else UNKNOWN for box in partners]
    asked, features, is_there = evidence(page, raster, way, partners)
    odds = dict(zip(asked, (features @ WEIGHTS).tolist(), strict=True))
    overruled = {at: box.checked != (odds[at] > 0) for at in asked if (box := partners[at]) and not box.needs_review}
    if sum(overruled.values()) > max(2, MAX_OVERRULED * len(overruled)):
        return tuple(Cell(cell.checked, doubtful=True) for cell in cells)
    for at, is_seen in zip(asked, is_there, strict=True):
        if at in overruled and model.sha256 != _bundled_sha256():  # it may be trained on what counts as a mark here
            cells[at] = cells[at]._replace(doubtful=overruled[at])
        elif partners[at] or is_seen:
            cells[at] = Cell(odds[at] > 0, overruled.get(at, False) or abs(odds[at]) < DOUBTFUL_BELOW)
    return tuple(cells)


def evidence(page: SourcePage, raster: Raster, way: Alignment, partners: Sequence[Checkbox | None]) -> CellFeatures:
    """Run the pair classifier on each box that is in view, unless a form field gives its state."""
    known, expected = way.known, way.boxes(way.known.boxes)
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    asked = [at for at, box in enumerate(partners) if in_view[at] and (not box or (known.print and not box.field))]
    if not asked:
        return CellFeatures([], np.zeros((0, len(WEIGHTS))), np.zeros(0, bool))
    if known.print:
        bends = (centres(expected) - way.transform.points(centres(known.boxes)))[asked]
        boxes, empty = known.boxes, known.print.blanks
        ways = [way.transform.then(Transform.shift(*bend)) for bend in bends]
    else:  # with no picture of the reference, the copy's own empty boxes stand in for it
        boxes = expected
        empty = blanks(page, boxes, [not box or box.checked for box in partners])
        ways = [Transform.scaling(1)] * len(asked)
    crops = pairs(page, boxes[asked], [empty[at] for at in asked], ways, raster)
    checked, unchecked, nothing = classify_pairs(crops).T
    features = _features(checked - unchecked, [partners[at] for at in asked])
    return CellFeatures(asked, features, np.logaddexp(checked, unchecked) > nothing)


def partners_of(expected: Floats, found: Sequence[Checkbox]) -> list[Checkbox | None]:
    """For each expected box [N, 4], the found one that stands in its place."""
    if not len(expected) or not found:
        return [None] * len(expected)
    places = as_boxes([box.bbox for box in found])
    partners, gaps = nearest(centres(expected), centres(places))
    reach = np.maximum(MAX_OFFSET * sizes(expected).max(1), sizes(places[partners]).min(1) / 2)  # a widget may be large
    return [found[at] if at >= 0 and is_near else None for at, is_near in zip(partners, gaps < reach, strict=True)]


def _features(odds: Floats, partners: Sequence[Checkbox | None]) -> Floats:
    """[N, 5] from the pair classifier's log odds [N] and the detector's boxes.

    The last two say how ambiguous the page's other boxes are: whoever ticks wide of one box does so at the next.
    """
    confidence = np.array([box.confidence if box else 0 for box in partners]).clip(0.5, MAX_CONFIDENCE)
    detected = np.log(confidence / (1 - confidence)) * [1 if box and box.checked else -1 for box in partners]
    bounded = odds.clip(-MAX_LOGIT, MAX_LOGIT)
    ambiguity = 1 / (1 + np.exp(np.abs(bounded) - AMBIGUOUS_LOGIT))
    others = np.sqrt((ambiguity.sum() - ambiguity).clip(0) / (len(odds) + 1))
    return np.stack([np.ones(len(odds)), odds, detected, others, others * bounded], 1)


@cache
def _bundled_sha256() -> str:
    return sha256(BUNDLED.read_bytes()).hexdigest()
