"""A form's boxes repeat in size and line up, which is evidence for one that is in doubt."""

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.inference.candidates import Candidates
from omrkit.inference.contract import STRONGEST, logit, sigmoid

FELLOW = 0.85  # the raw strength from which a box speaks for others
SIZE_SPREAD, MARKED_SPREAD = 0.07, 0.15  # of a side, between boxes of one print; where a mark hides the outline
LINE_SLACK, SKEW_SLACK = 0.25, 0.03  # box sizes off the line, and more for each box size along it
SIZE_WEIGHT, LINE_WEIGHT = 1.0, 1.5  # logits between a loner and one of many
AT_ONCE = 512  # boxes: bounds the memory on a sheet with thousands


def support(found: Candidates) -> Floats:
    """What its fellows add to each box's logit: below 0 for a loner, and 0 for a box that needs no help."""
    strength, sides, middles = found.strength, sizes(found.boxes), centres(found.boxes)
    doubtful, sure = np.flatnonzero(strength < STRONGEST), np.flatnonzero(strength >= FELLOW)
    (width, height), (x, y) = np.log(sides).T.astype(np.float32), middles.T.astype(np.float32)
    spread = np.interp(found.scores[:, 0] / strength, (0.5, 1), (SIZE_SPREAD, MARKED_SPREAD)).astype(np.float32)
    added = np.zeros(len(found))
    for start in range(0, len(doubtful), AT_ONCE):
        one = doubtful[start : start + AT_ONCE, None]
        difference = np.maximum(np.abs(width[one] - width[sure]), np.abs(height[one] - height[sure]))
        alike = np.exp(-((difference / spread[one]) ** 2) / 2) * (one != sure)
        across, down = np.abs(x[one] - x[sure]) / sides[one, 0], np.abs(y[one] - y[sure]) / sides[one, 1]
        lined_up = np.minimum(across, down) < LINE_SLACK + SKEW_SLACK * np.maximum(across, down)
        of_its_size, in_line = alike.sum(1), (alike * lined_up).sum(1)
        added[one[:, 0]] = SIZE_WEIGHT * (_plenty(of_its_size / 2) - 0.5) + LINE_WEIGHT * (_plenty(in_line) - 0.5)
    return added


def with_support(found: Candidates) -> Candidates:
    strength = found.strength
    supported = np.where(strength < STRONGEST, sigmoid(logit(strength) + support(found)), strength)
    return Candidates(found.boxes, found.scores * (supported / strength)[:, None])


def _plenty(count: Floats) -> Floats:
    """From 0 for none, through a half for one, towards 1."""
    return count / (count + 1)
