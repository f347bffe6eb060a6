"""The ruled lines of a page, which part the text of one cell from the next."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omrkit.geometry import Box, Pixels, Transform

WORKING_SIDE = 1400  # px along a page, at which the lengths below hold
CONTRAST = 30  # grey levels between a hairline and its paper
OUTLINE_SHARE = 0.14  # of a box
CELL = 4  # px along a rule, as many as one 32-bit word holds
MIN_LEVEL_CELLS = 10  # no letter has so long a stroke
MIN_PLUMB_CELLS = 5  # the height of a table's row


class Rules:
    """Found in the page's pixels, so that drawn and scanned rules are found alike."""

    def __init__(self, pixels: Pixels, to_pixels: Transform) -> None:
        """`to_pixels` maps upright space to the picture, which may lie on its side."""
        grey = pixels if pixels.ndim == 2 else pixels[..., 1]
        step = max(1, round(max(grey.shape) / WORKING_SIDE))
        height, width = (side - side % step for side in grey.shape)
        grey = np.minimum.reduce([grey[at:height:step, at:width:step] for at in range(step)])
        self._to_pixels = to_pixels.then(Transform.scaling(1 / step))
        if abs(to_pixels.matrix[0, 1]) > abs(to_pixels.matrix[0, 0]):
            grey = grey.T
            self._to_pixels = Transform(self._to_pixels.matrix[[1, 0, 2]])
        self._grey = grey
        self._level, self._plumb = _counted(grey, MIN_LEVEL_CELLS), _counted(grey.T, MIN_PLUMB_CELLS)

    def level(self, x: ArrayLike, top: ArrayLike, bottom: ArrayLike) -> NDArray[np.intp]:
        """How many level rules each path down the page crosses."""
        ends = self._to_pixels.points(np.stack([np.stack([x, top], -1), np.stack([x, bottom], -1)]))
        return _crossed(self._level, ends[..., 0], ends[..., 1]) * np.less(top, bottom)

    def plumb(self, y: ArrayLike, x0: ArrayLike, x1: ArrayLike) -> NDArray[np.intp]:
        """How many upright rules each path across the page crosses."""
        ends = self._to_pixels.points(np.stack([np.stack([x0, y], -1), np.stack([x1, y], -1)]))
        return _crossed(self._plumb, ends[..., 1], ends[..., 0]) * np.less(x0, x1)

    def inked(self, place: Box) -> bool:
        """Whether a place holds as much ink as a box's outline does."""
        x0, top, x1, bottom = (max(0, round(side)) for side in self._to_pixels.box(place))
        area = self._grey[top:bottom, x0:x1]
        return bool(area.size and np.mean(area < int(area.max()) - 3 * CONTRAST) > OUTLINE_SHARE)


def _counted(grey: Pixels, min_cells: int) -> NDArray[np.uint8]:
    """For every second row and cell, how many rules lie above it, modulo 256."""
    grey = np.pad(grey, ((1, 6 + len(grey) % 2), (0, min_cells * CELL - grey.shape[1] % CELL)), mode="edge")
    edge = (grey[3:] > grey[:-3]) & (grey[3:] - grey[:-3] > CONTRAST)  # dark above light
    edge = edge[:-2] | edge[1:-1] | edge[2:]  # a scanned rule wavers
    edge = np.ascontiguousarray(edge[::2])
    whole = edge.view(np.uint32) == 0x01010101
    starts = np.logical_and.reduce([whole[:, at : whole.shape[1] - min_cells + at + 1] for at in range(min_cells)])
    ruled = np.zeros_like(whole)
    for at in range(min_cells):
        ruled[:, at : at + starts.shape[1]] |= starts
    return np.cumsum(ruled[1:, ::2] & ~ruled[:-1, ::2], axis=0, dtype=np.uint8)


def _crossed(counts: NDArray[np.uint8], along: NDArray, across: NDArray) -> NDArray[np.intp]:
    column = np.clip((along[0] + along[1]) / (4 * CELL), 0, counts.shape[1] - 1).astype(np.intp)
    rows = np.clip(across / 2 - 1.5, 0, len(counts) - 1).astype(np.intp)
    first, last = np.minimum(*rows), np.maximum(*rows)
    return (counts[last, column].astype(np.intp) - counts[first, column]) % 256
