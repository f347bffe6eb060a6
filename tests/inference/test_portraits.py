import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from omrkit.geometry import as_boxes
from omrkit.inference.portraits import BOXES_ACROSS, PORTRAIT, portraits
from omrkit.reading import open_source

WIDTH, HEIGHT = 500, 400


def dark_bounds(picture):
    rows, columns = np.nonzero(picture < 128)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@given(side=st.integers(8, 120), across=st.floats(0, 1), down=st.floats(0, 1))
def test_a_box_of_any_size_and_at_any_edge_fills_the_same_middle(side, across, down):
    x, y = round(across * (WIDTH - side)), round(down * (HEIGHT - side))
    pixels = np.full((HEIGHT, WIDTH), 255, np.uint8)
    pixels[y : y + side, x : x + side] = 0
    with open_source(pixels) as file, file.page(1) as page:
        ((portrait,),) = portraits(page, as_boxes([x, y, x + side, y + side]))
    half = PORTRAIT / BOXES_ACROSS / 2
    assert dark_bounds(portrait) == pytest.approx(PORTRAIT / 2 + np.array([-half, -half, half, half]), abs=1.3)


def test_a_square_on_a_coarse_fax_is_shown_square(tmp_path):
    pixels = np.full((HEIGHT, WIDTH), 255, np.uint8)
    pixels[100:115, 200:231] = 0
    Image.fromarray(pixels).save(tmp_path / "fax.tif", dpi=(204, 98))
    with open_source(tmp_path / "fax.tif") as file, file.page(1) as page:
        x0, top, x1, bottom = dark_bounds(portraits(page, as_boxes([200, 100, 231, 115]))[0, 0])
    assert x1 - x0 == pytest.approx(bottom - top, abs=1)
