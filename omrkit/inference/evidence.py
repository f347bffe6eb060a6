"""All that the network can say of a page: a first look at a scale that suits its boxes, then closer ones."""

import numpy as np
from numpy.typing import NDArray

from omrkit.inference.candidates import Candidates
from omrkit.inference.fellows import with_support
from omrkit.inference.looks import box_sides, look_at_page, look_closely
from omrkit.inference.model import Model
from omrkit.inference.prepare import USUAL_LONG_SIDE, page_scale
from omrkit.reading.page import Raster, SourcePage

# Strengths are raw scores. Sizes are pixels at the usual working scale.
LIKELY = 0.7
WORTH_A_LOOK = 0.3
SURE, SURE_STATE = 0.92, 0.1  # the least strength, and the most that the other state may score
READABLE_SIDES, BEST_SIDE = (10.5, 56), 20
LARGEST_CLOSE_UP_SIDE = 60
ZOOMS = (2.0, 1.4)  # of each further look
MOST_CLOSE_UPS = 600  # in one look: more than a page has boxes, and a bound on what an untrained model costs
STEP_BACK = 0.35  # for a picture of a few boxes, too large to be seen at a page's scale


def gather_evidence(page: SourcePage, model: Model) -> tuple[Candidates, Raster]:
    """Every place that may be a box, with its scores before calibration, and the page at the working scale."""
    scale = page_scale(page, model.contract.long_side)
    found, raster = look_at_page(page, model, scale)
    if model.contract.input_size:  # a close-up would cost it as much as a whole tile
        return found, raster
    usual = USUAL_LONG_SIDE / model.contract.long_side
    if (change := _better_scale(page, model, found, scale, usual)) != 1:
        scale *= change
        found, _ = look_at_page(page, model, scale)
    totals, looks = found.scores.copy(), np.ones((len(found), 1))
    for zoom in ZOOMS:
        chosen = _doubtful(totals / looks)
        zooms = np.minimum(
            zoom, zoom / ZOOMS[0] * LARGEST_CLOSE_UP_SIDE / (box_sides(page, found.boxes[chosen]) * scale * usual)
        )
        totals[chosen] += look_closely(page, model, found.boxes[chosen], scale * zooms).scores
        looks[chosen] += 1
    return with_support(Candidates(found.boxes, totals / looks)), raster


def _doubtful(scores: NDArray[np.floating]) -> NDArray[np.intp]:
    strength = scores.sum(1)
    doubtful = np.flatnonzero((strength >= WORTH_A_LOOK) & ((strength < SURE) | (scores.min(1) > SURE_STATE)))
    return doubtful[np.argsort(-strength[doubtful])[:MOST_CLOSE_UPS]]


def _better_scale(page: SourcePage, model: Model, found: Candidates, scale: float, usual: float) -> float:
    """By how much to change the scale, where the page's boxes are too small or too large at it. Otherwise 1."""
    sides = box_sides(page, found.boxes[found.strength >= LIKELY]) * scale * usual
    if not len(sides) and page.unit == "px":
        far, _ = look_at_page(page, model, scale * STEP_BACK)
        sides = box_sides(page, far.boxes[far.strength >= SURE]) * scale * usual
        sides = sides[sides > READABLE_SIDES[1]]
    if not len(sides):
        return 1
    typical = float(np.sort(sides)[len(sides) // 2])
    return 1 if READABLE_SIDES[0] <= typical <= READABLE_SIDES[1] else min(BEST_SIDE / typical, ZOOMS[0])
