"""What every reader gives: a page that can be drawn again, whole or in part, at any scale."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from omrkit.geometry import Box, Pixels, Transform


@dataclass(frozen=True, eq=False)
class Raster:
    """Pixels, grey [height, width] or RGB [height, width, 3], with the way back to page coordinates."""

    pixels: Pixels
    to_page: Transform


class SourcePage(ABC):
    """One page as a viewer shows it. It is valid while its file is open."""

    number: int
    width: float
    height: float
    unit: Literal["pt", "px"]
    rotation: int = 0
    dpi: float | None = None
    """What an image file says of its pixels an inch across, if anything. None for a PDF."""
    pixel_aspect: float = 1.0
    """How much taller than wide one unit is on paper: about 2 for a 204 x 98 dpi fax."""
    to_pdf: Transform | None = None
    """From page coordinates to the PDF's user space. None for an image."""

    @abstractmethod
    def render(self, scale: float, region: Box | None = None, *, colour: bool = False) -> Raster:
        """Draw the page, or a region of it in page coordinates, with square pixels.

        `scale` is pixels a unit across; down the page it is `scale * pixel_aspect`. A region is cut to the page.
        """
