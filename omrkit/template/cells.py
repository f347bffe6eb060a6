"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, as_boxes, centres, holds, sizes
from omrkit.inference.contract import logit
from omrkit.inference.model import BUNDLED, Model
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox
from omrkit.template.alignment import Alignment
from omrkit.template.fitting import nearest
from omrkit.template.pair_classifier import classify_pairs
from omrkit.template.pair_crops import blanks, pairs

MAX_OFFSET = 0.7  # box sizes between where a box is expected and where it is found
# Of the detector's log odds, beside the pair classifier's: it knows real marks better. Any calibrated model's will do.
DETECTOR_WEIGHT = 0.3
MAX_CONFIDENCE = 0.995  # at which the detector's log odds stop
DOUBTFUL_BELOW = 4.5  # of the sum, on a page whose other boxes are all clear
AMBIGUOUS_ODDS = 2  # of the sum, at which a box is half ambiguous
AMBIGUITY_COST = 8  # added to DOUBTFUL_BELOW if all the others are: whoever ticks wide of one box does so at the next


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


def read_cells(
    page: SourcePage, raster: Raster, way: Alignment, partners: Sequence[Checkbox | None], model: Model
) -> tuple[Cell, ...]:
    """A cell for each box of the reference's page. `partners` are the boxes that `model` found in their places.

    The pair classifier reads each box that is in view, unless a form field gives its state.
    """
    known, expected = way.known, way.boxes(way.known.boxes)
    cells = [Cell(box.checked, box.needs_review) if box else UNKNOWN for box in partners]
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    asked = [at for at, box in enumerate(partners) if in_view[at] and (not box or (known.print and not box.field))]
    if not asked:
        return tuple(cells)
    if known.print:
        crops = pairs(page, known.boxes[asked], [look.of(asked) for look in known.print.looks], way.warp, raster)
    else:  # with no picture of the reference, the copy's own empty boxes stand in for it
        look = blanks(page, expected, [not box or box.checked for box in partners])
        crops = pairs(page, expected[asked], [look.of(asked)], np.asarray, raster)
    checked, unchecked, nothing = classify_pairs(crops).T
    odds = checked - unchecked + DETECTOR_WEIGHT * logit(np.array([_chance_checked(partners[at]) for at in asked]))
    verdicts = np.stack([odds > 0, _are_close_calls(odds), np.logaddexp(checked, unchecked) > nothing], axis=1)
    for at, (is_checked, is_close, is_there) in zip(asked, verdicts.tolist(), strict=True):
        is_sure = not cells[at].doubtful
        is_disputed = is_sure and cells[at].checked != is_checked
        if is_sure and model.sha256 != _bundled_sha256():  # it may be trained on what counts as a mark here
            cells[at] = Cell(cells[at].checked, is_disputed)
        elif partners[at] or is_there:
            cells[at] = Cell(is_checked, is_disputed or is_close)
    return tuple(cells)


def partners_of(expected: Floats, found: Sequence[Checkbox]) -> list[Checkbox | None]:
    """For each expected box [N, 4], the found one that stands in its place."""
    if not len(expected) or not found:
        return [None] * len(expected)
    places = as_boxes([box.bbox for box in found])
    partners, gaps = nearest(centres(expected), centres(places))
    reach = np.maximum(MAX_OFFSET * sizes(expected).max(1), sizes(places[partners]).min(1) / 2)  # a widget may be large
    return [found[at] if at >= 0 and is_near else None for at, is_near in zip(partners, gaps < reach, strict=True)]


def _are_close_calls(odds: Floats) -> NDArray[np.bool_]:
    """From the log odds [N] of the boxes of one page."""
    ambiguity = (1 - np.tanh((np.abs(odds) - AMBIGUOUS_ODDS) / 2)) / 2
    others = np.sqrt((ambiguity.sum() - ambiguity).clip(0) / (len(odds) + 1))
    return np.asarray(np.abs(odds) < DOUBTFUL_BELOW + AMBIGUITY_COST * others)


def _chance_checked(box: Checkbox | None) -> float:
    """By the detector."""
    confidence = min(max(box.confidence, 0.5), MAX_CONFIDENCE) if box else 0.5
    return confidence if box and box.checked else 1 - confidence


@cache
def _bundled_sha256() -> str:
    return sha256(BUNDLED.read_bytes()).hexdigest()
