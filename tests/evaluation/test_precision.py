from pathlib import Path

import numpy as np
import pytest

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


def test_nothing_found_scores_nothing_and_nothing_to_find_has_no_score():
    assert measure([CHECKED], [], []).ap == 0
    assert measure([], GRID[:1], [CHECKED]) is None
