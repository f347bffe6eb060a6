"""Registration of an answer sheet, whose print nearly all matches when it is out by a row."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import omrkit
from omrkit.geometry import Transform, as_boxes, carried, centres
from omrkit.reading.deskewed import seen_through
from omrkit.reading.page import Raster
from omrkit.template.alignment import Target, align
from omrkit.template.fitting import fitted
from omrkit.template.ink import Ink

SIZE = (1080, 1400)
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * SIZE
BUBBLES = as_boxes([(x, y, x + 24, y + 24) for y in range(200, 1200, 42) for x in range(200, 900, 46)])


@pytest.fixture(scope="module")
def sheet(detector):
    pen = ImageDraw.Draw(picture := Image.new("L", SIZE, 255))
    pen.text((200, 130), "Answer sheet", 0, font_size=28)
    for bubble in BUBBLES.tolist():
        pen.ellipse(bubble, outline=0, width=2)
    for number, top in enumerate(np.unique(BUBBLES[:, 1]), 1):
        pen.text((165, top + 2), str(number), 0, font_size=18)
    return picture, omrkit.Reference.load(picture, detector).pages


@pytest.mark.parametrize("seed", [3, 21, 28], ids=lambda seed: f"photo {seed}")
def test_a_photographed_grid_is_never_out_by_a_row_or_upside_down(sheet, seed):
    picture, form = sheet
    to_photo = fitted(CORNERS, 0.85 * CORNERS + 90 + np.random.default_rng(seed).uniform(-80, 80, (4, 2)))
    photo = Raster(np.asarray(seen_through(picture, to_photo.inverse(), SIZE, 255)), Transform.scaling(1))
    (way,) = align(form, Target(Ink.of(photo), carried(BUBBLES, to_photo), SIZE))
    np.testing.assert_allclose(way.warp(centres(BUBBLES)), to_photo.points(centres(BUBBLES)), atol=4)
