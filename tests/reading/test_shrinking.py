import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.reading.shrinking import shrunk

sides = st.tuples(st.integers(1, 150), st.floats(1, 3))


@given(sides, sides)
def test_it_is_opencvs_area_resize_within_rounding(across, down):
    cv2 = pytest.importorskip("cv2")
    pixels = np.random.default_rng(0).integers(0, 256, (int(np.prod(down)), int(np.prod(across))), np.uint8)
    size, box = (across[0], down[0]), [0, 0, *pixels.shape[::-1]]
    expected = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    assert np.abs(shrunk(pixels, size, box).astype(int) - expected).max() <= 2
    assert shrunk(np.full_like(pixels, 255), size, box).min() == 255


def test_a_box_may_start_and_end_within_pixels():
    assert shrunk(np.array([[0, 100, 200, 40]], np.uint8), (2, 1), [0.5, 0, 3.5, 1]).tolist() == [[67, 147]]
