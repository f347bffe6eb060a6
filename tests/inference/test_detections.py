import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.geometry import as_boxes, intersections, sizes
from omrkit.inference.detections import SAME_PLACE, Detections


def test_boxes_at_one_place_become_one_as_strong_as_the_strongest():
    raw = Detections(as_boxes([(0, 0, 10, 10), (1, 0, 11, 10)]), np.array([[0.8, 0.0], [0.0, 0.4]]))
    kept = raw.suppressed()
    np.testing.assert_allclose(kept.boxes, [(0.2, 0, 10.2, 10)])
    assert kept.score == pytest.approx([0.8])
    assert kept.scores[0, 0] > kept.scores[0, 1] > 0


def test_boxes_that_share_an_edge_both_stay():
    raw = Detections(as_boxes([(0, 0, 12, 12), (0, 11, 12, 23)]), np.array([[0.9, 0.0], [0.0, 0.8]]))
    assert len(raw.suppressed()) == 2


def test_no_boxes():
    assert len(Detections.joined([]).suppressed()) == 0


@given(st.integers(0, 2**32), st.integers(1, 80))
def test_it_keeps_what_one_at_a_time_suppression_would(seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 60, (count, 2))
    raw = Detections(np.hstack([corners, corners + rng.uniform(5, 25, (count, 2))]), rng.uniform(0.05, 0.5, (count, 2)))
    areas = sizes(raw.boxes).prod(1)
    rivals = intersections(raw.boxes, raw.boxes) >= SAME_PLACE * np.minimum(areas[:, None], areas)
    kept = []
    for index in np.argsort(-raw.score):
        if not rivals[index, kept].any():
            kept.append(index)
    assert raw.suppressed().score == pytest.approx(raw.score[kept])
