import numpy as np
import pytest

from omrkit.datasets.hard_places import NOTHING, hard_places, verdicts
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED, LabelledImage
from omrkit.geometry import as_boxes
from omrkit.inference.candidates import Candidates

BOXES = as_boxes([[10, 10, 30, 30], [110, 10, 130, 30], [200, 0, 300, 100]])
IMAGE = LabelledImage(np.zeros((100, 400), np.uint8), BOXES, np.array([CHECKED, UNCHECKED, IGNORED]))
PLACES = {
    "on a checked box": ([11, 9, 31, 29], CHECKED),
    "on an empty box": ([110, 10, 130, 30], UNCHECKED),
    "beside a box": ([28, 10, 48, 30], NOTHING),
    "half on a box": ([20, 10, 40, 30], IGNORED),
    "on only the mark in a box": ([17, 17, 23, 23], IGNORED),
    "inside a region that counts neither way": ([205, 5, 215, 15], IGNORED),
}


@pytest.mark.parametrize("name", PLACES)
def test_the_verdict_on_a_place(name):
    place, verdict = PLACES[name]
    assert verdicts(as_boxes(place), IMAGE.boxes, IMAGE.states).tolist() == [verdict]


def test_on_a_page_with_no_box_every_place_is_nothing():
    assert verdicts(BOXES, as_boxes([]), np.zeros(0, int)).tolist() == [NOTHING] * 3


def test_a_missed_box_and_a_false_find_mostly_come_before_a_box_that_was_read_well():
    found = Candidates(as_boxes([BOXES[0], [350, 10, 370, 30]]), np.array([[0.99, 0], [0, 0.9]]))
    orders = [hard_places(found, IMAGE, np.random.default_rng(seed))[1].tolist() for seed in range(100)]
    assert all(sorted(order) == [CHECKED, UNCHECKED, NOTHING] for order in orders)
    assert sum(order[-1] == CHECKED for order in orders) > 70
