"""Choose the angle and the scale at which a page is read, by what the model sees of it."""

from dataclasses import dataclass, replace

import numpy as np

from omrkit.geometry import Floats
from omrkit.inference.detections import Detections
from omrkit.inference.model import Model
from omrkit.inference.prepare import (
    A4_LONG_SIDE,
    USUAL_LONG_SIDE,
    box_sides,
    dark_on_light,
    full_contrast,
    may_hold_small_print,
    page_scale,
)
from omrkit.inference.released import reclassified
from omrkit.inference.skew import skew_to_undo
from omrkit.inference.tiling import scan
from omrkit.reading.deskewed import DeskewedPage
from omrkit.reading.limits import MAX_PIXELS
from omrkit.reading.page import Raster, SourcePage

# Scores of a candidate.
POSSIBLE = 0.2
LIKELY = 0.5
SURE = 0.9
# Box sides, in pixels at the usual working scale.
MIN_SIDE = 10.5
BEST_SIDE = 14
MAX_SIDE = 60
ZOOM_IN = 2.5  # to look for boxes that are too small to be seen at all, and the most for any one step
ZOOM_OUT = 0.35  # likewise for those that are too large
MAX_CROP = 600  # px a side of an image that may be all one box
CROP_SIDE = 34  # px at which it is then read
MIN_DOUBTED = 5  # possible boxes, from which their size is believed
MAX_ZOOMS = 2
CLEARLY_MORE = 1.2  # times the boxes


@dataclass(frozen=True)
class View:
    page: SourcePage
    scale: float  # pixels a page unit
    raster: Raster
    found: Detections  # in page units
    sides: Floats  # of each candidate, in pixels at the usual working scale
    skew: float = 0  # the clockwise degrees that were undone to read it

    @property
    def amount(self) -> float:
        return float(self.found.score[self.found.score >= LIKELY].sum())

    def typical_side(self, min_score: float) -> float:
        """0 where no candidate has such a score."""
        sides = self.sides[self.found.score >= min_score]
        return float(np.median(sides)) if len(sides) else 0


def read_page(page: SourcePage, model: Model) -> View:
    """The candidates of the best view, with the page as it is at the working scale."""
    first = _view(page, model, page_scale(page, model.contract.long_side))
    sure = first.raster.to_page.inverse().boxes(first.found.boxes[first.found.score >= SURE])
    if skew := skew_to_undo(first.raster.pixels, sure):
        deskewed = DeskewedPage(page, skew, paper=int(np.median(first.raster.pixels[::8, ::8])))
        level = _best_scale(_view(deskewed, model, first.scale), model)
        if first.amount <= CLEARLY_MORE * level.amount:  # hatching or a watermark can pass for the print
            return replace(first, found=level.found.mapped(deskewed.to_source), skew=skew)
    return replace(first, found=_best_scale(first, model).found)


def _view(page: SourcePage, model: Model, scale: float) -> View:
    raster = page.render(scale, colour=model.contract.channels == 3)
    found = scan(dark_on_light(full_contrast(raster.pixels)), model).mapped(raster.to_page)
    if model.contract.judge:
        found = reclassified(page, model, found)
    sides = box_sides(page, found.boxes) * scale * USUAL_LONG_SIDE / model.contract.long_side
    return View(page, scale, raster, found, sides)


def _best_scale(view: View, model: Model) -> View:
    if model.contract.input_size:  # each further view would cost it many tiles
        return view
    fitted = _fitted(view, model)
    return fitted if fitted.typical_side(SURE) else _search(view, model, fitted)


def _fitted(view: View, model: Model) -> View:
    """The view at a scale that suits the boxes that it shows."""
    for _ in range(MAX_ZOOMS):
        # Boxes that are too small are often all doubted.
        side = view.typical_side(POSSIBLE if (view.found.score >= POSSIBLE).sum() >= MIN_DOUBTED else LIKELY)
        if not side or MIN_SIDE <= side <= MAX_SIDE:
            break
        other = _zoomed(view, model, min(BEST_SIDE / side, ZOOM_IN) if side < MIN_SIDE else 2 * BEST_SIDE / side)
        if CLEARLY_MORE * other.amount < view.amount:
            break
        view = other
    return view


def _search(first: View, model: Model, best: View) -> View:
    """Another scale counts only if it shows boxes that were out of reach: it is one more chance for a look-alike."""
    page, longest = first.page, max(first.raster.pixels.shape[:2])
    zooms = [ZOOM_IN] if may_hold_small_print(page, first.scale) else []
    if page.unit == "px" or max(page.width, page.height) < A4_LONG_SIDE / 2:
        zooms.append(ZOOM_OUT)
    for zoom in zooms:
        other = _fitted(_zoomed(first, model, zoom), model)
        side = other.typical_side(SURE) * first.scale / other.scale
        if side and not MIN_SIDE <= side <= MAX_SIDE and other.amount > best.amount:
            return other
    if page.unit == "px" and max(page.width, page.height) <= MAX_CROP:
        other = _fitted(_zoomed(first, model, CROP_SIDE / longest), model)
        if other.typical_side(SURE) and other.amount > best.amount:
            return other
    return best


def _zoomed(view: View, model: Model, zoom: float) -> View:
    page = view.page
    finest = 0.99 * (MAX_PIXELS / (page.width * page.height * page.pixel_aspect)) ** 0.5
    return _view(page, model, min(view.scale * zoom, finest))
