"""Looks at a page: one at the whole of it, and closer ones where that leaves doubt. All boxes are in page units."""

import numpy as np

from omrkit.geometry import Floats, as_boxes, centres, overlaps, sizes
from omrkit.inference.candidates import Candidates
from omrkit.inference.model import Model
from omrkit.inference.scan import run_pictures, scan
from omrkit.reading.page import Raster, SourcePage

CLOSE_UP = 128  # px a side: a box, its caption and its nearest fellows
CLOSE_UPS_AT_ONCE = 32
SAME_BOX = 0.3  # IoU from which two looks have seen one box


def look_at_page(page: SourcePage, model: Model, scale: float) -> tuple[Candidates, Raster]:
    raster = page.render(scale, colour=model.contract.channels == 3)
    return scan(raster.pixels, model).mapped(raster.to_page), raster


def look_closely(page: SourcePage, model: Model, page_boxes: Floats, scales: Floats) -> Candidates:
    """What is seen at each box, at its own scale. Where nothing is, the box comes back with no score."""
    seen = []
    for start in range(0, len(page_boxes), CLOSE_UPS_AT_ONCE):
        boxes = page_boxes[start : start + CLOSE_UPS_AT_ONCE]
        halves = (CLOSE_UP / 2 - 1) / scales[start:, None] / [1, page.pixel_aspect]
        rasters = [
            page.render(scale, (*middle - half, *middle + half), colour=model.contract.channels == 3)
            for middle, half, scale in zip(centres(boxes), halves, scales[start:].tolist(), strict=False)
        ]
        for box, raster, raw in zip(
            boxes, rasters, run_pictures([raster.pixels for raster in rasters], model), strict=True
        ):
            raw = raw.mapped(raster.to_page)
            there = raw[overlaps(as_boxes(box), raw.boxes)[0] >= SAME_BOX]
            seen.append(
                there[there.strength.argmax(0, keepdims=True)]
                if len(there)
                else Candidates(box[None], np.zeros((1, 2)))
            )
    return Candidates.joined(seen)


def box_sides(page: SourcePage, page_boxes: Floats) -> Floats:
    """Each box's size as one length, in units across the page."""
    return np.sqrt(sizes(page_boxes).prod(1) * page.pixel_aspect)
