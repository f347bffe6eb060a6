"""COCO average precision, from pycocotools."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.results import AveragePrecision, FoundBoxes
from omrkit.geometry import Floats, as_boxes, sizes

STATES = [CHECKED, UNCHECKED]


def average_precision(truths: Sequence[DatasetPage], found: Sequence[FoundBoxes]) -> AveragePrecision | None:
    """AP over every box of every page, however many a page holds. None where there is no true box."""
    true_notes, found_notes = [], []
    for number, (truth, boxes) in enumerate(zip(truths, found, strict=True)):
        counted = truth.states != IGNORED
        true_notes += _notes(number, truth.boxes[counted], truth.states[counted], np.ones(counted.sum()))
        # To pycocotools a crowd region excuses the boxes of its own class, so each is given once for each state.
        excusing = truth.boxes[~counted] if truth.complete else as_boxes([0, 0, truth.width, truth.height])
        for state in STATES:
            true_notes += _notes(number, excusing, np.full(len(excusing), state), np.ones(len(excusing)), crowd=True)
        found_notes += _notes(number, boxes.boxes, boxes.states, boxes.confidences)
    with redirect_stdout(io.StringIO()):  # pycocotools prints its progress
        scorer = COCOeval(_index(len(truths), true_notes), _index(len(truths), found_notes), "bbox")
        scorer.params.maxDets = [max(1, *(len(boxes.boxes) for boxes in found))]  # in place of 100
        scorer.params.areaRng, scorer.params.areaRngLbl = scorer.params.areaRng[:1], ["all"]
        scorer.evaluate()
        scorer.accumulate()
    precision = scorer.eval["precision"][..., 0, 0]  # [IoU 0.5 to 0.95, recall, state]; -1 for a state with no box
    present = [state for state in STATES if precision[0, 0, state] >= 0]
    if not present:
        return None
    return AveragePrecision(
        ap=float(precision[:, :, present].mean()),
        ap50=float(precision[0][:, present].mean()),
        ap75=float(precision[5][:, present].mean()),
        curves={state: precision[0, :, state] for state in present},
    )


def _notes(
    page: int, boxes: Floats, states: NDArray[np.int64], scores: Floats, crowd: bool = False
) -> list[dict[str, Any]]:
    bboxes = np.hstack([boxes[:, :2], sizes(boxes)]).tolist()
    return [
        {"image_id": page, "category_id": state, "bbox": b, "area": b[2] * b[3], "iscrowd": int(crowd), "score": score}
        for b, state, score in zip(bboxes, states.tolist(), scores.tolist(), strict=True)
    ]


def _index(pages: int, notes: list[dict[str, Any]]) -> COCO:
    index = COCO()
    index.dataset = {
        "images": [{"id": number} for number in range(pages)],
        "categories": [{"id": state} for state in STATES],
        "annotations": [{**note, "id": number} for number, note in enumerate(notes, 1)],  # an id of 0 is miscounted
    }
    index.createIndex()
    return index
