"""Fit the map from a network's raw scores to probabilities, on pages whose boxes are known."""

from collections.abc import Iterable

import numpy as np

from omrkit.datasets.labelled import CHECKED, LabelledImage
from omrkit.evaluation.errors import NO_BOX, compare_boxes
from omrkit.geometry import Floats
from omrkit.inference.contract import Calibration, logit, presence_logit, sigmoid
from omrkit.inference.evidence import gather_evidence
from omrkit.inference.model import Model
from omrkit.reading import open_source

CAUTION = 2.0  # the pull towards changing nothing, worth a handful of boxes: few pages must not give a wild fit
SLOPES = (0.5, 4.0)  # beyond these, the scores say too little or the pages were too easy
# Generated pages hold far more barely readable boxes than real ones do, so there a doubtful find is too often right.
FALSE_FIND_WEIGHT = 3.0
NEWTON_STEPS = 30


def fit_calibration(model: Model, pages: Iterable[LabelledImage], own: int = 0) -> Calibration:
    """The first `own` pages are the user's, and weigh at least as much as the rest, which are generated."""
    rows: list[Floats] = [np.empty((0, 4))]  # the two scores, the true state or NO_BOX, and the page
    for number, image in enumerate(pages):
        with open_source(image.pixels) as file, file.page(1) as page:
            found = gather_evidence(page, model).found
        compared = compare_boxes(image.boxes, image.states, found.boxes, found.scores.argmax(1))
        scores = found.scores[np.concatenate([compared.pairs[:, 1], compared.spurious])]
        states = np.concatenate([image.states[compared.pairs[:, 0]], np.full(len(compared.spurious), NO_BOX)])
        rows.append(np.column_stack([scores, states, np.full(len(states), number)]))
    table = np.concatenate(rows)
    scores, states, is_own = table[:, :2], table[:, 2], table[:, 3] < own
    real = states != NO_BOX
    weights = np.where(is_own, max(1, (real & ~is_own).sum() / max(1, (real & is_own).sum())), 1.0)
    weights[~real & ~is_own] = FALSE_FIND_WEIGHT
    strength, leaning = presence_logit(scores), logit(scores[:, :1] / scores.sum(1, keepdims=True))
    slope, offset = _fit(np.stack([strength, np.ones_like(strength)], 1), real, weights)
    (state_slope,) = _fit(leaning[real], states[real] == CHECKED, weights[real])
    if (bounded := np.clip(slope, *SLOPES)) != slope and slope > 0:
        offset *= bounded / slope  # the score at which a box becomes likely stays where it was
    return Calibration(*(round(float(value), 4) for value in (bounded, offset, np.clip(state_slope, *SLOPES))))


def _fit(features: Floats, truth: np.ndarray, weights: Floats) -> Floats:
    """Logistic regression whose terms are drawn to 1 for the first feature and 0 for any other."""
    unchanged = np.eye(features.shape[1])[0]
    terms = unchanged.copy()
    for _ in range(NEWTON_STEPS):
        predicted = sigmoid(features @ terms)
        gradient = features.T @ (weights * (predicted - truth)) + CAUTION * (terms - unchanged)
        curvature = features.T * (weights * predicted * (1 - predicted)) @ features + CAUTION * np.eye(len(terms))
        terms -= np.clip(np.linalg.solve(curvature, gradient), -0.5, 0.5)
    return terms
