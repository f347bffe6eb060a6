"""The order in which a person reads a page's boxes: row by row, and one column after another where it has columns."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, centres, sizes

Indices = NDArray[np.intp]

ROW_TOLERANCE = 0.6  # box heights between the centres of two boxes of one row
BAND_GAP = 5  # box heights of space that start a new part of the page
GUTTER = 1.8  # how much wider than the steps beside it the space between two blocks of a grid is
INDENT = 7  # box heights; a list that starts nearer to another is nested in it, since no caption fits between
LONG_LIST = 6  # rows from which one question's options are read down each column
MIN_COLUMN_ROWS = 3


def rows_of(boxes: Floats, members: Indices | None = None) -> list[Indices]:
    """Upright boxes, or those of them in `members`, as rows from the top, each from the left."""
    members = np.arange(len(boxes)) if members is None else members
    lefts, middles, heights = boxes[:, 0].tolist(), centres(boxes)[:, 1].tolist(), sizes(boxes)[:, 1].tolist()
    rows: list[list[int]] = []
    level = 0.0
    for index in sorted(members.tolist(), key=middles.__getitem__):
        if rows and middles[index] - level <= ROW_TOLERANCE * heights[index]:
            rows[-1].append(index)
            level += (middles[index] - level) / len(rows[-1])
        else:
            rows.append([index])
            level = middles[index]
    return [np.array(sorted(row, key=lefts.__getitem__)) for row in rows]


def reading_order(boxes: Floats, questions: Sequence[str | None] = ()) -> list[int]:
    """The indices of upright boxes in reading order. Their questions, where known, tell lists side by side apart."""
    if not len(boxes):
        return []
    questions = questions or [None] * len(boxes)
    height = float(np.sort(sizes(boxes)[:, 1])[len(boxes) // 2])
    downwards = np.argsort(boxes[:, 1])
    bands = np.split(downwards, np.flatnonzero(np.diff(boxes[downwards, 1]) > (BAND_GAP + 1) * height) + 1)
    columns = (column for band in bands for column in _columns(boxes, band, height, questions))
    order = [int(index) for column in columns for row in rows_of(boxes, column) for index in row]
    return _by_question(order, boxes, questions) if any(questions) else order


def _by_question(order: list[int], boxes: Floats, questions: Sequence[str | None]) -> list[int]:
    """Mend an order so that, of two lists side by side, the left one is finished before the right one starts."""
    places = boxes.tolist()
    groups: list[list[int]] = []
    latest: dict[str | None, list[int]] = {}
    for index in order:
        group = latest.get(questions[index]) if questions[index] else None
        if not group or abs(places[index][1] - places[group[-1]][1]) > BAND_GAP * (places[index][3] - places[index][1]):
            groups.append(group := [])
            latest[questions[index]] = group
        group.append(index)
    group_of = {index: group for group in groups for index in group}
    rank = {index: (place, 0.0) for place, index in enumerate(order)}
    beside = {
        (id(group_of[a]), id(group_of[b])): (a, b) for a, b in pairwise(order) if _is_beside(places[a], places[b])
    }
    for a, b in sorted(beside.values(), key=lambda pair: min(places[index][0] for index in group_of[pair[1]])):
        left, right = group_of[a], group_of[b]
        start = min(places[index][0] for index in right)
        if max(places[index][2] for index in left) < start:
            last, _ = max(rank[index] for index in left)
            rank |= {index: max(rank[index], (last, start)) for index in right}
    return sorted(order, key=rank.__getitem__)


def _is_beside(left: list[float], right: list[float]) -> bool:
    return left[2] <= right[0] and right[1] < left[3] and left[1] < right[3]


def _columns(boxes: Floats, members: Indices, size: float, questions: Sequence[str | None]) -> list[Indices]:
    across = members[np.argsort(boxes[members, 0])]
    gaps = np.diff(boxes[across, 0])
    for cut in np.argsort(-gaps)[:3]:
        left, right = across[: cut + 1], across[cut + 1 :]
        asked = [{questions[index] for index in side.tolist()} - {None} for side in (left, right)]
        if gaps[cut] > 2 * size and _read_apart(boxes, left, right, size, asked):
            return _columns(boxes, left, size, questions) + _columns(boxes, right, size, questions)
    return [members]


def _read_apart(boxes: Floats, left: Indices, right: Indices, size: float, asked: list[set[str | None]]) -> bool:
    """Whether two sides are columns of their own: lists that are out of step or unrelated, or blocks of a grid."""
    if min(len(left), len(right)) < MIN_COLUMN_ROWS:
        return False
    sides = [rows_of(boxes, side) for side in (left, right)]
    if any(len(rows) < MIN_COLUMN_ROWS or not _stacked(boxes, rows, size) for rows in sides):
        return False
    first, second = (boxes[[row[0] for row in rows], 1] for rows in sides)
    if first.min() > second.max() or second.min() > first.max():
        return False
    gutter = boxes[right, 0].min() - boxes[left, 0].max()
    in_step = (np.abs(first[:, None] - second) < 0.35 * size).any(1).sum() >= 0.6 * min(len(first), len(second))
    if not in_step:
        return bool(gutter > INDENT * size)
    long_list = asked[0] == asked[1] and len(asked[0]) == 1 and min(len(first), len(second)) >= LONG_LIST
    if all(asked) and (not asked[0] & asked[1] or (long_list and gutter > INDENT * size)):
        return True
    if any(np.median([len(row) for row in rows]) < 3 for rows in sides):
        return False
    steps = [boxes[b, 0] - boxes[a, 0] for rows in sides for row in rows for a, b in pairwise(row)]
    return bool(gutter > GUTTER * np.median(steps))


def _stacked(boxes: Floats, rows: list[Indices], size: float) -> bool:
    starts = boxes[[row[0] for row in rows], 0]
    return bool((np.abs(np.diff(starts)) < size).mean() >= 0.6)
