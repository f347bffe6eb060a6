"""The angle of a page, from its boxes."""

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, centres

MAX_SKEW = 20  # degrees; boxes that line up more steeply than this do so by chance
SKEW_AGREEMENT = 1.0  # degrees within which two pairs of boxes tell of the same skew
MAX_SAMPLE = 300  # boxes that are consulted
NEIGHBOURS = 4  # of each box, consulted for the skew


def skew_of_boxes(boxes: Floats) -> float:
    """The clockwise angle in degrees at which neighbouring boxes line up, or 0 where too few agree."""
    if len(boxes) < 3:
        return 0.0
    points = (centres(boxes) @ [1, 1j]).astype(complex)
    steps = np.concatenate([_nearest_steps(points, point) for point in points[:: len(points) // MAX_SAMPLE + 1]])
    angles = (np.angle(steps, deg=True) + 45) % 90 - 45
    lengths = np.abs(steps)[np.abs(angles) < MAX_SKEW]
    angles = angles[np.abs(angles) < MAX_SKEW]
    trials = np.arange(-MAX_SKEW, MAX_SKEW, 0.25)
    votes = np.clip(1 - np.abs(angles - trials[:, None]) / (2 * SKEW_AGREEMENT), 0, 1).sum(1)
    agreeing = np.abs(angles - trials[votes.argmax()]) <= SKEW_AGREEMENT
    if agreeing.sum() < 4:  # each pair is seen from both ends
        return 0.0
    return float(np.average(angles[agreeing], weights=lengths[agreeing] ** 2 + 1e-9))


def _nearest_steps(points: NDArray[np.complexfloating], origin: complex) -> NDArray[np.complexfloating]:
    steps = points - origin
    return steps[np.argsort(np.abs(steps))[1 : NEIGHBOURS + 1]]
