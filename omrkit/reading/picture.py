"""A stored picture placed on a page, resampled into any window at the least cost that keeps its detail."""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image

from omrkit.geometry import Pixels, Transform
from omrkit.reading.page import Window
from omrkit.reading.shrinking import shrunk

Decoder = Callable[[int, bool], tuple[Image.Image, int]]
"""From (reduction, colour) to an L or RGB image, and how many stored pixels a side each of its pixels covers."""

REDUCTIONS = (8, 4, 2)  # what a JPEG decoder gives nearly for free
PAGE_STRETCH = 1.05  # how far a reduced picture may be enlarged for a whole page, before a finer one is decoded
REGION_STRETCH = 2.75  # likewise for a region: the crop of a small letter still comes from a 300 dpi scan's half

# By whether the axes swap, and whether the stored x and the stored y run backwards.
_TURNS = {
    (False, True, False): Image.Transpose.FLIP_LEFT_RIGHT,
    (False, False, True): Image.Transpose.FLIP_TOP_BOTTOM,
    (False, True, True): Image.Transpose.ROTATE_180,
    (True, False, False): Image.Transpose.TRANSPOSE,
    (True, True, False): Image.Transpose.ROTATE_90,
    (True, False, True): Image.Transpose.ROTATE_270,
    (True, True, True): Image.Transpose.TRANSVERSE,
}


class Picture:
    """`to_page` places the stored pixels. It may stretch, mirror and turn by quarters, but not skew."""

    def __init__(self, size: tuple[int, int], to_page: Transform, decode: Decoder) -> None:
        self._size = size
        self._to_page = to_page
        self._decode = decode
        self._kept: dict[tuple[int, bool], tuple[Image.Image, int]] = {}

    def draw(self, window: Window, colour: bool) -> Pixels:
        to_window = self._to_page.then(window.to_page.inverse())
        limits = [window.width, window.height] * 2
        x0, top, x1, bottom = _whole_pixels(np.clip(to_window.box((0, 0, *self._size)), 0, limits).tolist())
        if (x1 - x0, bottom - top) == (window.width, window.height):
            return self._resampled(to_window, (x0, top, x1, bottom), window, colour)
        paper = np.full((window.height, window.width, 3) if colour else (window.height, window.width), 255, np.uint8)
        if x1 > x0 and bottom > top:
            paper[top:bottom, x0:x1] = self._resampled(to_window, (x0, top, x1, bottom), window, colour)
        return paper

    def _resampled(self, to_window: Transform, part: tuple[int, int, int, int], window: Window, colour: bool) -> Pixels:
        across, down = to_window.matrix[:2, :2].sum(0).tolist()  # window pixels a stored pixel, along each stored axis
        swapped = bool(abs(to_window.matrix[0, 1]) > abs(to_window.matrix[0, 0]))
        finest = max(abs(across), abs(down))
        key = (self._reduction(finest, colour, window.is_whole_page), colour)
        if key not in self._kept:
            self._kept[key] = self._decode(*key)
        image, reduction = self._kept[key]
        stored = np.clip(np.divide(to_window.inverse().box(part), reduction), 0, image.size * 2).tolist()
        width, height = part[2] - part[0], part[3] - part[1]
        size = (height, width) if swapped else (width, height)
        turn = _TURNS.get((swapped, across < 0, down < 0))
        # Shrinking averages over an area, so that a thin line turns grey and does not break. Hamming's window is
        # Pillow's nearest to that, and for a small region Pillow has less to set up.
        if reduction * finest >= 1:
            image = image.resize(size, Image.Resampling.BICUBIC, tuple(stored))
        elif colour or not window.is_whole_page:
            image = image.resize(size, Image.Resampling.HAMMING, tuple(stored))
        else:
            pixels = shrunk(np.asarray(image), size, stored)
            if turn is None:
                return pixels
            image = Image.fromarray(pixels)
        return np.asarray(image if turn is None else image.transpose(turn))

    def _reduction(self, finest: float, colour: bool, whole_page: bool) -> int:
        """`finest` is window pixels a stored pixel. A region makes do with what has been decoded, if it can."""
        fitting = next((factor for factor in REDUCTIONS if factor * finest <= PAGE_STRETCH), 1)
        usable = [factor for factor, kind in self._kept if kind == colour and factor * finest <= REGION_STRETCH]
        if whole_page or not usable:
            return fitting
        return max((factor for factor in usable if factor <= fitting), default=min(usable))


def _whole_pixels(box: list[float]) -> tuple[int, int, int, int]:
    x0, top, x1, bottom = (math.floor(value + 0.5) for value in box)
    return x0, top, x1, bottom
