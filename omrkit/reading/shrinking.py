"""Shrinking a whole grey page by area, in half the time of Pillow, whose resize uses no vector instructions."""

import math

import numpy as np

from omrkit.geometry import Pixels

STRIP = 128  # rows worked on at a time, so that they stay in the processor's cache
WEIGHT_BITS = 8  # with eight bits of pixel, a weighted sum fills a uint16


def shrunk(pixels: Pixels, size: tuple[int, int], box: list[float]) -> Pixels:
    """`box` of a grey picture at `size`, each new pixel the mean of the area that it covers."""
    x0, top, x1, bottom = box
    return _shrunk_rows(_shrunk_rows(pixels, size[1], top, bottom), size[0], x0, x1)


def _shrunk_rows(pixels: Pixels, count: int, start: float, end: float) -> Pixels:
    """The rows from `start` to `end` as `count` rows, transposed: [width, count]."""
    step = (end - start) / count
    tops = start + step * np.arange(count)
    sources = tops.astype(np.intp) + np.arange(math.ceil(step) + 1)[:, None]  # [taps, count]
    covered = np.rint(2**WEIGHT_BITS * np.clip((sources + 1 - tops) / step, 0, 1))
    weights = np.diff(covered, axis=0, prepend=0).astype(np.uint16)  # they add up exactly: white stays white
    sources = np.minimum(sources, len(pixels) - 1)
    transposed = np.empty((pixels.shape[1], count), np.uint8)
    for first in range(0, count, STRIP):
        strip = slice(first, first + STRIP)
        sums = np.einsum("trc,tr->rc", pixels[sources[:, strip]].astype(np.uint16), weights[:, strip])
        transposed[:, strip] = ((sums + 2 ** (WEIGHT_BITS - 1)) >> WEIGHT_BITS).astype(np.uint8).T
    return transposed
