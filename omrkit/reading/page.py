"""What every reader gives: a file of pages, each of which can be drawn again, whole or in part, at any scale."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Literal, Self

from PIL import Image

from omrkit.errors import ReadError, UsageError
from omrkit.geometry import Box, Pixels, Transform
from omrkit.reading.limits import check_pixels

Held = Image.Image | Pixels
Content = Path | bytes | tuple[Held, ...]
"""A source in a form that can be opened any number of times."""


@dataclass(frozen=True, eq=False)
class Raster:
    """Pixels, grey [height, width] or RGB [height, width, 3], with the way back to page coordinates."""

    pixels: Pixels
    to_page: Transform


@dataclass(frozen=True, eq=False)
class Window:
    """The pixels that a render fills: a part of the whole page drawn at `page_width` x `page_height`."""

    page_width: int
    page_height: int
    left: int
    top: int
    width: int
    height: int
    to_page: Transform

    @property
    def is_whole_page(self) -> bool:
        return (self.width, self.height) == (self.page_width, self.page_height)


class _Closing:
    def close(self) -> None:
        """Free what the garbage collector cannot."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()


class SourcePage(_Closing, ABC):
    """One page as a viewer shows it, for one thread at a time. It is valid until it or its file is closed."""

    name: str
    """Its file's, for messages."""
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
    damage: str | None = None
    """What a decoder had to skip or make up, in words. It is known once the page has been drawn."""

    def render(self, scale: float, region: Box | None = None, *, colour: bool = False) -> Raster:
        """Draw the page, or a region of it in page coordinates, with square pixels. They may be read-only.

        `scale` is pixels a unit across; down the page it is `scale * pixel_aspect`. A region is cut to the page.
        """
        window = self._window(scale, region)
        return Raster(self._draw(window, colour), window.to_page)

    def hide_fields(self) -> bool:
        """From now on, draw it without its form fields. Says whether it has any. Its file is not changed."""
        return False

    def _window(self, scale: float, region: Box | None) -> Window:
        x0, top, x1, bottom = (0, 0, self.width, self.height) if region is None else region
        page_width, left, width = _span(self.width, scale, x0, x1)
        page_height, upper, height = _span(self.height, scale * self.pixel_aspect, top, bottom)
        check_pixels(self.name, self.number, width, height)
        to_units = Transform.scaling(self.width / page_width, self.height / page_height)
        to_page = Transform.shift(left, upper).then(to_units)
        return Window(page_width, page_height, left, upper, width, height, to_page)

    @abstractmethod
    def _draw(self, window: Window, colour: bool) -> Pixels: ...


def _span(length: float, scale: float, start: float, end: float) -> tuple[int, int, int]:
    """Along one axis: the page's pixels, and the first and the count of those from start to end. Never none."""
    total = max(1, round(length * scale))
    first = min(max(math.floor(start / length * total), 0), total - 1)
    last = min(max(math.ceil(end / length * total), first + 1), total)
    return total, first, last - first


def listed_pages(pages: Iterable[int]) -> Iterable[int]:
    if not isinstance(pages, Iterable) or isinstance(pages, str | bytes):
        raise UsageError(f"pages is a list of page numbers, such as [1, 3], not {pages!r}")
    return pages


class SourceFile(_Closing, ABC):
    """An open file. Threads may share it, each with pages of its own."""

    name: str
    page_count: int
    content: Content
    """The source in a form that can be opened again: an absolute path, bytes or images."""

    @abstractmethod
    def page(self, number: int) -> SourcePage:
        """Load one page, counting from 1. Close it, or use it in a `with` block, to free its memory."""

    def select(self, pages: Iterable[int] | None = None) -> list[int]:
        """The chosen page numbers, in the file's order and once each; all of them for None."""
        if pages is None:
            return list(range(1, self.page_count + 1))
        chosen: set[int] = set()
        for number in listed_pages(pages):
            if not isinstance(number, Integral) or number < 1:
                raise UsageError(f"pages are whole numbers that count from 1, not {number!r}")
            if number > self.page_count:
                raise ReadError(f"{self.name} has no page {number}: its last page is {self.page_count}")
            chosen.add(int(number))
        if not chosen:
            raise UsageError("pages is empty: leave it out to read every page")
        return sorted(chosen)

    def pages(self, pages: Iterable[int] | None = None) -> Iterator[SourcePage]:
        """The chosen pages, one at a time: each is closed when the next is asked for."""
        for number in self.select(pages):
            with self.page(number) as page:
                yield page
