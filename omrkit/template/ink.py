"""A page as a map of its ink, free of lighting, in which two pictures of one form look alike."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw, ImageFilter

from omrkit.geometry import Floats, Pixels, Transform
from omrkit.reading.page import Raster

MAX_SIDE = 1500  # px: a page as detection has drawn it mostly fits, and is not resampled
PAPER_CELL = 8  # px; the paper's tone is the lightest among three by three such cells
DARKEST_PAPER = 60  # grey level; anything darker is a desk or a bar, whose grain is no print
BLUR = 4  # passes: it evens out the sharpness of a PDF and of a scan, and the nearest pixel then does for a sample
BLANK = 0.0008  # the share of a page under which its ink is specks


@dataclass(frozen=True, eq=False)
class Ink:
    picture: Image.Image
    """Grey, from 0 for paper to 255 for black print."""
    to_page: Transform

    @classmethod
    def of(cls, raster: Raster) -> Self:
        grey = Image.fromarray(raster.pixels).convert("L")
        width, height = grey.size
        grey.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.BILINEAR)
        paper = grey.reduce(PAPER_CELL).filter(ImageFilter.MaxFilter(3)).resize(grey.size, Image.Resampling.BILINEAR)
        tones, darkness = np.asarray(paper), np.asarray(grey)
        darkness = tones - np.minimum(tones, darkness)
        np.divide(darkness * np.uint16(255), tones.clip(DARKEST_PAPER), darkness, dtype=np.float32, casting="unsafe")
        to_raster = Transform.scaling(width / grey.width, height / grey.height)
        return cls(Image.fromarray(blurred(darkness, BLUR)), to_raster.then(raster.to_page))

    def seen_through(self, to_page: Transform, size: tuple[int, int]) -> Image.Image:
        """The ink in a frame whose pixels `to_page` places. Unlike a sharp picture, it needs no interpolation."""
        matrix = to_page.then(self.to_page.inverse()).matrix
        return self.picture.transform(size, Image.Transform.PERSPECTIVE, (matrix / matrix[2, 2]).ravel()[:8].tolist())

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


def blurred(picture: Image.Image | Pixels, passes: int) -> Pixels:
    """A binomial blur whose variance is `passes` / 4 square px. Four passes fill 16 bits, and are the most."""
    sums = np.pad(np.asarray(picture), (passes // 2, passes - passes // 2), "edge").astype(np.uint16)
    for _ in range(passes):
        sums = sums[1:] + sums[:-1]
        sums = sums[:, 1:] + sums[:, :-1]
    return (sums >> 2 * passes).astype(np.uint8)


def correlated(windows: Floats, tiles: Floats) -> Floats:
    """The dot product of each tile [N, h, w] with each part of its window [N, H, W], as [N, H - h + 1, W - w + 1]."""
    count, height, width = windows.shape
    spare = width - tiles.shape[2]
    rows = np.pad(tiles, ((0, 0), (0, 0), (0, spare))).reshape(count, tiles.shape[1] * width)  # each as one long row
    parts = sliding_window_view(np.pad(windows.reshape(count, height * width), ((0, 0), (0, spare))), rows.shape[1], 1)
    return np.stack([np.vecdot(parts[:, across::width], rows[:, None]) for across in range(spare + 1)], axis=2)


def window_sums(values: Floats, height: int, width: int) -> Floats:
    """The sum at each place of a window in small pictures [N, H, W], as [N, H - height + 1, W - width + 1]."""
    return _summing(height, values.shape[1]) @ values @ _summing(width, values.shape[2]).T


@cache
def _summing(side: int, whole: int) -> Floats:
    return sliding_window_view(np.pad(np.ones(side, np.float32), whole - side), whole)[::-1].copy()
