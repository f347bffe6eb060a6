"""Fit the map from a network's raw scores to probabilities, on pages whose boxes are known."""

from collections.abc import Iterable

import numpy as np

from omrkit.datasets.labelled import CHECKED, LabelledImage
from omrkit.evaluation.errors import compare_boxes
from omrkit.geometry import Floats
from omrkit.inference.contract import Calibration, logit, presence_logit, sigmoid
from omrkit.inference.evidence import gather_evidence
from omrkit.inference.model import Model
from omrkit.reading import open_source

CAUTION = 2.0  # the pull towards changing nothing, worth a handful of boxes: few pages must not give a wild fit
SLOPES = (0.5, 4.0)  # beyond these, the scores say too little or the pages were too easy
NEWTON_STEPS = 30


def fit_calibration(model: Model, pages: Iterable[LabelledImage]) -> Calibration:
    real: list[Floats] = [np.empty((0, 2))]
    false: list[Floats] = [np.empty((0, 2))]
    states = [np.empty(0, np.int64)]
    for image in pages:
        with open_source(image.pixels) as file, file.page(1) as page:
            found, _ = gather_evidence(page, model)
        compared = compare_boxes(image.boxes, image.states, found.boxes, found.scores.argmax(1))
        real.append(found.scores[compared.pairs[:, 1]])
        states.append(image.states[compared.pairs[:, 0]])
        false.append(found.scores[compared.spurious])
    boxes, others = np.concatenate(real), np.concatenate(false)
    strength = presence_logit(np.concatenate([boxes, others]))
    slope, offset = _fit(np.stack([strength, np.ones_like(strength)], 1), np.arange(len(strength)) < len(boxes))
    (state_slope,) = _fit(logit(boxes[:, :1] / boxes.sum(1, keepdims=True)), np.concatenate(states) == CHECKED)
    return Calibration(
        *(round(float(value), 4) for value in (np.clip(slope, *SLOPES), offset, np.clip(state_slope, *SLOPES)))
    )


def _fit(features: Floats, truth: np.ndarray) -> Floats:
    """Logistic regression whose weights are drawn to 1 for the first feature and 0 for any other."""
    unchanged = np.eye(features.shape[1])[0]
    weights = unchanged.copy()
    for _ in range(NEWTON_STEPS):
        predicted = sigmoid(features @ weights)
        gradient = features.T @ (predicted - truth) + CAUTION * (weights - unchanged)
        curvature = features.T * (predicted * (1 - predicted)) @ features + CAUTION * np.eye(len(weights))
        weights -= np.clip(np.linalg.solve(curvature, gradient), -0.5, 0.5)
    return weights
