"""Maps that are fitted to pairs of points."""

from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Floats, Transform

# How dearly each is bought, against a miss of the points' whole spread.
SHEAR_COST = 0.01
PERSPECTIVE_COST = 0.02
POINTS_AT_ONCE = 256  # so that memory grows with the points, and not with their pairs

# Over the eight free entries of a map. The ridge keeps it solvable where all points coincide.
_SHEARS = SHEAR_COST * np.array([[1, 0, 0, 0, -1, 0, 0, 0], [0, 1, 0, 1, 0, 0, 0, 0]])
_PRIOR = _SHEARS.T @ _SHEARS + np.diag([1e-10] * 6 + [PERSPECTIVE_COST**2] * 2)


def fitted(source: Floats, target: Floats, tolerances: Sequence[float] = ()) -> Transform:
    """The projective map that carries points [N, 2] nearest to their partners. What they leave open stays a similarity.

    Where some pairs are false, each of `tolerances` is one more round, which trusts the pairs that the last map missed
    by about that much.
    """
    to_units = [_to_unit_spread(points) for points in (source, target)]
    (x, y), (u, v) = to_units[0].points(source).T, to_units[1].points(target).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    design = np.array([[x, y, one, zero, zero, zero, -u * x, -u * y], [zero, zero, zero, x, y, one, -v * x, -v * y]])
    design, wanted = np.hstack([*design]).T, np.concatenate([u, v])

    def solved(weights: Floats) -> Floats:
        weighted = design.T * weights**2
        return np.linalg.solve(weighted @ design + _PRIOR, weighted @ wanted)

    solution = solved(np.ones_like(wanted))
    for tolerance in tolerances:
        missed = np.hypot(*(design @ solution - wanted).reshape(2, -1)) / to_units[1].matrix[0, 0]
        solution = solved(np.tile(1 / (1 + (missed / tolerance) ** 2), 2))
    return to_units[0].then(Transform(np.append(solution, 1).reshape(3, 3))).then(to_units[1].inverse())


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
