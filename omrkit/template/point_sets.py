"""Point-set registration: a map between two pages from their boxes alone, where their print gives none."""

from typing import NamedTuple

import numpy as np

from omrkit.geometry import Floats, Transform, centres, overlaps, sizes
from omrkit.template.fitting import fitted, is_plausible, nearest

SEEDS = 5  # boxes of the reference from which a match is grown
PARTNERS = 6  # neighbours of a box in the copy that may stand for a seed's neighbour
GROWN = 24  # of the most promising starts
SIZE_RATIO = 1.6  # by which a box's size may disagree with a start's scale
MIN_SHARE = 0.7  # of the boxes on either page that must find a partner
FEW_BOXES = 6  # fewer can line up by chance, so that the sheet's outline must agree too
SAME_OUTLINE = 0.75
CLEAR_LEAD = 0.04  # of the best map over one that pairs the boxes differently
OUTLINE_WEIGHT = 0.5
# So that the work grows with the boxes, and not with their pairs:
MAX_SAMPLE = 200  # boxes of the reference by which a map is fitted and judged
MAX_ORIGINS = 120  # of the outermost boxes in the copy, which may stand for a seed

Size = tuple[float, float]
Start = tuple[Transform, Floats | None]
"""A rough map, and the point of the reference at which it is exact, if it has one."""


class Fit(NamedTuple):
    score: float
    transform: Transform
    partners: np.ndarray
    """For each box of a sample of the reference's, the found box that it falls on, or -1."""


def align_by_boxes(boxes: Floats, size: Size, found: Floats, found_size: Size) -> Fit | None:
    """The map from a reference page to a copy's, with a score of at most 1. None unless there is just one."""
    fits = fits_by_boxes(boxes, size, found, found_size)
    if not fits or (len(fits) > 1 and fits[0].score - fits[1].score < CLEAR_LEAD):
        return None
    return fits[0]._replace(score=fits[0].score / (1 + OUTLINE_WEIGHT))


def fits_by_boxes(boxes: Floats, size: Size, found: Floats, found_size: Size) -> list[Fit]:
    """The ways of pairing the boxes of two pages, from the best."""
    if not len(boxes) or not MIN_SHARE <= len(found) / len(boxes) <= 1 / MIN_SHARE:
        return []
    source, target = centres(boxes), centres(found)
    ratio = float(np.median(sizes(found).mean(1)) / np.median(sizes(boxes).mean(1)))
    tolerance = 0.7 * float(np.median(sizes(found).min(1)))
    sample, fits = np.random.default_rng(0).permutation(source)[:MAX_SAMPLE], []
    for start, seed in _starts(source, target, ratio, tolerance) + _by_outline(size, found_size):
        transform, partners = _grown(start, seed, sample, target, tolerance)
        share = (partners >= 0).mean() * min(1, len(source) / len(target))
        if share < MIN_SHARE or not is_plausible(transform, *size):
            continue
        outline = float(overlaps(transform.boxes((0, 0, *size)), np.array([[0, 0, *found_size]]))[0, 0])
        if outline > SAME_OUTLINE or (len(source) >= FEW_BOXES and outline > 0.2):
            fits.append(Fit(share + OUTLINE_WEIGHT * outline, transform, partners))
    distinct: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: -fit.score):
        if all(
            ((fit.partners != other.partners) & (fit.partners >= 0) & (other.partners >= 0)).any() for other in distinct
        ):
            distinct.append(fit)
    return distinct


def _by_outline(size: Size, found_size: Size) -> list[Start]:
    """The four ways in which a sheet can fill a picture."""
    scale = Transform.scaling(max(found_size) / max(size))
    centred, placed = Transform.shift(-size[0] / 2, -size[1] / 2), Transform.shift(found_size[0] / 2, found_size[1] / 2)
    return [(centred.then(scale).then(Transform.rotation(turn)).then(placed), None) for turn in (0, 90, 180, 270)]


def _starts(source: Floats, target: Floats, ratio: float, tolerance: float) -> list[Start]:
    """Similarities that carry a box and its neighbour onto two boxes, and many of those around onto others."""
    mine, theirs = source @ [1, 1j], target @ [1, 1j]
    if min(len(mine), len(theirs)) < 2:
        return []
    origins = _outermost(theirs)[:MAX_ORIGINS]
    near = np.argsort(np.abs(origins[:, None] - theirs), axis=1)[:, 1 : PARTNERS + 1]
    first, steps = np.repeat(origins, near.shape[1]), (theirs[near] - origins[:, None]).ravel()
    starts = []
    for seed in _outermost(mine)[np.linspace(0, min(len(mine), MAX_ORIGINS) // 2, SEEDS).astype(int)].tolist():
        around = mine[np.argsort(np.abs(mine - seed))[1:]] - seed
        similarity = steps / (around[0] or 1)
        fits = np.abs(np.log(np.abs(similarity) / ratio + 1e-9)) < np.log(SIZE_RATIO)
        probes = around[np.unique(np.geomspace(1, len(around), 12).astype(int)) - 1]
        for origin, factor in zip(first[fits], similarity[fits], strict=True):
            gaps = np.abs((origin + factor * probes)[:, None] - theirs).min(1)
            cost = np.minimum(gaps / (tolerance + 0.1 * np.abs(factor * probes)), 1).mean()
            starts.append((cost, np.array([seed.real, seed.imag]), origin - factor * seed, factor))
    return [
        (Transform(np.array([[by.real, -by.imag, shift.real], [by.imag, by.real, shift.imag], [0, 0, 1]])), seed)
        for _, seed, shift, by in sorted(starts, key=lambda start: start[0])[:GROWN]
    ]


def _outermost(points: np.ndarray) -> np.ndarray:
    """Complex points, from the outside in: a grid's corners are its only unique places."""
    return points[np.argsort(-np.abs(points - points.mean()))]


def _grown(
    transform: Transform, seed: Floats | None, source: Floats, target: Floats, tolerance: float
) -> tuple[Transform, np.ndarray]:
    """Fit the map to ever more boxes around its seed. Gives each box's partner too, or -1."""
    counts = np.unique(np.geomspace(min(4, len(source)), len(source), 6).round().astype(int))
    for count in [len(source)] * 2 if seed is None else [*counts, len(source)]:
        partners, gaps = nearest(expected := transform.points(source), target)
        if seed is None:
            trusted = (partners >= 0) & (gaps < 5 * tolerance)
        else:
            from_seed = np.linalg.norm(expected - transform.points(seed), axis=1)
            trusted = (partners >= 0) & (from_seed <= np.sort(from_seed)[count - 1])
            trusted &= gaps < tolerance + 0.08 * from_seed
        if trusted.sum() > 1:
            transform = fitted(source[trusted], target[partners[trusted]])
        elif trusted.any():
            transform = transform.then(Transform.shift(*(target[partners] - expected)[trusted][0]))
    partners, gaps = nearest(transform.points(source), target)
    return transform, np.where(gaps < tolerance, partners, -1)
