"""The scale and the contrast at which a page is shown to the network, in training as in detection."""

import math

import numpy as np

from omrkit.geometry import Floats, Pixels, sizes
from omrkit.reading.page import SourcePage

PAPER_SHAPE = 0.707  # short side over long, of A4
MAX_ENLARGEMENT = 1.8  # what a 72 dpi page needs; anything smaller is a crop of a page, not a coarser one
A4_LONG_SIDE = 842  # pt: larger sheets hold print of the same size
SMALLEST_PAPER = 100  # pt: the long side of a Letter page whose file claims eight times its resolution
MIN_SPARE_DETAIL = 1.8  # an image's pixels for each working pixel, from which it can hold print too small to see
FULL_CONTRAST = 128  # tones between ink and paper, under which they are stretched
MIN_CONTRAST = 0.1  # of the paper's tone: anything fainter is noise, or shows through from the back
MIN_LIGHT_STROKES = 0.03  # of all contrast, and beyond that of dark strokes
RUN_LENGTH = 24  # px of a row: several strokes' width
SAMPLED_ROWS = 7  # one in this many
LARGEST_PAPER = 1730  # pt: the long side of A2 and ANSI C; a "larger" scan has its pixel count for a size
TRUSTED_DPI = 100  # cameras and screenshots state 72 or 96 whatever they show
USUAL_LONG_SIDE = 1400  # px
PAPER = 255  # its tone


def working_scale(width: float, height: float, long_side: int) -> float:
    """Working pixels a pixel, for an image of which only the size is known: it is taken for one page."""
    page_length = min(max(width, height), math.sqrt(width * height / PAPER_SHAPE))  # a long strip is several pages
    return min(long_side / page_length, MAX_ENLARGEMENT * long_side / USUAL_LONG_SIDE)


def page_scale(page: SourcePage, long_side: int) -> float:
    """Working pixels a page unit, using the paper's real size where the file gives it."""
    width, height = page.width, page.height * page.pixel_aspect
    if (length := _paper_length(page)) is None or (page.unit == "px" and length <= A4_LONG_SIDE):
        return working_scale(width, height, long_side)
    # A small sheet is read as a whole page, since it is as often a scan whose resolution is overstated.
    return long_side / min(max(length, SMALLEST_PAPER), A4_LONG_SIDE) * length / max(width, height)


def may_hold_small_print(page: SourcePage, scale: float) -> bool:
    """Whether the page's real size is unknown, and it has much more detail than `scale` shows."""
    return _paper_length(page) is None and (page.unit == "pt" or scale * MIN_SPARE_DETAIL <= 1)


def _paper_length(page: SourcePage) -> float | None:
    """The long side in points, where the file can be believed."""
    if page.unit == "px" and (page.dpi or 0) < TRUSTED_DPI:
        return None
    length = max(page.width, page.height * page.pixel_aspect) * 72 / (page.dpi or 72)
    return length if length <= LARGEST_PAPER else None


def dark_on_light(pixels: Pixels) -> Pixels:
    """A picture in dark mode, whose thin strokes are lighter than their ground, inverted; any other as it is."""
    rows = pixels[::SAMPLED_ROWS].astype(np.int16)
    if 2 * np.count_nonzero(rows > PAPER // 2) > rows.size:
        return pixels
    runs = rows[:, : rows.shape[1] // RUN_LENGTH * RUN_LENGTH].swapaxes(1, -1).reshape(-1, RUN_LENGTH)
    ground = np.stack([runs[:, 0], np.median(runs, axis=1), runs[:, -1]])  # so the edge of a solid shape is no stroke
    light, dark = runs.max(1) - ground.max(0), ground.min(0) - runs.min(1)
    return PAPER - pixels if (light - dark).sum() > MIN_LIGHT_STROKES * np.ptp(runs, axis=1).sum() else pixels


def full_contrast(pixels: Pixels) -> Pixels:
    """A faded or dim picture stretched to black and white; any other as it is."""
    darkest, lightest = int(pixels.min()), int(pixels.max())
    if not MIN_CONTRAST * lightest < lightest - darkest < FULL_CONTRAST:
        return pixels
    return np.interp(np.arange(256), (darkest, lightest), (0, PAPER)).astype(np.uint8)[pixels]


def box_sides(page: SourcePage, page_boxes: Floats) -> Floats:
    """Each box's size as one length, in units across the page."""
    return np.sqrt(sizes(page_boxes).prod(1) * page.pixel_aspect)
