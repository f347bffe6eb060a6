"""Maps that are fitted to pairs of points."""

import numpy as np

from omrkit.geometry import Floats, Transform

STIFFNESS = (0.01, 0.02)  # how dearly shear and perspective are bought, against a miss of the points' whole spread
POINTS_AT_ONCE = 256  # so that memory grows with the points, and not with their pairs


def fitted(source: Floats, target: Floats, weights: Floats | None = None) -> Transform:
    """The projective map that carries points nearest to their partners. What they leave open stays a similarity."""
    weights = np.ones(len(source)) if weights is None else weights
    to_units = [_to_unit_spread(points) for points in (source, target)]
    (x, y), (u, v) = to_units[0].points(source).T, to_units[1].points(target).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = np.stack([x, y, one, zero, zero, zero, -u * x, -u * y], axis=1)
    down = np.stack([zero, zero, zero, x, y, one, -v * x, -v * y], axis=1)
    shear, perspective = STIFFNESS
    priors = np.zeros((4, 8))
    priors[0, [0, 4]], priors[1, [1, 3]], priors[2, 6], priors[3, 7] = (shear, -shear), shear, perspective, perspective
    design = np.concatenate([across * weights[:, None], down * weights[:, None], priors])
    solution = np.linalg.lstsq(design, np.concatenate([u * weights, v * weights, np.zeros(4)]))[0]
    return to_units[0].then(Transform(np.append(solution, 1).reshape(3, 3))).then(to_units[1].inverse())


def fitted_robustly(source: Floats, target: Floats, start: Transform, tolerances: tuple[float, ...]) -> Transform:
    """The same where some pairs are false: each round trusts those that the last map missed by about a tolerance."""
    for tolerance in tolerances:
        start = fitted(source, target, 1 / (1 + (misses(start, source, target) / tolerance) ** 2))
    return start


def misses(transform: Transform, source: Floats, target: Floats) -> Floats:
    return np.linalg.norm(transform.points(source) - target, axis=-1)


def nearest(expected: Floats, found: Floats) -> tuple[np.ndarray, Floats]:
    """Each point's nearest in `found`, or -1 where that is nearer to another; and how far it is."""
    partners, gaps = _nearest(expected, found)
    return np.where(_nearest(found, expected)[0][partners] == np.arange(len(expected)), partners, -1), gaps


def _nearest(points: Floats, others: Floats) -> tuple[np.ndarray, Floats]:
    mine, theirs = points @ [1, 1j], others @ [1, 1j]
    blocks = (mine[start : start + POINTS_AT_ONCE] for start in range(0, len(mine), POINTS_AT_ONCE))
    partners = np.concatenate([np.abs(block[:, None] - theirs).argmin(1) for block in blocks])
    return partners, np.abs(mine - theirs[partners])


def is_plausible(transform: Transform, width: float, height: float) -> bool:
    """Whether a sheet of this size could look so to a camera: not mirrored, folded or seen edge on."""
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    depths = corners @ transform.matrix[2, :2] + transform.matrix[2, 2]
    if not np.isfinite(depths).all() or depths.min() * depths.max() <= 0:
        return False
    outline = transform.points(corners) @ [1, 1j]
    sides = (np.roll(outline, -1) - outline) / [width, height, width, height]
    lengths = np.abs(sides)
    return bool(lengths.max() < 2.5 * lengths.min() and (np.sin(np.angle(np.roll(sides, -1) / sides)) > 0.6).all())


def _to_unit_spread(points: Floats) -> Transform:
    middle = points.mean(0)
    return Transform.shift(*-middle).then(Transform.scaling(1 / max(float((points - middle).std()), 1e-6)))
