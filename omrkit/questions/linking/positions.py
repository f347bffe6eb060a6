"""What the boxes alone say: their neighbours, the runs that they stand in, and how the marks fall in those."""

from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.ranker import NONE
from omrkit.questions.linking.spatial import DIRECTIONS, FAR, Indices, follow, gaps, nearest, squashed

STEP_RATIO = 1.35  # by which two steps of an evenly spaced run may differ
DIGITS = 10  # boxes in a column that holds one digit of a number
MIN_GRID = 3  # runs side by side from which their marks count, so that one conflict splits no question
_OPPOSITE = [1, 0, 3, 2]  # of each of DIRECTIONS
_AXIS = [0, 0, 1, 1]


class Positions:
    """The arrays [4, boxes] have a row for each of DIRECTIONS."""

    def __init__(self, boxes: Floats, checked: Sequence[bool]) -> None:
        """`boxes` are in em."""
        self.boxes, self.middles = boxes, centres(boxes)
        self.next = np.stack([nearest(boxes, boxes, way)[:, 0] for way in DIRECTIONS])
        self.gaps = np.stack([gaps(boxes, boxes, *own)[:, 0] for own in zip(self.next, DIRECTIONS, strict=True)])
        found, ways = self.next >= 0, np.arange(4)[:, None]
        apart, axis = self.middles[self.next] - self.middles, np.array(_AXIS)[:, None] > 0
        step = np.where(found, np.abs(np.where(axis, apart[..., 1], apart[..., 0])), FAR)
        aside = np.abs(np.where(axis, apart[..., 0], apart[..., 1])) * found
        onward = np.where(found, step[ways, self.next], FAR)
        even = found & (step < STEP_RATIO * np.minimum(step[_OPPOSITE], onward))
        self.steps = dict(zip(DIRECTIONS, np.where(even, self.next, NONE), strict=True))
        """Each box's neighbour in an evenly spaced run, or -1."""
        links = np.where([even, found], self.next + ways * len(boxes), NONE)  # the four ways as one array
        (run_end, run), (_, in_line) = (follow(own.ravel()) for own in links)
        run, in_line, beyond = run.reshape(4, -1), in_line.reshape(4, -1), step.ravel()[run_end].reshape(4, -1)
        length, count = run[::2] + run[1::2] + 1, in_line[::2] + in_line[1::2] + 1
        size = np.maximum(sizes(boxes), 0.1).T
        step, onward, beyond = (np.log(np.maximum(own, 0.1)) for own in (step, onward, beyond))
        ratios = [step - other for other in (step[_OPPOSITE], onward, beyond, step.min(0))]
        of_box = np.vstack([step - np.log(size[1]), np.log1p(in_line)])
        around = np.where(found[:, None], of_box[:, self.next].swapaxes(0, 1) - of_box, 0).reshape(-1, len(boxes))
        columns = [np.log(size), step - np.log(size[_AXIS]), step, found, squashed(3 * aside), even]
        columns += [np.tanh(3 * np.vstack([*ratios, around])), onward, beyond, np.log1p(run), np.log1p(in_line)]
        columns += [np.log(length), length == DIGITS, length == 2, count % 2, in_line % 2]
        rows, stacks = run_end.reshape(4, -1)[::2] % len(boxes)
        columns += [*_marks(rows, stacks, checked), *_marks(stacks, rows, checked)]
        self.features = np.vstack(columns).T


def _marks(runs: Indices, crossing: Indices, checked: Sequence[bool]) -> list[Floats]:
    """Of the runs that lie side by side with each box's, the shares that have no mark, one, and several."""
    marks, count = np.minimum(np.bincount(runs, checked)[runs], 2), np.bincount(crossing)[crossing]
    return [np.bincount(crossing, marks == own)[crossing] / count * (count >= MIN_GRID) for own in range(3)]
