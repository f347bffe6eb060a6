"""The map that takes the skew and the perspective out of a page, from its boxes and any lines of text."""

import numpy as np

from omrkit.geometry import Floats, Transform, centres, sizes

MAX_SAMPLE = 80  # boxes whose neighbours are consulted
NEIGHBOURS = 4  # of each
PLACING_ERROR = 0.04  # box sides by which two boxes may be out of line
LINE_VOTES = 6  # of a line of text; a pair of boxes has one from each end
VOTES_A_DEGREE = 0.4  # that an angle needs, since a few boxes may line up at any angle by chance
AGREEMENT = 2.0  # degrees within which segments vote for one angle
USUAL_DISTORTION = 1.0  # degrees of shear, and of perspective across the page
TOLERANCES = (3.0, 1.0, 0.3)  # degrees from the fit beyond which a segment loses its weight, round by round

Segments = Floats
"""[N, 5]: the x and y of each one's middle, its clockwise angle and that angle's error in degrees, and its votes."""


def deskewing(boxes: Floats, start: float = 0, lines: Segments | None = None) -> Transform:
    """The map that lays rows level and columns plumb, but for quarter turns. `start` is the skew as far as is known."""
    x, y, angles, errors, votes = (_between(boxes) if lines is None else np.vstack([lines, _between(boxes)])).T
    trials = np.arange(-45, 45, AGREEMENT / 4)
    counts = np.bincount(np.rint((angles - start + 45) * 4 / AGREEMENT).astype(int) % len(trials), votes, len(trials))
    support = np.convolve(np.concatenate([counts[-3:], counts, counts[:3]]), np.bartlett(9)[1:-1], "valid")
    skew = start + trials[(support - VOTES_A_DEGREE * np.abs(trials)).argmax()]
    turn = Transform.shift(*-centres(boxes).mean(0)).then(Transform.rotation(-skew))
    x, y = turn.points(np.stack([x, y], axis=1)).T
    span = np.hypot(x, y).max(initial=1)
    plumb, left = (angles - skew + 45) % 180 > 90, (angles - skew + 45) % 90 - 45
    # Lines whose slope changes evenly across the page meet in one point, which the map sends to infinity.
    design = np.stack([np.ones_like(x), plumb, ~plumb * y / span, plumb * -x / span], axis=1)
    fit, prior = np.zeros(4), np.diag(np.array([AGREEMENT, *[USUAL_DISTORTION] * 3]) ** -2)
    for tolerance in TOLERANCES:
        variance = errors**2 + tolerance**2
        weighted = design.T * (votes / variance / (1 + (left - design @ fit) ** 2 / variance) ** 2)
        fit = np.linalg.solve(weighted @ design + prior, weighted @ left)
    slope, shear, across, down = np.radians(fit)
    return turn.then(Transform(np.array([[1, slope + shear, 0], [-slope, 1, 0], [across / span, down / span, 1]])))


def _between(boxes: Floats) -> Segments:
    points = centres(boxes) @ np.array([1, 1j])
    starts = points[:: len(points) // MAX_SAMPLE + 1, None]
    steps = np.take_along_axis(points - starts, np.abs(points - starts).argsort(1)[:, 1 : NEIGHBOURS + 1], 1)
    middles, error = starts + steps / 2, PLACING_ERROR * sizes(boxes).mean() / (np.abs(steps) + 1e-6)
    columns = middles.real, middles.imag, np.angle(steps, deg=True), np.degrees(error), np.ones(steps.shape)
    return np.stack(columns, axis=2).reshape(-1, 5)
