"""Which rectangles stand next to which, in time and memory that grow with their number."""

from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats

Indices = NDArray[np.intp]
Direction = Literal["left", "right", "up", "down"]
DIRECTIONS: tuple[Direction, ...] = ("left", "right", "up", "down")
FAR = 60.0  # em: the gap to a neighbour that is not there, and the farthest that one is looked for
QUERIES_AT_ONCE = 64
_FACING_RIGHT = {
    "left": np.eye(4)[:, [2, 1, 0, 3]] * [-1, 1, -1, 1],
    "right": np.eye(4),
    "up": np.eye(4)[:, [3, 0, 1, 2]] * [-1, 1, -1, 1],
    "down": np.eye(4)[:, [1, 0, 3, 2]],
}


def nearest(queries: Floats, items: Floats, direction: Direction, count: int = 1) -> Indices:
    """The first items [queries, count] that each query would meet if it slid that way, or -1. All are in em."""
    found = np.full((len(queries), count), -1)
    queries, items = _facing_right(queries, direction), _facing_right(items, direction)
    by_level = np.argsort(queries[:, 1])
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        rows = by_level[start : start + QUERIES_AT_ONCE]
        x0, top, x1, bottom = queries[rows].T[:, :, None]
        near = ((items[:, 3] > top.min()) & (items[:, 1] < bottom.max())).nonzero()[0]
        left, upper, right, lower = items[near].T
        shared = np.minimum(bottom, lower) - np.maximum(top, upper)
        shared /= np.maximum(np.minimum(bottom - top, lower - upper), 1e-6)
        ahead = (left + right > 2 * x1) & (left > (3 * x0 + x1) / 4) & (left - x1 < FAR)
        cost = np.where(ahead & (shared > 0.2), left - x1 + 1 - shared, np.inf)
        every = np.arange(len(rows))
        for rank in range(min(count, len(near))):
            best = cost.argmin(1)
            found[rows, rank] = np.where(cost[every, best] < np.inf, near[best], -1)
            cost[every, best] = np.inf
    return found


def gaps(queries: Floats, items: Floats, found: Indices, direction: Direction) -> Floats:
    """[queries, 3]: the space to each one's neighbour, and how far their middles and first edges are out of line."""
    own, other = _facing_right(queries, direction), _facing_right(take(items, found), direction)
    offsets = other - own
    table = np.stack([other[:, 0] - own[:, 2], (offsets[:, 1] + offsets[:, 3]) / 2, offsets[:, 1]], axis=1)
    return np.where(found[:, None] < 0, [FAR, 0, 0], table)


def take(rows: NDArray, indices: Indices, missing: float = 0) -> NDArray:
    """Those rows, with a row of `missing` for the index -1."""
    return np.concatenate([rows, np.full((1, *rows.shape[1:]), missing, rows.dtype)])[indices]


def pairs_of(found: Indices) -> Indices:
    """The distinct pairs [N, 2] of a row's index and a value in it, other than -1."""
    ordered = np.sort(found, axis=1)
    rows, columns = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
    return np.stack([rows, ordered[rows, columns]], axis=1)


def squashed(lengths: Floats) -> Floats:
    """Lengths in em on a scale that is fine near zero and coarse far from it."""
    return np.arcsinh(2 * lengths)


def follow(links: Indices) -> tuple[Indices, Indices]:
    """Where each chain of links ends, and after how many steps. A link is an index, or -1."""
    ends, steps = np.where(links < 0, np.arange(len(links)), links), (links >= 0).astype(np.intp)
    for _ in range(len(links).bit_length()):
        ends, steps = ends[ends], steps + steps[ends]
    return ends, steps


def components(count: int, pairs: list[tuple[int, int]]) -> list[list[int]]:
    """The sets of indices that pairs connect."""
    sets = [[index] for index in range(count)]
    for first, second in pairs:
        small, large = sorted((sets[first], sets[second]), key=len)
        if small is not large:
            large += small
            for index in small:
                sets[index] = large
    return [sorted(members) for index, members in enumerate(sets) if members[0] == index]


def owners(sets: list[list[int]]) -> Indices:
    """For each index, which of the sets it is in."""
    return np.arange(len(sets)).repeat(list(map(len, sets)))[np.argsort(list(chain.from_iterable(sets)))]


def bounds(rectangles: Floats, sets: list[list[int]]) -> Floats:
    """The bounds [sets, 4] of each set of rectangles."""
    members, starts = rectangles[list(chain.from_iterable(sets))], np.cumsum([0, *map(len, sets)])[:-1]
    return np.hstack([np.minimum.reduceat(members[:, :2], starts), np.maximum.reduceat(members[:, 2:], starts)])


def _facing_right(rectangles: Floats, direction: Direction) -> Floats:
    return rectangles @ _FACING_RIGHT[direction]
