"""Which boxes of two lists touch, without a table of every pair: a page may have ten thousand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, intersections, sizes

BAND = 64  # boxes of the first list at a time, taken from the top down


@dataclass(frozen=True)
class Touching:
    """An entry for each pair that shares some area."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    area: Floats
    overlap: Floats  # intersection over union


def touching(a: Floats, b: Floats) -> Touching:
    order = np.argsort(a[:, 1], kind="stable")
    parts: list[tuple[NDArray[np.intp], NDArray[np.intp], Floats]] = [(order[:0], order[:0], np.zeros(0))]
    for start in range(0, len(a), BAND):
        band = order[start : start + BAND]
        (near,) = np.nonzero(((b[:, :2] < a[band, 2:].max(0)) & (b[:, 2:] > a[band, :2].min(0))).all(1))
        shared = intersections(a[band], b[near])
        rows, columns = np.nonzero(shared)
        parts.append((band[rows], near[columns], shared[rows, columns]))
    first, second, area = map(np.concatenate, zip(*parts, strict=True))
    return Touching(first, second, area, area / (sizes(a).prod(1)[first] + sizes(b).prod(1)[second] - area))
