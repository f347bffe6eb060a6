"""The scale at which a page is shown to the network, in training as in detection."""

import math

import numpy as np

from omrkit.geometry import Floats, sizes
from omrkit.reading.page import SourcePage

PAPER_SHAPE = 0.707  # short side over long, of A4
MOST_ENLARGEMENT = 1.8  # what a 72 dpi page needs; anything smaller is a crop of a page, not a coarser one
PAPER_LONG_SIDES = (700, 842)  # pt: smaller and larger sheets hold print of the same size as Letter and A4
LARGEST_PAPER = 1730  # pt: the long side of A2 and ANSI C; a "larger" scan has its pixel count for a size
TRUSTED_DPI = 100  # cameras and screenshots state 72 or 96 whatever they show
USUAL_LONG_SIDE = 1400  # px
PAPER = 255  # its tone


def working_scale(width: float, height: float, long_side: int) -> float:
    """Working pixels a pixel, for an image of which only the size is known: it is taken for one page."""
    page_length = min(max(width, height), math.sqrt(width * height / PAPER_SHAPE))  # a long strip is several pages
    return min(long_side / page_length, MOST_ENLARGEMENT * long_side / USUAL_LONG_SIDE)


def page_scale(page: SourcePage, long_side: int) -> float:
    """Working pixels a page unit, using the paper's real size where the file gives it."""
    width, height = page.width, page.height * page.pixel_aspect
    as_one_page = working_scale(width, height, long_side)
    dpi = 72 if page.unit == "pt" else page.dpi or 0
    if page.unit == "px" and dpi < TRUSTED_DPI:
        return as_one_page
    length = max(width, height) * 72 / dpi  # pt
    if length > LARGEST_PAPER or (page.unit == "px" and length <= PAPER_LONG_SIDES[1]):
        return as_one_page
    return long_side / min(max(length, PAPER_LONG_SIDES[0]), PAPER_LONG_SIDES[1]) * 72 / dpi


def box_sides(page: SourcePage, page_boxes: Floats) -> Floats:
    """Each box's size as one length, in units across the page."""
    return np.sqrt(sizes(page_boxes).prod(1) * page.pixel_aspect)
