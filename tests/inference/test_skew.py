import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from omrkit.geometry import Transform
from omrkit.inference.skew import skew_of_print, skew_to_undo
from omrkit.reading.deskewed import DeskewedPage
from omrkit.reading.images import ImagePage


@pytest.mark.parametrize("degrees", [-44, -20, -8, 0, 3, 31, 100, 200])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_the_angle_of_text_is_found_whichever_way_up(degrees, mode):
    picture = Image.new(mode, (1000, 1200), "white")
    ImageDraw.Draw(picture).text(
        (200, 300), "Tick all of the boxes that apply to your household\n" * 12, "black", font_size=24
    )
    turned = picture.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor="white")
    assert abs((skew_of_print(np.asarray(turned)) - degrees + 45) % 90 - 45) <= 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 1), (1400, 1000)])
def test_bare_paper_has_no_skew(shape):
    assert skew_of_print(np.full(shape, 230, np.uint8)) == 0


def hatched(height, width):
    rows, columns = np.indices((height, width))
    return np.where((2 * rows + columns) % 200 < 60, 0, 255).astype(np.uint8)


def test_boxes_that_line_up_level_outweigh_the_print():
    column = np.array([[50.0, y, 70, y + 20] for y in range(100, 400, 40)])
    assert skew_to_undo(hatched(1400, 1000), column) == 0
    assert skew_to_undo(hatched(1400, 1000), Transform.rotation(-27).boxes(column)) == pytest.approx(-27, abs=1)


def test_a_long_strip_is_never_turned():
    assert abs(skew_of_print(hatched(6000, 600))) > 20
    assert skew_to_undo(hatched(6000, 600), np.empty((0, 4))) == 0


@given(
    st.floats(-45, 45),
    st.floats(0.7, 3),
    st.integers(10, 180),
    st.integers(10, 130),
    st.sampled_from([100, 200]),
    st.booleans(),
)
def test_what_is_seen_on_a_deskewed_page_leads_back_to_its_place(skew, scale, x, y, dpi_down, colour):
    picture = Image.new("L", (200, 150), 255)
    picture.paste(0, (x - 4, y - 4, x + 4, y + 4))
    picture.info["dpi"] = (200, dpi_down)
    page = DeskewedPage(ImagePage("dot", 1, picture), skew, paper=255)
    middle = page.to_source.inverse().points([x, y])
    for region in (None, (*middle - 17, *middle + 23)):
        raster = page.render(scale, region, colour=colour)
        ink = 255 - np.atleast_3d(raster.pixels).mean(2)
        centre = (np.indices(ink.shape)[::-1] * ink).sum((1, 2)) / ink.sum() + 0.5
        assert raster.to_page.then(page.to_source).points(centre) == pytest.approx([x, y], abs=0.5)
