import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import ErrorCounts, compare_boxes

BOX, FAR = [10, 10, 20, 20], [50, 50, 60, 60]


@pytest.mark.parametrize(
    ("true_state", "found", "expected"),
    [
        pytest.param(CHECKED, [BOX], (1, 0, 0, 0), id="right"),
        pytest.param(UNCHECKED, [BOX], (1, 0, 0, 1), id="a wrong state is one error"),
        pytest.param(CHECKED, [], (1, 1, 0, 0), id="missed"),
        pytest.param(CHECKED, [BOX, BOX], (1, 0, 1, 0), id="found twice"),
        pytest.param(CHECKED, [[15, 10, 25, 20]], (1, 0, 0, 0), id="overlap of a third"),
        pytest.param(CHECKED, [[16, 10, 26, 20]], (1, 1, 1, 0), id="overlap of a quarter"),
        pytest.param(CHECKED, [[0, 0, 30, 30]], (1, 0, 0, 0), id="too large but concentric"),
        pytest.param(IGNORED, [], (0, 0, 0, 0), id="an ignored box is not missed"),
        pytest.param(IGNORED, [BOX, BOX, FAR], (0, 0, 1, 0), id="an ignored box excuses only its own spot"),
    ],
)
def test_errors_are_counted_by_kind(true_state, found, expected):
    counts = compare_boxes([BOX], [true_state], found, [CHECKED] * len(found)).counts
    assert (counts.boxes, counts.missed, counts.spurious, counts.wrong_state) == expected


def test_the_best_overlap_is_paired_first():
    comparison = compare_boxes([FAR, BOX], [IGNORED, CHECKED], [[12, 10, 22, 20], BOX], [UNCHECKED, CHECKED])
    assert comparison.pairs.tolist() == [[1, 1]]
    assert comparison.confusion.tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 0]]


def test_nothing_is_spurious_on_a_partly_labelled_page():
    assert compare_boxes([BOX], [CHECKED], [FAR], [CHECKED], complete=False).counts == ErrorCounts(1, 0, 1, missed=1)


def test_counts_add_up_over_pages():
    total = ErrorCounts(1, 1, 150) + ErrorCounts(1, 0, 50, missed=1, spurious=2, wrong_state=3)
    assert (total.pages, total.clean_pages, total.errors_per_100) == (2, 1, 3.0)


labelled_boxes = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40), st.integers(2, 15), st.integers(0, 1)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(labelled_boxes, labelled_boxes)
def test_every_box_is_counted_once(truth, found):
    def arrays(labels):
        return [[x, y, x + side, y + side] for x, y, side, _ in labels], [label[3] for label in labels]

    comparison = compare_boxes(*arrays(truth), *arrays(found))
    assert sorted([*comparison.pairs[:, 0], *comparison.missed]) == list(range(len(truth)))
    assert sorted([*comparison.pairs[:, 1], *comparison.spurious]) == list(range(len(found)))
    assert comparison.confusion.sum() - np.trace(comparison.confusion) == comparison.counts.errors
