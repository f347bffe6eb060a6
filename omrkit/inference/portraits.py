"""Portraits: what the judge is shown of a place. Whatever the box's size, it fills the same middle of the picture."""

import numpy as np

from omrkit.geometry import Floats, Pixels, centres
from omrkit.inference.looks import box_sides
from omrkit.inference.scan import PAPER
from omrkit.reading.page import SourcePage

PORTRAIT = 128  # px a side
BOXES_ACROSS = 6  # box sides in a portrait's: room for a long tick, a caption's first letters and the next boxes


def portraits(page: SourcePage, page_boxes: Floats) -> Pixels:
    """[N, 1, PORTRAIT, PORTRAIT], drawn from the page's own resolution. Beyond the page is paper."""
    pictures = np.full((len(page_boxes), 1, PORTRAIT, PORTRAIT), PAPER, np.uint8)
    scales = PORTRAIT / BOXES_ACROSS / box_sides(page, page_boxes)
    for (picture,), middle, scale in zip(pictures, centres(page_boxes), scales.tolist(), strict=True):
        half = PORTRAIT / 2 / scale / np.array([1, page.pixel_aspect])
        raster = page.render(scale, (*middle - half, *middle + half))
        left, top = np.rint(PORTRAIT / 2 - raster.to_page.inverse().points(middle)).astype(int).tolist()
        room, drawn = picture[max(top, 0) :, max(left, 0) :], raster.pixels[max(-top, 0) :, max(-left, 0) :]
        height, width = map(min, room.shape, drawn.shape)
        room[:height, :width] = drawn[:height, :width]
    return pictures


def squeeze(side: int, squeezed: int, middle_share: float) -> Floats:
    """Resampling weights [squeezed, side] that keep a picture's middle sharp and shrink its surroundings.

    `middle_share` of the picture would fit across at the scale of the middle.
    """
    along = np.linspace(-1, 1, squeezed + 1)
    edges = (middle_share * along + (1 - middle_share) * along**3 + 1) * side / 2
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges).clip(min=1)
    weights = (1 - np.abs(np.arange(side) + 0.5 - middles[:, None]) / widths[:, None]).clip(min=0)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
