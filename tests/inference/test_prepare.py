import numpy as np
import pytest
from PIL import Image, ImageDraw

from omrkit.inference.prepare import dark_on_light


def printed(ink, paper):
    picture = Image.new("L", (400, 300), paper)
    for top in range(20, 280, 30):
        ImageDraw.Draw(picture).text((20, top), "Have you lived at this address for a year?", ink, font_size=16)
    return np.asarray(picture)


def test_dark_mode_is_inverted():
    assert np.array_equal(dark_on_light(printed(230, 25)), 255 - printed(230, 25))


def test_dark_mode_is_inverted_where_strokes_are_bold():
    picture = Image.new("L", (400, 300), 25)
    for top in range(10, 250, 60):
        ImageDraw.Draw(picture).text((20, top), "Y e s   N o", 230, font_size=44, stroke_width=1)
    assert dark_on_light(np.asarray(picture))[0, 0] == 230


@pytest.mark.parametrize(
    "pixels",
    [
        printed(0, 255),
        printed(5, 90),
        np.pad(printed(0, 240), 400, constant_values=20),
        np.pad(np.zeros((40, 40), np.uint8), 4, constant_values=255),
        np.zeros((1, 1), np.uint8),
    ],
    ids=["paper", "poor light", "a dark desk", "a filled box cut out", "one pixel"],
)
def test_other_pictures_are_not(pixels):
    assert dark_on_light(pixels) is pixels
