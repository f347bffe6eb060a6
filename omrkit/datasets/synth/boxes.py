"""Printed boxes, in every shape that forms use."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from omrkit.datasets.synth.fonts import Font, family
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import POINT, Sheet, Spot
from omrkit.geometry import Box, Floats, Pixels

SHAPES = {
    "square": 58, "rounded": 8, "oblong": 6, "circle": 13, "oval": 6, "shadowed": 7, "shadowed circle": 1.2,
    "sunken": 3, "brackets": 6, "parentheses": 5, "corners": 1, "dashed": 1.5, "tint": 2.5, "double": 0.6,
    "cup": 1, "slashes": 0.6, "dotted oval": 0.5,
}  # fmt: skip
BUBBLE_SHAPES = {
    "circle": 9, "oval": 7, "square": 3, "rounded": 1.5, "oblong": 3, "brackets": 6, "parentheses": 0.7,
    "dotted oval": 1,
}  # fmt: skip
ROUND = ("circle", "oval", "shadowed circle", "dotted oval")
TYPED = ("brackets", "parentheses", "slashes")
GLYPHS = {"brackets": "[]", "parentheses": "()"}
OVERSAMPLING = 4
MIN_SIDE = 10  # px
FAINT = 150  # the tone of a blurred outline


@dataclass(frozen=True)
class BoxStyle:
    shape: str
    width: int  # px
    height: int
    line: float
    tone: float
    inside: float | None = None  # the tone that covers whatever is behind the box
    wear: float = 0.0  # the chance that a box has a gap in its edge
    detail: float = 0.5  # from 0 to 1: the radius of a corner, the length of a dash, the depth of a shadow
    bubble: bool = False
    letter_tone: float | None = None  # of a letter inside, where it is not the outline's
    font: Font | None = None  # whose own brackets are typed: or their shape alone would tell a box from a "(1)"

    @classmethod
    def random(cls, rng: Rng, text_size: float, *, bubble: bool = False, shape: str | None = None) -> Self:
        shape = shape or rng.pick(BUBBLE_SHAPES if bubble else SHAPES)
        side = text_size * (rng.spread(0.62, 1.4) if rng.chance(0.75) and not bubble else rng.spread(0.95, 2.3))
        side = text_size * rng.uniform(0.6, 0.85) if not bubble and rng.chance(0.15) else side  # as tall as a capital
        side = float(np.clip(side, 4.6 * POINT, 26 * POINT))
        aspect = rng.uniform(0.9, 1.12) if rng.chance(0.25) else 1.0
        if shape in ("oval", "oblong", "dotted oval"):
            aspect = rng.uniform(*rng.pick({(1.2, 2.1): 62, (2.1, 4.2): 18, (0.58, 0.85): 20}))
            side = max(side / aspect**0.5, 3.6 * POINT)
        elif shape in TYPED and bubble:
            aspect = rng.spread(1.1, 4)
            side = max(text_size * rng.uniform(1.1, 1.7) / aspect**0.7, 3.6 * POINT)
        elif shape in TYPED:
            side, aspect = text_size * rng.uniform(0.8, 1.2), rng.spread(0.6, rng.choice((1.7, 1.7, 3.2)))
        line = min(rng.spread(0.9, 3.2) if rng.chance(0.88) else rng.uniform(3, 6), side / 7)
        tone = rng.uniform(0, 50) if rng.chance(0.62 if bubble else 0.78) else rng.uniform(50, 200)
        line = max(line, 1.6) if tone > 140 else line
        inside = rng.pick({None: 6, 255: 3, rng.uniform(205, 245): 1})
        if shape == "tint":
            inside = rng.uniform(175, 236)
        wear = rng.pick({0.0: 10, 0.3: 1, 0.9: 0.3})
        letter_tone = rng.uniform(0, 215) if rng.chance(0.3) or shape == "tint" else None
        fonts = family(rng.choice(("sans", "serif", "mono")), plain=True) if shape in GLYPHS and not bubble else []
        font = Font(rng.choice(fonts), 64) if fonts and rng.chance(0.7) else None
        size = round(side * aspect), round(side)
        return cls(shape, *size, line, tone, inside, wear, rng.random(), bubble, letter_tone, font)

    def draw(self, sheet: Sheet, x: float, y: float, rng: Rng, letter: str = "", font: Font | None = None) -> Spot:
        """Print one box with its top left corner at x, y, and with `letter` inside it."""
        x, y = round(x), round(y)
        outline, inside = self._masks
        if self.inside is not None and self.shape not in TYPED:
            sheet.paint(inside, x, y, self.inside)
        if rng.chance(self.wear):
            holes = rng.clouds(self.height, self.width, rng.uniform(2, 7)) > rng.uniform(0.5, 1.1)
            outline = np.where(holes, 0, outline).astype(np.uint8)
        sheet.ink(outline, x, y, self.tone)
        if letter and font and (sign := font.sign(letter)).size:
            tone = self.tone if self.letter_tone is None else self.letter_tone
            sheet.ink(sign, x + (self.width - sign.shape[1]) / 2, y + (self.height - sign.shape[0]) / 2, tone)
        spot = Spot((x, y, x + self.width, y + self.height), round=self.shape in ROUND, bubble=self.bubble)
        spot.faint = self.shape == "tint" or 255 - (255 - self.tone) * min(1, self.line / 2) > FAINT
        sheet.spots.append(spot)
        return spot

    def draw_into(self, sheet: Sheet, places: list[Box], rng: Rng) -> None:
        """Print a box of this shape in each place, as large as fits."""
        for x0, top, x1, bottom in places:
            scale = min((x1 - x0) / self.width, (bottom - top) / self.height) * max(1, self.width / self.height) ** 0.5
            width, height = (max(MIN_SIDE, round(scale * side)) for side in (self.width, self.height))
            fitted = replace(self, width=width, height=height, line=min(self.line, min(width, height) / 7))
            fitted.draw(sheet, x1 - width, (top + bottom - height) / 2, rng)

    @cached_property
    def _masks(self) -> tuple[Pixels, Pixels]:
        """The outline, and all that it encloses."""
        half_width, half_height, line, detail = self.width / 2, self.height / 2, self.line, self.detail
        y, x = (
            np.mgrid[: self.height * OVERSAMPLING, : self.width * OVERSAMPLING].astype(np.float32) + 0.5
        ) / OVERSAMPLING
        x, y, least = x - half_width, y - half_height, min(half_width, half_height)
        depth = self._depth(x, y, half_width, half_height)
        outline = ((depth >= 0) & (depth < line)).astype(np.float32)
        if self.shape.startswith("shadowed"):
            drop = max(1.0, least * (0.1 + 0.16 * detail)) / 2
            up = -1 if 0.4 < detail < 0.55 else 1
            front = self._depth(x + drop, y + up * drop, half_width - drop, half_height - drop)
            back = self._depth(x - drop, y - up * drop, half_width - drop, half_height - drop)
            outline = ((front < min(line, 2)) & ((front >= 0) | (back >= 0))).astype(np.float32)
        elif self.shape == "sunken":
            outline = np.where(
                x / half_width + y / half_height < 0, depth < 1.6 * line, outline * max(0, 0.6 * detail - 0.1)
            )
        elif self.font and self.shape in GLYPHS:
            outline *= 0
            for sign, end in zip(map(self.font.sign, GLYPHS[self.shape]), (outline, outline[:, ::-1]), strict=True):
                across = round(min(len(end) * sign.shape[1] / len(sign), 0.35 * end.shape[1]))
                end[:, :across] = cv2.resize(sign, (across, len(end)))[:, :: 1 if end is outline else -1] / 255
        elif self.shape == "brackets":
            outline *= np.abs(x) > half_width - max(2.2 * line, least * (0.3 + (0.8 if self.bubble else 0.3) * detail))
        elif self.shape == "cup":
            outline *= y > -half_height * detail
        elif self.shape == "slashes":
            inward = half_width - 0.25 * half_height - np.abs(x + 0.25 * y)
            bars = half_height - (np.abs(y) if detail < 0.6 else y) < line  # the upper one is often left out
            outline = ((inward >= 0) & ((inward < line) | bars)).astype(np.float32)
        elif self.shape == "dotted oval":
            outline *= np.cos(np.arctan2(y / half_height, x / half_width) * round(10 + 14 * detail)) > 0
        elif self.shape == "parentheses":
            inward = half_width - np.abs(x) - (0.3 + 0.2 * detail) * half_height * (y / half_height) ** 2
            outline = ((inward >= 0) & (inward < line * (1.3 - 0.6 * (y / half_height) ** 2))).astype(np.float32)
        elif self.shape == "corners":
            outline *= np.minimum(np.abs(x) / half_width, np.abs(y) / half_height) > 0.3 + 0.25 * detail
        elif self.shape == "dashed":
            along = np.where(half_width - np.abs(x) < half_height - np.abs(y), y, x)
            outline *= np.cos(2 * np.pi * along / (3 + least * 0.6 * detail)) > -0.3
        elif self.shape == "double":
            outline = ((depth < line) | (np.abs(depth - 2.5 * line - 0.5) < line / 2)).astype(np.float32)
        elif self.shape == "tint":
            outline *= 0
        if self.shape in GLYPHS and not self.bubble and detail > 0.92:  # typed with an underscore
            outline = np.maximum(outline, (y > half_height - line) & (np.abs(x) < half_width - 0.3 * least))
        size = (self.width, self.height)
        small = [
            cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA) for mask in (outline, depth >= 0)
        ]
        return (small[0] * 255).astype(np.uint8), (small[1] * 255).astype(np.uint8)

    def _depth(self, x: Floats, y: Floats, half_width: float, half_height: float) -> Floats:
        """How far inside the shape each point is, in pixels."""
        least = min(half_width, half_height)
        if self.shape == "oval" and self.detail < 0.6:
            radius = np.hypot(x / half_width, y / half_height)
            return (1 - radius) * radius / np.hypot(x / half_width**2, y / half_height**2)
        corner = least if self.shape in ROUND else least * (0.2 + 0.4 * self.detail) * (self.shape == "rounded")
        beyond_x, beyond_y = np.abs(x) - half_width + corner, np.abs(y) - half_height + corner
        outside = np.hypot(np.maximum(beyond_x, 0), np.maximum(beyond_y, 0))
        return corner - outside - np.minimum(np.maximum(beyond_x, beyond_y), 0)
