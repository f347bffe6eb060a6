"""A page that is drawn turned, since the model reads a tick best the right way up."""

import numpy as np

from omrkit.geometry import Box, Pixels, Transform
from omrkit.reading.page import Raster, SourcePage, Window


class TurnedPage(SourcePage):
    """Only its pixels are turned: each raster leads back to the coordinates of the page as it is."""

    def __init__(self, page: SourcePage, quarter_turns: int) -> None:
        """The turns are anticlockwise."""
        self._page, self._turns = page, quarter_turns
        self.name, self.number, self.width, self.height = page.name, page.number, page.width, page.height
        self.unit, self.dpi, self.pixel_aspect = page.unit, page.dpi, page.pixel_aspect

    def render(self, scale: float, region: Box | None = None, *, colour: bool = False) -> Raster:
        raster = super().render(scale, region, colour=colour)
        turn = Transform.rotation(-90 * self._turns)
        x0, top, _, _ = turn.box((0, 0, raster.pixels.shape[1], raster.pixels.shape[0]))
        back = turn.then(Transform.shift(-x0, -top)).inverse()
        return Raster(np.ascontiguousarray(np.rot90(raster.pixels, self._turns)), back.then(raster.to_page))

    def _draw(self, window: Window, colour: bool) -> Pixels:
        return self._page._draw(window, colour)

    def close(self) -> None:
        """The page is closed by whoever opened it."""


def quarter_turns(transform: Transform) -> int:
    """How far a map turns the page clockwise."""
    start, end = transform.points([[0, 0], [100, 0]]) @ [1, 1j]
    return round(float(np.angle(end - start, deg=True)) / 90) % 4
