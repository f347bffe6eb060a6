from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.precision import average_precision
from omrkit.evaluation.results import FoundBoxes
from omrkit.geometry import as_boxes

GRID = as_boxes([[x, y, x + 10, y + 10] for x in range(0, 500, 20) for y in range(0, 400, 20)])


def measure(true_states, found_boxes, found_states, complete=True):
    """The true boxes are the first of the grid. The found ones come surest first."""
    truth = DatasetPage(Path("a.png"), 500, 400, GRID[: len(true_states)], np.array(true_states, int), complete)
    confidences = np.linspace(0.9, 0.5, len(found_states))
    return average_precision([truth], [FoundBoxes(as_boxes(found_boxes), np.array(found_states, int), confidences)])


def test_a_page_of_500_boxes_can_score_in_full():
    states = [CHECKED, UNCHECKED] * 250
    assert measure(states, GRID, states).ap == pytest.approx(1)


def test_loose_boxes_pass_only_the_loose_overlap():
    precision = measure([CHECKED], GRID[0] + [2, 0, 2, 0], [CHECKED])  # IoU 2/3 passes 0.5 to 0.65
    assert (precision.ap50, precision.ap75, precision.ap) == pytest.approx((1, 0, 0.4))


@pytest.mark.parametrize(
    ("true_states", "complete", "expected"),
    [
        pytest.param([CHECKED], True, 0.5, id="spurious"),
        pytest.param([CHECKED, IGNORED], True, 1, id="on an ignored box"),
        pytest.param([CHECKED], False, 1, id="on a partly labelled page"),
    ],
)
def test_a_sure_extra_box_costs_only_where_it_is_known_to_be_wrong(true_states, complete, expected):
    assert measure(true_states, GRID[[1, 0]], [CHECKED, CHECKED], complete).ap50 == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_figures_are_those_of_pycocotools(seed):
    rng, truths, found = np.random.default_rng(seed), [], []
    for _ in range(3):
        true_boxes = GRID[:30] + np.tile(rng.uniform(-9, 9, (30, 2)), 2)  # so some overlap, and compete for a match
        states, near = rng.choice([CHECKED, UNCHECKED, IGNORED], 30), rng.integers(30, size=60)
        truths.append(DatasetPage(Path("a.png"), 500, 400, true_boxes, states))
        boxes = true_boxes[near] + rng.normal(0, 0.8, (60, 4))
        found.append(FoundBoxes(boxes, np.abs(states[near]) ^ (rng.random(60) < 0.2), rng.random(60).round(1)))

    def index(labels):
        coco = COCO()
        keys = ("id", "image_id", "category_id", "iscrowd", "score")
        annotations = [
            dict(zip(keys, (number, *values), strict=True), bbox=[x, y, x1 - x, y1 - y], area=1)
            for number, ((x, y, x1, y1), *values) in enumerate(labels, 1)
        ]
        ids = [{"id": number} for number in range(3)]
        coco.dataset = {"images": ids, "categories": ids[:2], "annotations": annotations}
        coco.createIndex()
        return coco

    true_labels = index(
        (box, page, category, state == IGNORED, 1)
        for page, truth in enumerate(truths)
        for box, state in zip(truth.boxes, truth.states, strict=True)
        for category in ([CHECKED, UNCHECKED] if state == IGNORED else [state])  # a crowd excuses only its own class
    )
    found_labels = index(
        (box, page, state, False, score)
        for page, own in enumerate(found)
        for box, state, score in zip(own.boxes, own.states, own.confidences, strict=True)
    )
    scorer = COCOeval(true_labels, found_labels, "bbox")
    for stage in (scorer.evaluate, scorer.accumulate, scorer.summarize):
        stage()
    ours = average_precision(truths, found)
    assert 0.1 < ours.ap < 0.9
    assert [ours.ap, ours.ap50, ours.ap75] == pytest.approx(scorer.stats[:3])


def test_nothing_found_scores_nothing_and_nothing_to_find_has_no_score():
    assert measure([CHECKED], [], []).ap == 0
    assert measure([], GRID[:1], [CHECKED]) is None
