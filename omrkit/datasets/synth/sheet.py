"""A grey sheet of paper to draw on, and the boxes that are on it."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from omrkit.datasets.labelled import IGNORED, UNCHECKED, LabelledImage
from omrkit.geometry import Box, Floats, Pixels, Transform, as_boxes, intersections

DPI = 200
POINT = DPI / 72  # px
PAPER = 255
SUBPIXEL_BITS = 4
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])  # corners, about the origin


@dataclass
class Spot:
    """A printed box. Once it is marked, `mark` holds points on the mark, to tell later whether damage wiped it out."""

    box: Box
    state: int = UNCHECKED
    round: bool = False
    bubble: bool = False  # meant to be shaded in
    mark: Floats | None = None
    faint: bool = False  # so light that black and white would lose it
    group: int | None = None  # shared by the boxes of which a person chooses one
    plain_cell: bool = False  # a table's cell, which only the marks in its table show to be a box

    @property
    def size(self) -> tuple[float, float]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    @property
    def centre(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    def mapped(self, transform: Transform) -> "Spot":
        box = transform.box(self.box)
        if self.round:  # a turned circle's bounds don't grow as a square's do
            angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
            rim = transform.points(self.centre + np.stack([np.cos(angles), np.sin(angles)], 1) * self.size / 2)
            box = (*rim.min(0).tolist(), *rim.max(0).tolist())
        return replace(self, box=box, mark=None if self.mark is None else transform.points(self.mark))


@dataclass
class Sheet:
    """Tones run from 0, black, to 255, paper. A mask runs from 0, untouched, to 255, fully covered."""

    pixels: Pixels
    spots: list[Spot] = field(default_factory=list)
    blanks: list[Box] = field(default_factory=list)  # places left for writing
    decoys: list[tuple[float, float]] = field(default_factory=list)  # the centres of look-alikes, for crops to aim at
    dark_regions: list[Box] = field(default_factory=list)  # places to turn light on dark once they are marked
    from_paper: Transform = field(default_factory=lambda: Transform.scaling(1))  # of a captured sheet

    @classmethod
    def blank(cls, width: int, height: int) -> Self:
        return cls(np.full((height, width), PAPER, np.uint8))

    @classmethod
    def of(cls, image: LabelledImage) -> Self:
        spots = [
            Spot(tuple(box), state) for box, state in zip(image.boxes.tolist(), image.states.tolist(), strict=True)
        ]
        return cls(image.pixels.copy(), spots)

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    def labelled(self) -> LabelledImage:
        """The picture and its boxes. One that the edge cuts counts neither way, and one beyond it is dropped."""
        boxes = as_boxes([spot.box for spot in self.spots])
        states = np.array([spot.state for spot in self.spots], np.int64)
        return LabelledImage(self.pixels, boxes, states).cut_to_picture()

    def part(self, left: int, top: int, width: int, height: int) -> "Sheet":
        shift = Transform.shift(-left, -top)
        part = Sheet(self.pixels[top : top + height, left : left + width].copy())
        part.spots = [spot.mapped(shift) for spot in self.spots if part.view(shift.box(spot.box)).size]
        part.blanks = [box for box in map(shift.box, self.blanks) if part.view(box).size]
        places = [(x - left, y - top) for x, y in self.decoys]
        part.decoys = [(x, y) for x, y in places if 0 < x < part.width and 0 < y < part.height]
        return part

    def resized(self, scale: float) -> "Sheet":
        smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(self.pixels, None, fx=scale, fy=scale, interpolation=smoothing), np.uint8)
        scaling = Transform.scaling(scale)
        blanks, dark_regions = ([*map(scaling.box, boxes)] for boxes in (self.blanks, self.dark_regions))
        decoys = [(x * scale, y * scale) for x, y in self.decoys]
        return Sheet(pixels, [spot.mapped(scaling) for spot in self.spots], blanks, decoys, dark_regions)

    def rub_out_empty_boxes(self) -> list[Box]:
        """Take them off the sheet, and say where they were."""
        boxes = [spot.box for spot in self.spots if spot.state == UNCHECKED]
        self.spots = [spot for spot in self.spots if spot.state != UNCHECKED]
        for x0, top, x1, bottom in boxes:
            paper = np.percentile(self.view((x0 - 6, top - 6, x1 + 6, bottom + 6)), 80)
            self.fill((x0 - 2, top - 2, x1 + 2, bottom + 2), paper)
        return boxes

    def view(self, box: Box) -> Pixels:
        x0, top, x1, bottom = (max(0, round(value)) for value in box)
        return self.pixels[top:bottom, x0:x1]

    def ink(self, mask: Pixels, x: float, y: float, tone: float = 0) -> None:
        """Darken what is there, as ink does. `x` and `y` place the mask's top left corner."""
        under, mask = self._overlap(mask, x, y)
        if under.size:
            under[:] = cv2.multiply(under, cv2.convertScaleAbs(mask, alpha=tone / 255 - 1, beta=255), scale=1 / 255)

    def paint(self, mask: Pixels, x: float, y: float, tone: float) -> None:
        """Cover what is there."""
        under, mask = self._overlap(mask, x, y)
        under[:] = under + (np.float32(tone) - under) * (mask / np.float32(255))

    def fill(self, box: Box, tone: float) -> None:
        self.view(box)[:] = tone

    def rule(self, x0: float, y0: float, x1: float, y1: float, width: int, tone: float) -> None:
        """A level or upright line, whose top left corner is at the first point."""
        view = self.view((x0, y0, round(x1) + width, round(y1) + width))
        np.minimum(view, int(tone), out=view)

    def frame(self, box: Box, width: int, tone: float) -> None:
        x0, top, x1, bottom = box
        for line in ((x0, top, x1, top), (x0, bottom, x1, bottom), (x0, top, x0, bottom), (x1, top, x1, bottom)):
            self.rule(*line, width, tone)

    def line(self, points: ArrayLike, width: int, tone: float, *, closed: bool = False) -> None:
        cv2.polylines(self.pixels, [fixed_point(points)], closed, (tone,), width, cv2.LINE_AA, SUBPIXEL_BITS)

    def shape(self, points: ArrayLike, tone: float) -> None:
        cv2.fillPoly(self.pixels, [fixed_point(points)], (tone,), cv2.LINE_AA, SUBPIXEL_BITS)

    def outlined(self, points: ArrayLike, inside: float, width: int, tone: float) -> None:
        self.shape(points, inside)
        self.line(points, width, tone, closed=True)

    def is_clear(self, x: float, y: float, reach: float) -> bool:
        """Whether no box lies within `reach` px of a point."""
        place = as_boxes([x - reach, y - reach, x + reach, y + reach])
        return not intersections(place, as_boxes([spot.box for spot in self.spots])).any()

    def doubt(self, box: Box) -> None:
        self.spots.append(Spot(box, IGNORED))

    def _overlap(self, mask: Pixels, x: float, y: float) -> tuple[Pixels, Pixels]:
        left, top = round(x), round(y)
        under = self.view((left, top, left + mask.shape[1], top + mask.shape[0]))
        return under, mask[max(0, -top) :, max(0, -left) :][: under.shape[0], : under.shape[1]]


def fixed_point(points: ArrayLike) -> np.ndarray:
    return np.round(np.asarray(points) * 2**SUBPIXEL_BITS).astype(np.int32)


def ellipse(x: float, y: float, x_radius: float, y_radius: float | None = None, corners: int = 28) -> Floats:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.stack([x + x_radius * np.cos(angles), y + (y_radius or x_radius) * np.sin(angles)], axis=1)
