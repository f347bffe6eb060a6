import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.geometry import Transform, as_boxes, overlaps

places, lengths = st.floats(-1000, 1000), st.floats(0.5, 100)
boxes = st.builds(lambda x, y, width, height: (x, y, x + width, y + height), places, places, lengths, lengths)


@given(boxes, st.floats(0.1, 10), st.floats(0.1, 10), st.sampled_from([0, 90, 180, 270]), places)
def test_a_box_comes_back_from_any_upright_space(box, across, down, degrees, shift):
    there = Transform.scaling(across, down).then(Transform.rotation(degrees)).then(Transform.shift(shift, -shift))
    assert there.inverse().box(there.box(box)) == pytest.approx(box, abs=1e-6)


def test_a_quarter_turn_is_clockwise_where_y_points_down():
    assert Transform.rotation(90).points([1, 0]) == pytest.approx([0, 1])


def test_overlap_of_known_boxes():
    others = as_boxes([(0, 0, 10, 10), (5, 0, 15, 10), (10, 0, 20, 10)])
    np.testing.assert_allclose(overlaps(others[:1], others), [[1, 1 / 3, 0]])
