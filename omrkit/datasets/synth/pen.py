"""Strokes as a hand makes them: curved, unsteady, with changing pressure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import SUBPIXEL_BITS, Sheet, fixed_point
from omrkit.geometry import Floats

OVERSAMPLING = 3  # OpenCV's lines are whole pixels wide


@dataclass(frozen=True)
class Pen:
    width: float  # px
    tone: float
    grain: float = 0.0  # how much the paper's tooth shows, as under a pencil
    pressure: float = 0.0  # how much the darkness changes along a stroke
    taper: bool = False  # whether a stroke thins as the pen lifts

    @classmethod
    def random(cls, rng: Rng) -> Self:
        kind = rng.pick({"black": 4, "colour": 4, "pencil": 2, "faint": 0.5, "felt": 2, "screen": 0.7})
        pressure, taper = rng.uniform(0, 0.25), rng.chance(0.6)
        if kind == "pencil":
            return cls(rng.uniform(1.8, 4.5), rng.uniform(60, 150), rng.uniform(0.1, 0.35), pressure, taper)
        if kind == "faint":
            return cls(rng.uniform(1.8, 4), rng.uniform(140, 200), rng.uniform(0, 0.25), pressure / 2, taper)
        if kind == "felt":
            return cls(rng.uniform(4, 12), rng.uniform(0, 120), 0, pressure / 2, taper)
        if kind == "screen":
            return cls(rng.uniform(1.5, 5), rng.uniform(0, 100))
        tone = rng.uniform(0, 60) if kind == "black" else rng.uniform(40, 135)
        return cls(rng.uniform(1.5, 4), tone, rng.uniform(0, 0.12), pressure, taper)

    def draw(self, sheet: Sheet, strokes: Sequence[Floats], rng: Rng) -> None:
        """Draw strokes, each [points, 2] in the sheet's pixels."""
        if not strokes:
            return
        every = np.concatenate(strokes)
        corner = np.floor(every.min(0) - self.width - 1)
        width, height = np.ceil(every.max(0) + self.width + 1 - corner).astype(int).tolist()
        large = np.zeros((height * OVERSAMPLING, width * OVERSAMPLING), np.uint8)
        for stroke in strokes:
            points = fixed_point((stroke - corner) * OVERSAMPLING)
            lift = len(points) * 3 // 4 if self.taper and len(points) > 7 else len(points)
            for part, share in ((points[: lift + 1], 1.0), (points[lift:], 0.65)):
                thickness = max(1, round(self.width * share * OVERSAMPLING))
                cv2.polylines(large, [part], False, (255,), thickness, cv2.LINE_8, SUBPIXEL_BITS)
        mask = cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)
        self.cover(sheet, mask, corner[0], corner[1], rng)

    def cover(self, sheet: Sheet, mask: np.ndarray, x: float, y: float, rng: Rng) -> None:
        """Lay this pen's ink on a mask."""
        if self.grain or self.pressure:
            height, width = mask.shape
            uneven = self.grain * rng.grain(height, width) + self.pressure * rng.clouds(height, width, 12)
            mask = (mask * np.clip(0.95 + uneven, 0.15, 1)).astype(np.uint8)
        sheet.ink(mask, x, y, self.tone)


def smooth(points: ArrayLike, rounds: int = 2) -> Floats:
    """Round the corners of a path by cutting them again and again. Its ends stay."""
    path = np.asarray(points, np.float64)
    for _ in range(rounds):
        cut = np.empty((2 * len(path), 2))
        cut[1:-1:2], cut[2:-1:2] = 0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]
        cut[0], cut[-1] = path[0], path[-1]
        path = cut
    return path


def arc(start: ArrayLike, end: ArrayLike, bend: float) -> Floats:
    """From one point to another, bowed sideways by `bend` of the distance."""
    start, step = np.asarray(start, np.float64), np.subtract(end, start)
    along = np.linspace(0, 1, 9)[:, None]
    return start + along * step + 4 * bend * along * (1 - along) * np.array([-step[1], step[0]])


def loop(rng: Rng, turns: float, shrink: float = 0.0) -> Floats:
    """An unsteady circle of radius 1 about the origin, which loses `shrink` of its radius on the way."""
    along = np.linspace(0, 1, int(20 * turns) + 2)
    angles = rng.uniform(0, 2 * np.pi) + rng.choice((-1, 1)) * 2 * np.pi * turns * along
    radius = (1 - shrink * along) * (1 + rng.uniform(0, 0.12) * np.sin(rng.uniform(1, 3) * angles + rng.random() * 6))
    drift = along[:, None] * [rng.gauss(0, 0.1), rng.gauss(0, 0.1)]
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius[:, None] + drift


def turned(points: Floats, degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[cos, sin], [-sin, cos]])
