"""A page turned by any angle, as a page with coordinates of its own."""

import numpy as np
from PIL import Image

from omrkit.geometry import Pixels, Transform
from omrkit.reading.page import SourcePage, Window

MARGIN = 2  # px round a region, for the resampling to draw on


class DeskewedPage(SourcePage):
    """Its units are square, and as long as one across the page that it shows. `to_source` leads back there."""

    def __init__(self, source: SourcePage, skew: float, paper: int) -> None:
        """`skew` is the clockwise angle to undo, and `paper` the tone of the corners that the page leaves open."""
        self._source, self._paper = source, paper
        self.name, self.number, self.unit, self.dpi = source.name, source.number, source.unit, source.dpi
        turn = Transform.scaling(1, source.pixel_aspect).then(Transform.rotation(-skew))
        x0, top, x1, bottom = turn.box((0, 0, source.width, source.height))
        self.width, self.height = x1 - x0, bottom - top
        self.to_source = turn.then(Transform.shift(-x0, -top)).inverse()

    def _draw(self, window: Window, colour: bool) -> Pixels:
        to_source = window.to_page.then(self.to_source)
        region = to_source.box((-MARGIN, -MARGIN, window.width + MARGIN, window.height + MARGIN))
        raster = self._source.render(window.page_width / self.width, region, colour=colour)
        picture, size = Image.fromarray(raster.pixels), (window.width, window.height)
        return np.asarray(seen_through(picture, to_source.then(raster.to_page.inverse()), size, self._paper))


def seen_through(picture: Image.Image, to_picture: Transform, size: tuple[int, int], beyond: int = 0) -> Image.Image:
    """A picture as it looks from another space, with the tone `beyond` past its edges."""
    coefficients = (to_picture.matrix / to_picture.matrix[2, 2]).ravel()[:8].tolist()
    fill = (beyond,) * len(picture.getbands())
    method = Image.Transform.PERSPECTIVE if any(coefficients[6:]) else Image.Transform.AFFINE  # which is faster
    return picture.transform(size, method, coefficients, Image.Resampling.BILINEAR, fillcolor=fill)
