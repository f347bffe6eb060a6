"""A page as a small map of its ink, free of lighting, in which two pictures of one form look alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw, ImageFilter

from omrkit.geometry import Floats, Transform
from omrkit.reading.page import Raster

PAPER_CELL = 6  # px; the paper's tone is the lightest among three by three such cells
DARKEST_PAPER = 60  # grey level; anything darker is a desk or a bar, whose grain is no print
BLANK = 0.0008  # the share of a page under which its ink is specks


@dataclass(frozen=True, eq=False)
class Ink:
    picture: Image.Image
    """Grey, from 0 for paper to 255 for black print."""
    to_page: Transform

    @classmethod
    def of(cls, raster: Raster, long_side: int) -> Self:
        grey = Image.fromarray(raster.pixels).convert("L")
        width, height = (max(1, round(side * long_side / max(grey.size))) for side in grey.size)
        small = grey.resize((width, height), Image.Resampling.BILINEAR)
        paper = small.reduce(PAPER_CELL).filter(ImageFilter.MaxFilter(3)).resize(small.size, Image.Resampling.BILINEAR)
        tones = np.asarray(paper, np.float32)
        ink = np.maximum(tones - np.asarray(small), 0) * (255 / np.maximum(tones, DARKEST_PAPER))
        to_raster = Transform.scaling(grey.width / width, grey.height / height)
        return cls(Image.fromarray(ink.astype(np.uint8)), to_raster.then(raster.to_page))

    def without(self, page_polygon: Floats) -> "Ink":
        """The same with no ink inside a polygon [N, 2]."""
        picture = self.picture.copy()
        ImageDraw.Draw(picture).polygon(self.to_page.inverse().points(page_polygon).ravel().tolist(), fill=0)
        return Ink(picture, self.to_page)

    @property
    def is_blank(self) -> bool:
        width, height = self.picture.size
        inner = self.picture.crop((width // 10, height // 10, width - width // 10, height - height // 10))
        return sum(inner.histogram()[40:]) < BLANK * width * height


def blurred(picture: Image.Image, sigma: float) -> Floats:
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(sigma)), np.float32)


def window_sums(values: Floats, height: int, width: int) -> Floats:
    """The sum at each place of a window in small pictures [N, H, W], as [N, H - height + 1, W - width + 1]."""
    down, across = (
        sliding_window_view(np.pad(np.ones(side, np.float32), whole - side), whole)[::-1].copy()
        for side, whole in zip((height, width), values.shape[1:], strict=True)
    )
    return down @ values @ across.T
