"""The ruled lines of a page, which part the text of one cell from the next."""

import numpy as np

from omrkit.geometry import Pixels, Transform

CONTRAST = 45  # grey levels between a hairline and its paper
OUTLINE_SHARE = 0.17  # of a box
PAPER_SHARE = 0.3  # of an area; with less, it is a dark panel with light letters


class Rules:
    """Answers from the page's pixels, so that drawn and scanned rules are found alike."""

    def __init__(self, pixels: Pixels, to_pixels: Transform) -> None:
        """`to_pixels` maps upright space to the picture, which may lie on its side."""
        self._pixels = pixels if pixels.ndim == 2 else pixels[..., 1]
        self._matrix = to_pixels.matrix[:2].ravel().tolist()
        self._sideways = abs(self._matrix[1]) > abs(self._matrix[0])

    def level(self, x0: float, top: float, x1: float, bottom: float) -> bool:
        """Whether a rule crosses this area from its left side to its right."""
        return _ruled(self._area(x0, top, x1, bottom))

    def plumb(self, x0: float, top: float, x1: float, bottom: float) -> bool:
        """Whether a rule crosses this area from its top to its bottom."""
        return _ruled(self._area(x0, top, x1, bottom).T)

    def inked(self, x0: float, top: float, x1: float, bottom: float) -> bool:
        """Whether this area holds as much ink as a box's outline does."""
        area = self._area(x0, top, x1, bottom)
        return (
            bool(area.size) and int(np.count_nonzero(area < int(area.max()) - 2 * CONTRAST)) > OUTLINE_SHARE * area.size
        )

    def _area(self, x0: float, top: float, x1: float, bottom: float) -> Pixels:
        if x1 <= x0 or bottom <= top:
            return self._pixels[:0]
        a, b, c, d, e, f = self._matrix
        left, right = sorted((max(0, round(a * x0 + b * top + c)), max(0, round(a * x1 + b * bottom + c))))
        upper, lower = sorted((max(0, round(d * x0 + e * top + f)), max(0, round(d * x1 + e * bottom + f))))
        area = self._pixels[upper:lower, left:right]
        return area.T if self._sideways else area


def _ruled(area: Pixels) -> bool:
    if min(area.shape) < 2:
        return False
    darkest = int(np.minimum(area[1:], area[:-1]).max(1).min())  # in pairs of rows, since a scanned rule wavers
    return darkest < 255 - CONTRAST and int(np.count_nonzero(area > darkest + CONTRAST)) > PAPER_SHARE * area.size
