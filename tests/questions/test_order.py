from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from omrkit.geometry import Transform, as_boxes
from tests.questions.paper import attached

PAGE = Image.new("L", (10, 10), 255)


def boxes_at(places):
    return [(x, y, x + 10, y + 10) for x, y in places]


def is_kept(in_order, shuffle=reversed):
    """Whether boxes come back in this order, whatever order they were found in."""
    found = [box.bbox for box in attached(PAGE, list(shuffle(in_order)))]
    return abs(as_boxes(found) - as_boxes(in_order)).max() < 0.01


@given(st.floats(-12, 12), st.integers(2, 8), st.integers(2, 6), st.randoms())
def test_a_skewed_grid_is_read_row_by_row(degrees, rows, columns, chance):
    grid = boxes_at((60 * column, 18 * row) for row in range(rows) for column in range(columns))
    skewed = Transform.rotation(degrees).boxes(grid).tolist()
    assert is_kept(skewed, lambda boxes: chance.sample(boxes, len(boxes)))


def test_the_blocks_of_an_answer_sheet_are_read_one_after_another():
    assert is_kept(boxes_at((x + 15 * at, 18 * row) for x in (0, 140) for row in range(6) for at in range(4)))


def test_columns_that_are_out_of_step_are_read_one_after_another():
    assert is_kept(boxes_at([(0, 0), (0, 20), (0, 40), (0, 60), (300, 9), (300, 31), (300, 50)]))


def test_a_nested_list_is_read_in_its_place():
    assert is_kept(boxes_at([(0, 0), (0, 15), (30, 30), (30, 45), (30, 60), (0, 75), (0, 90)]))


def test_rows_of_yes_and_no_stay_rows():
    assert is_kept(boxes_at((x, 16 * row) for row in range(8) for x in (400, 450)))
