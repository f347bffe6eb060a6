"""A press prints a run of boxes in one size on one straight line. A hand that writes a column of zeros does neither."""

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.inference.candidates import Candidates
from omrkit.inference.contract import logit, sigmoid

LEAST_STRENGTH = 0.3  # in the first look, of a place that counts as part of a run
NEXT, RUN, SHORTEST_RUN = 3.2, 8, 4  # box sides to the next place and to the farthest of its run; places
NEIGHBOURS = 12  # the nearest that are looked at
ALIKE, OPPOSITE = 0.45, -0.85  # the most that the logs of two sides differ; the cosine between two neighbours
# In box sides, as a run's median. A model measures printed boxes to within the first, marked ones too.
STEADY_SIZE, WRITTEN_SIZE, WRITTEN_OFFSET = 0.07, 0.14, 0.015
# Large marks make a printed run measure unevenly too, but then many of its places are plainly boxes.
SURE, SURE_SHARES = 0.98, (0.1, 0.35)
PENALTY, MOST_STRENGTH = 3.5, 0.995  # logits, for a run that is plainly written; what they are taken from
AT_ONCE = 512  # places: bounds the memory on a sheet with thousands


def wobble(found: Candidates, weighed: Floats) -> Floats:
    """For each place of a first look, from 0 in a printed run or in none, to 1 in a written one.

    `weighed` is their strength after the closer looks.
    """
    members, measure = np.flatnonzero(found.strength >= LEAST_STRENGTH), np.zeros(len(found))
    if len(members) < SHORTEST_RUN + 2:
        return measure
    middles, logs = centres(found.boxes[members]) @ np.array([1, 1j]), np.log(sizes(found.boxes[members]))
    near = _nearest(middles.astype(np.complex64))
    steps = (middles[near] - middles[:, None]) / np.exp(logs.mean(1))[:, None]  # [N, K], in box sides
    unlike = np.abs(logs[near] - logs[:, None]).max(2)
    is_next = (np.abs(steps) < NEXT) & (unlike < ALIKE)
    faults = _faults(steps, unlike, is_next)
    in_run = (np.abs(steps) < RUN) & (unlike < ALIKE) & ~np.isnan(faults[near, 0])
    chosen = (in_run.sum(1) >= SHORTEST_RUN) & (in_run & is_next).any(1)
    ordered = np.sort(np.where(in_run[..., None], faults[near], np.inf)[chosen], axis=1)
    offset, size = ordered[np.arange(len(ordered)), in_run[chosen].sum(1) // 2].T
    uneven = (size - STEADY_SIZE) / (WRITTEN_SIZE - STEADY_SIZE)
    sure = (in_run & (weighed[members][near] >= SURE))[chosen].sum(1) / in_run[chosen].sum(1)
    measure[members[chosen]] = (
        uneven.clip(0, 1) * (offset / WRITTEN_OFFSET).clip(0, 1) * np.interp(sure, SURE_SHARES, (1, 0))
    )
    return measure


def without_handwriting(found: Candidates, wobbles: Floats) -> Candidates:
    strength = found.strength
    lowered = sigmoid(logit(np.minimum(strength, MOST_STRENGTH)) - PENALTY * wobbles)
    return Candidates(found.boxes, found.scores * np.where(wobbles > 0, lowered / strength, 1)[:, None])


def _nearest(middles: np.ndarray) -> np.ndarray:
    """For each point, itself and then its nearest others."""
    count, parts = min(NEIGHBOURS + 1, len(middles)), []
    for start in range(0, len(middles), AT_ONCE):
        distances = np.abs(middles[start : start + AT_ONCE, None] - middles)
        some = np.argpartition(distances, count - 1)[:, :count]
        parts.append(np.take_along_axis(some, np.take_along_axis(distances, some, 1).argsort(), 1))
    return np.concatenate(parts)


def _faults(steps: np.ndarray, unlike: Floats, is_next: np.ndarray) -> Floats:
    """[N, 2]: how far each place is off the line between two neighbours, and how unlike them. NaN at a run's end."""
    one, other = np.triu_indices(steps.shape[1], 1)
    turn = steps[:, one].conj() * steps[:, other]
    between = is_next[:, one] & is_next[:, other] & (turn.real < OPPOSITE * np.abs(turn))
    offsets = np.where(between, np.abs(turn.imag) / (np.abs(steps[:, one] - steps[:, other]) + 1e-9), np.inf)
    rows, best = np.arange(len(steps)), offsets.argmin(1)
    faults = np.stack([offsets[rows, best], (unlike[rows, one[best]] + unlike[rows, other[best]]) / 2], axis=1)
    return np.where(between.any(1)[:, None], faults, np.nan)
