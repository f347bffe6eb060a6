"""All that the network can say of a page: a first look at a scale that suits its boxes, then closer ones."""

from typing import NamedTuple

import numpy as np

from omrkit.geometry import Floats
from omrkit.inference.candidates import Candidates
from omrkit.inference.fellows import support, with_support
from omrkit.inference.judging import judged
from omrkit.inference.looks import box_sides, look_at_page, look_closely
from omrkit.inference.model import Model
from omrkit.inference.prepare import USUAL_LONG_SIDE, page_scale
from omrkit.inference.skew import skew_to_undo
from omrkit.inference.wobble import without_handwriting, wobble
from omrkit.reading.levelled import LevelledPage
from omrkit.reading.limits import MOST_PIXELS
from omrkit.reading.page import Raster, SourcePage

# Strengths are raw scores. Sides are in pixels, as a model of the usual working scale sees them.
WORTH_A_LOOK, IF_TINY = 0.5, 0.3  # the least strength from which a box with no fellows could still be found
WORTH_JUDGING = 0.4  # the same, where a judge has its say
LIKELY = 0.8
SURE, SURE_STATE = 0.9, 0.1  # the least strength, and the most that the other state may score
CLOSER_LOOKS = ((2.0, 36), (1.4, 50))  # each one's zoom, unless that would make the box's side larger than this
MOST_CLOSE_UPS = 600  # in one look: more than a page has boxes, and a bound on what an untrained model costs
TINY, ENOUGH_SIDE, HUGE, BEST_SIDE = 10.5, 17, 56, 24  # sides
FOR_TINY = (1.8, 2.5)  # the zooms for a page whose boxes are tiny, as a first look passes over many of them
STEP_BACK = 0.35  # the zoom at which to look for boxes that are too large to be seen at all
CLEARLY_MORE = 1.2  # times the boxes


class Evidence(NamedTuple):
    found: Candidates  # every place that may be a box, with its scores before calibration
    raster: Raster  # the page as it is, at the working scale
    skew: float = 0  # the clockwise degrees that were undone to read it


def gather_evidence(page: SourcePage, model: Model) -> Evidence:
    scale = page_scale(page, model.contract.long_side)
    found, raster = look_at_page(page, model, scale)
    if not (skew := skew_to_undo(raster.pixels, raster.to_page.inverse().boxes(found.boxes[found.strength >= SURE]))):
        return Evidence(_weighed(page, model, found, scale), raster)
    levelled = LevelledPage(page, skew, paper=int(np.median(raster.pixels[::8, ::8])))
    level = _weighed(levelled, model, look_at_page(levelled, model, scale)[0], scale)
    enough = CLEARLY_MORE * _amount(level)  # hatching or a watermark can pass for the print
    if _amount(found) > enough:
        as_it_is = _weighed(page, model, found, scale)
        if _amount(as_it_is) > enough:
            return Evidence(as_it_is, raster)
    return Evidence(level.mapped(levelled.to_source), raster, skew)


def _amount(found: Candidates) -> float:
    return float(found.strength[found.strength >= LIKELY].sum())


def _weighed(page: SourcePage, model: Model, found: Candidates, scale: float) -> Candidates:
    if model.contract.input_size:  # a close-up would cost it as much as a whole tile
        return found
    if (zoom := _zoom_for_huge_boxes(page, model, found, scale)) < 1:
        scale *= zoom
        found, _ = look_at_page(page, model, scale)
    weighed, closest = _looked_closer(page, model, found, scale)
    sides = _sides(page, model, found, scale)[closest >= LIKELY]
    if (sides < TINY).sum() >= max(3, len(sides) / 3):
        finest = 0.99 * (MOST_PIXELS / (page.width * page.height * page.pixel_aspect)) ** 0.5
        scale = min(scale * float(np.clip(ENOUGH_SIDE / np.median(sides[sides < TINY]), *FOR_TINY)), finest)
        found, _ = look_at_page(page, model, scale)
        weighed, _ = _looked_closer(page, model, found, scale)
    return without_handwriting(with_support(weighed), wobble(found, weighed.strength))


def _looked_closer(page: SourcePage, model: Model, found: Candidates, scale: float) -> tuple[Candidates, Floats]:
    """Each box's scores after all the looks that it needs, and its strength in the closest of them."""
    sides = _sides(page, model, found, scale)
    least = np.where(sides < TINY, IF_TINY, WORTH_A_LOOK)
    if model.contract.judge:
        found = judged(page, model, found, found.strength >= np.minimum(least, WORTH_JUDGING))
        return found, found.strength
    totals, looks, closest = found.scores.copy(), np.ones((len(found), 1)), found.strength
    for number, (zoom, largest) in enumerate(CLOSER_LOOKS):
        mean = Candidates(found.boxes, totals / looks)
        worth_it = mean.strength >= least
        if number == 0:
            worth_it |= support(mean) > 0
        doubtful = np.flatnonzero(worth_it & ((mean.strength < SURE) | (mean.scores.min(1) > SURE_STATE)))
        chosen = doubtful[np.argsort(-mean.strength[doubtful])[:MOST_CLOSE_UPS]]
        seen = look_closely(page, model, found.boxes[chosen], scale * np.minimum(zoom, largest / sides[chosen]))
        totals[chosen] += seen.scores
        looks[chosen] += 1
        if number == 0:
            closest[chosen] = seen.strength
    return Candidates(found.boxes, totals / looks), closest


def _zoom_for_huge_boxes(page: SourcePage, model: Model, found: Candidates, scale: float) -> float:
    """Under 1 where the picture shows only a few boxes from very near, as a crop or a close photo does."""
    sides = _sides(page, model, found, scale)[found.strength >= LIKELY]
    if not len(sides) and page.unit == "px":
        far, _ = look_at_page(page, model, scale * STEP_BACK)
        sides = _sides(page, model, far, scale)[far.strength >= SURE]
    typical = float(np.sort(sides)[len(sides) // 2]) if len(sides) else 0
    return BEST_SIDE / typical if typical > HUGE else 1


def _sides(page: SourcePage, model: Model, found: Candidates, scale: float) -> Floats:
    return box_sides(page, found.boxes) * scale * USUAL_LONG_SIDE / model.contract.long_side
