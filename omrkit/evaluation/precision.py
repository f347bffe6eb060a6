"""COCO's average precision. pycocotools gives the same figures, but is slow on a page of many boxes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import greedy_pairs
from omrkit.evaluation.results import AveragePrecision, FoundBoxes
from omrkit.geometry import Floats, as_boxes, intersections, overlaps, sizes

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_LEVELS = np.linspace(0, 1, 101)


def average_precision(truths: Sequence[DatasetPage], found: Sequence[FoundBoxes]) -> AveragePrecision | None:
    """AP over every box of every page, however many a page holds. None where there is no true box."""
    outcomes = np.concatenate([_outcomes(truth, boxes) for truth, boxes in zip(truths, found, strict=True)])
    surest_first = np.argsort(-np.concatenate([boxes.confidences for boxes in found]), kind="stable")
    outcomes, states = outcomes[surest_first], np.concatenate([boxes.states for boxes in found])[surest_first]
    curves = {
        state: _precisions(outcomes[states == state], true_count)
        for state in (CHECKED, UNCHECKED)
        if (true_count := sum(int((truth.states == state).sum()) for truth in truths))
    }
    if not curves:
        return None
    by_threshold = np.mean(list(curves.values()), axis=(0, 2))
    ap50, ap75 = np.interp([0.5, 0.75], IOU_THRESHOLDS, by_threshold).tolist()
    return AveragePrecision(float(by_threshold.mean()), ap50, ap75, {state: own[0] for state, own in curves.items()})


def _outcomes(truth: DatasetPage, found: FoundBoxes) -> NDArray[np.bool_]:
    """Whether each found box is a true positive and whether it is a false one, [N, IoU thresholds, 2].

    The surest box takes its best match first. One that has none and lies on an ignored spot is neither.
    """
    overlap = overlaps(found.boxes, truth.boxes) * (found.states[:, None] == truth.states)
    boxes, matches = np.nonzero(overlap >= IOU_THRESHOLDS[0])
    order = np.lexsort((-overlap[boxes, matches], boxes, -found.confidences[boxes]))
    candidates = np.column_stack([boxes, matches])[order]
    is_true = np.zeros((len(found.boxes), len(IOU_THRESHOLDS)), bool)
    for index, threshold in enumerate(IOU_THRESHOLDS):
        is_true[greedy_pairs(candidates[overlap[*candidates.T] >= threshold])[:, 0], index] = True
    ignored = truth.boxes[truth.states == IGNORED] if truth.complete else as_boxes([0, 0, truth.width, truth.height])
    ignored_share = intersections(found.boxes, ignored).max(1, initial=0) / sizes(found.boxes).prod(1)
    return np.stack([is_true, ~is_true & (ignored_share[:, None] < IOU_THRESHOLDS)], axis=2)


def _precisions(outcomes: NDArray[np.bool_], true_count: int) -> Floats:
    """From the outcomes of ranked boxes, the best precision at each recall or more, [IoU thresholds, recall levels]."""
    curves = []
    for true_positives, false_positives in outcomes.cumsum(0).transpose(1, 2, 0):
        precision = np.append(true_positives / np.maximum(true_positives + false_positives, 1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        curves.append(envelope[np.searchsorted(true_positives / true_count, RECALL_LEVELS)])
    return np.array(curves)
