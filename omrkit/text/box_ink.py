"""A close look at the ink in some boxes of a page, from one drawing of them all."""

import math

import numpy as np

from omrkit.geometry import Box, Floats, Pixels, sizes
from omrkit.reading.page import Raster

BOX_PIXELS = 24  # across a usual box
MAX_PIXELS = 16_000_000  # of the drawing
INK_CONTRAST = 70  # grey levels between a mark and its paper
INK_SHARE = 0.06  # of a box's middle that the thinnest tick covers
MIDDLE = 0.5  # of a box's side: clear of its outline


def view_of(page_boxes: Floats) -> tuple[float, Box]:
    """The scale and the region at which to draw a page."""
    side = float(np.median(sizes(page_boxes).max(1)))
    x0, top, x1, bottom = np.hstack([page_boxes[:, :2].min(0) - side, page_boxes[:, 2:].max(0) + side]).tolist()
    return min(BOX_PIXELS / side, math.sqrt(MAX_PIXELS / ((x1 - x0) * (bottom - top)))), (x0, top, x1, bottom)


def crops(raster: Raster, page_boxes: Floats, share: float = 1.0) -> list[Pixels]:
    """The pixels of each box, with its sides scaled by `share`. None is empty."""
    inset = np.tile(sizes(page_boxes) * (1 - share) / 2, 2) * [1, 1, -1, -1]
    height, width = raster.pixels.shape
    corners = np.rint(raster.to_page.inverse().boxes(page_boxes + inset)).clip(
        0, [width - 1, height - 1, width, height]
    )
    return [
        raster.pixels[top : max(bottom, top + 1), x0 : max(x1, x0 + 1)]
        for x0, top, x1, bottom in corners.astype(int).tolist()
    ]


def has_strokes(pixels: Pixels, least_share: float = INK_SHARE) -> bool:
    """Whether a crop holds strokes, and is not plain paper or plain shading."""
    paper = max(int(pixels.max()), 2 * INK_CONTRAST)
    return bool((pixels < paper - INK_CONTRAST).mean() > least_share)
