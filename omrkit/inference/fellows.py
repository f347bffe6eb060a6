"""A form's boxes repeat in size and line up, which is evidence for one that is in doubt."""

import numpy as np

from omrkit.geometry import centres, sizes
from omrkit.inference.candidates import Candidates
from omrkit.inference.contract import STRONGEST, logit, sigmoid

FELLOW = 0.88  # the raw strength from which a box speaks for others
IN_DOUBT = (0.25, STRONGEST)
SIZE_SPREAD = 0.07  # of a side, between boxes of one print
LINE_SLACK, SKEW_SLACK = 0.25, 0.03  # box sizes off the line, and more for each box size along it
WEIGHT = 1.0  # logits between a loner and one of many


def with_support(found: Candidates) -> Candidates:
    """Raise each doubtful box that has sure fellows of its size in its row or column, and lower one that has none."""
    strength = found.strength
    doubtful = np.flatnonzero((strength > IN_DOUBT[0]) & (strength < IN_DOUBT[1]))
    sure = np.flatnonzero(strength >= FELLOW)
    sides, middles = sizes(found.boxes), centres(found.boxes)
    difference = np.abs(np.log(sides[doubtful, None] / sides[sure])).max(2)
    steps = np.abs(middles[doubtful, None] - middles[sure]) / sides[doubtful, None]
    lined_up = (steps.min(2) < LINE_SLACK + SKEW_SLACK * steps.max(2)) & (doubtful[:, None] != sure)
    fellows = (np.exp(-((difference / SIZE_SPREAD) ** 2) / 2) * lined_up).sum(1)
    supported = sigmoid(logit(strength[doubtful]) + WEIGHT * (fellows / (fellows + 1) - 0.5))
    scores = found.scores.copy()
    scores[doubtful] *= (supported / strength[doubtful])[:, None]
    return Candidates(found.boxes, scores)
