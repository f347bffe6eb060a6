import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from omrkit.geometry import Transform, as_boxes, centres
from omrkit.template.point_sets import align_by_boxes

SIZE = (600, 800)


def grid(left, top):
    return as_boxes([(x, y, x + 10, y + 10) for y in range(top, top + 200, 20) for x in range(left, left + 150, 30)])


@settings(max_examples=30)
@given(st.sampled_from([0, 180]), st.floats(-5, 5), st.floats(0.8, 1.05), st.floats(-1e-4, 1e-4), st.integers(0, 49))
def test_a_grid_is_not_shifted_or_turned_though_a_box_is_missing(turn, skew, scale, tilt, missing):
    boxes, tilted = grid(80, 100), Transform(np.array([[1, 0, 0], [0, 1, 0], [0, tilt, 1]]))
    view = Transform.shift(-300, -400).then(Transform.rotation(turn + skew)).then(tilted)
    true = view.then(Transform.scaling(scale)).then(Transform.shift(300, 400)).boxes(boxes)
    transform = align_by_boxes(boxes, SIZE, np.delete(true, missing, axis=0), SIZE).transform
    assert np.abs(transform.points(centres(boxes)) - centres(true)).max() < 2


def test_a_page_that_looks_the_same_upside_down_is_not_guessed():
    assert align_by_boxes(grid(235, 305), SIZE, grid(235, 305), SIZE) is None


def test_other_boxes_do_not_fit():
    corners = np.random.default_rng(0).uniform(0, 590, (50, 2))
    assert align_by_boxes(grid(80, 100), SIZE, np.hstack([corners, corners + 10]), SIZE) is None


def test_very_many_boxes_are_placed_by_a_sample():
    boxes = as_boxes([(x, y, x + 6, y + 6) for y in range(60, 700, 10) for x in range(30, 480, 12)])
    boxes = np.random.default_rng(0).permutation(boxes)[:1500]
    true = Transform.rotation(2).then(Transform.shift(25, 5)).boxes(boxes)
    transform = align_by_boxes(boxes, SIZE, true[::-1], SIZE).transform
    assert np.abs(transform.points(centres(boxes)) - centres(true)).max() < 1
