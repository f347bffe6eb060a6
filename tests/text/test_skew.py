import numpy as np
import pytest

from omrkit.geometry import Transform, as_boxes, carried, centres
from omrkit.text.skew import deskewing

GRID = as_boxes([(x, y, x + 20, y + 20) for y in range(0, 800, 40) for x in range(0, 450, 30)])


@pytest.mark.parametrize(
    ("degrees", "across", "down"), [(0, 0, 0), (3, 0, 0), (-31, 0, 0), (8, 1e-4, 0), (-2, 0, -1e-4)]
)
def test_a_photographed_grid_s_rows_come_out_level_and_its_columns_plumb(degrees, across, down):
    camera = Transform(np.array([[1, 0, 0], [0, 1, 0], [across, down, 1]])).then(Transform.rotation(degrees))
    boxes = carried(GRID, camera)
    middles = centres(carried(boxes, deskewing(boxes))).reshape(20, 15, 2)
    assert np.ptp(middles[..., 1], axis=1).max() < 4
    assert np.ptp(middles[..., 0], axis=0).max() < 4


@pytest.mark.parametrize("corners", [[(0, 0)], [(0, 0), (100, 35)], [(0, 0), (0, 0)], [(0, 0), (300, 90), (40, 200)]])
def test_a_few_boxes_that_line_up_by_chance_turn_nothing(corners):
    boxes = as_boxes([(x, y, x + 20, y + 20) for x, y in corners])
    assert deskewing(boxes).matrix[:2, :2] == pytest.approx(np.eye(2), abs=0.005)
