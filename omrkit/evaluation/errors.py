"""Errors per 100 boxes: the missed, spurious and wrong-state boxes that a user must correct by hand."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omrkit.datasets.labelled import IGNORED
from omrkit.geometry import Floats, as_boxes, centres, holds, overlaps

MIN_IOU = 0.3  # a box of 13 px that is 3 px off each way is still plainly the same box
NO_BOX = 2  # the third row and column of a confusion matrix, after CHECKED and UNCHECKED

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class ErrorCounts:
    """Counts add up over pages: `sum(counts, ErrorCounts())`."""

    pages: int = 0
    clean_pages: int = 0
    boxes: int = 0  # true boxes, without those that count neither way
    missed: int = 0
    spurious: int = 0
    wrong_state: int = 0

    @property
    def errors(self) -> int:
        return self.missed + self.spurious + self.wrong_state

    @property
    def errors_per_100(self) -> float:
        return 100 * self.errors / max(1, self.boxes)

    @property
    def f1(self) -> float:
        """A box is right when it is found and its state is right."""
        right, found = self.boxes - self.missed - self.wrong_state, self.boxes - self.missed + self.spurious
        return 2 * right / (self.boxes + found) if self.boxes + found else 1.0

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False)
class Comparison:
    """One page's found boxes against its true ones, as indices into each. A found box in no list counts neither way."""

    true_states: Indices
    found_states: Indices
    pairs: Indices  # [M, 2]: a true box, and the found box that matches it
    missed: Indices  # true boxes
    spurious: Indices  # found boxes

    @cached_property
    def wrong_state(self) -> Indices:
        """The pairs whose states differ, [W, 2]."""
        return self.pairs[self.true_states[self.pairs[:, 0]] != self.found_states[self.pairs[:, 1]]]

    @property
    def counts(self) -> ErrorCounts:
        errors = len(self.missed), len(self.spurious), len(self.wrong_state)
        return ErrorCounts(1, int(not any(errors)), len(self.pairs) + len(self.missed), *errors)

    @property
    def confusion(self) -> Indices:
        """Boxes by true state (rows) and found state (columns): CHECKED, UNCHECKED, NO_BOX."""
        matrix = np.zeros((3, 3), dtype=np.int64)
        np.add.at(matrix, (self.true_states[self.pairs[:, 0]], self.found_states[self.pairs[:, 1]]), 1)
        np.add.at(matrix[:, NO_BOX], self.true_states[self.missed], 1)
        np.add.at(matrix[NO_BOX], self.found_states[self.spurious], 1)
        return matrix


def match_boxes(true_boxes: Floats, found_boxes: Floats) -> Indices:
    """Pair boxes one to one, best overlap first, as [M, 2] rows of a true index and a found index.

    Two boxes can pair when they overlap by MIN_IOU, or when each holds the other's centre.
    """
    overlap = overlaps(true_boxes, found_boxes)
    concentric = holds(true_boxes, centres(found_boxes)) & holds(found_boxes, centres(true_boxes)).T
    candidates = np.argwhere((overlap >= MIN_IOU) | (concentric & (overlap > 0)))
    best_first = np.argsort(overlap[candidates[:, 0], candidates[:, 1]], kind="stable")[::-1]
    return greedy_pairs(candidates[best_first])


def greedy_pairs(candidates: Indices) -> Indices:
    """Of pairs [N, 2] in order of preference, those [M, 2] whose two members no earlier kept pair has taken."""
    pairs: dict[int, int] = {}
    taken = set()
    for first, second in candidates.tolist():
        if first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return np.array(list(pairs.items()), dtype=np.int64).reshape(-1, 2)


def _on_ignored(found_boxes: Floats, ignored_boxes: Floats) -> NDArray[np.bool_]:
    """Whether each found box lies on a spot that counts neither way."""
    either = holds(ignored_boxes, centres(found_boxes)).T | holds(found_boxes, centres(ignored_boxes))
    return np.asarray(either.any(1))


def compare_boxes(
    true_boxes: ArrayLike,
    true_states: ArrayLike,
    found_boxes: ArrayLike,
    found_states: ArrayLike,
    complete: bool = True,
) -> Comparison:
    """Compare one page. States are CHECKED or UNCHECKED, and a true one may be IGNORED.

    Where the page's labels are not `complete`, nothing is spurious.
    """
    truth, found = as_boxes(true_boxes), as_boxes(found_boxes)
    states = np.asarray(true_states, dtype=np.int64)
    counted = np.flatnonzero(states != IGNORED)
    pairs = match_boxes(truth[counted], found)
    pairs[:, 0] = counted[pairs[:, 0]]
    accountable = np.flatnonzero(~_on_ignored(found, truth[states == IGNORED]) & complete)
    return Comparison(
        states,
        np.asarray(found_states, dtype=np.int64),
        pairs,
        missed=np.setdiff1d(counted, pairs[:, 0]),
        spurious=np.setdiff1d(accountable, pairs[:, 1]),
    )
