"""Handwriting: letters as strokes, joined-up scrawl, and handwriting fonts where there are any."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import cv2
import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.fonts import Font, family
from omrkit.datasets.synth.pen import Pen, loop, smooth, turned
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.geometry import Box, Floats

# Each stroke is a run of points, as an x and a y digit on a grid of 0 to 9. One that starts with ~ is rounded.
LETTERS = {
    "1": "225059", "2": "~0220809319 1999", "3": "~1160924444 ~4496691908", "4": "400696 7179",
    "5": "802014 ~1473986908", "6": "~703005196998854416", "7": "009039", "8": "~812002459859098381",
    "9": "~8140021582 8179", "A": "095099 2676", "B": "1019 ~1080931494986919", "C": "~915003074998",
    "D": "1019 ~006093975909", "E": "90101999 1474", "F": "901019 1474", "G": "~91400307599695 5595",
    "H": "1019 8089 1585", "I": "5059", "J": "~7077692907", "K": "1019 801599", "L": "101999", "M": "0910569099",
    "N": "19108980", "P": "1019 ~1080937515", "Q": "~5002075998924020 5699", "R": "1019 ~1080937414 2499",
    "S": "~8130021485986908", "T": "0090 5059", "U": "~000739799790", "V": "005990", "W": "0029537990",
    "X": "0099 9009", "Y": "0055 9039", "Z": "00900999", "/": "8029", "-": "1585", ".": "4849", ",": "5839",
    "$": "~8131031585976818 5059", "%": "8019 1222 7787", "(": "~603469", ")": "~306439",
}  # fmt: skip


@cache
def _strokes(letter: str) -> list[tuple[Floats, bool]]:
    strokes: list[tuple[Floats, bool]] = []
    for code in LETTERS.get(letter, "").split():
        points = np.array(list(code.lstrip("~")), np.float64).reshape(-1, 2) / 9
        strokes.append((points, code.startswith("~")))
    return strokes


@dataclass(frozen=True)
class Hand:
    pen: Pen
    slant: float
    width: float  # of a letter, as a share of its height
    unsteadiness: float
    slashed_zeros: float  # their share

    @classmethod
    def random(cls, rng: Rng) -> Self:
        shape = rng.gauss(0.1, 0.17), rng.uniform(0.45, 1.0), rng.uniform(0.02, 0.08)
        return cls(Pen.random(rng), *shape, rng.pick({0.0: 3, 0.9: 1}))

    def write(self, sheet: Sheet, text: str, x: float, top: float, height: float, rng: Rng) -> None:
        """Write in separate capitals and digits."""
        strokes = []
        for letter in text.upper():
            tall = height * rng.uniform(0.85, 1.15)
            wide = tall * self.width * rng.uniform(0.85, 1.15)
            parts = [
                smooth(shaken, 2) if rounded else shaken
                for points, rounded in _strokes(letter)
                for shaken in [points + rng.arrays.normal(0, self.unsteadiness, points.shape)]
            ]
            if letter in "0O":
                wide = tall * self.width * rng.uniform(1, 1.8)
                sheet.decoys.append((x + wide / 2, top + tall / 2))
                parts = [turned(loop(rng, rng.uniform(0.92, rng.choice((1.25, 1.25, 2)))), rng.gauss(0, 14)) / 2 + 0.5]
                if rng.chance(0.4):  # lumpier: an egg, a D or a drop
                    parts = [smooth(parts[0][::3] + rng.arrays.normal(0, 0.07, parts[0][::3].shape))]
                if rng.chance(self.slashed_zeros):
                    slash = turned(np.array([[0, -1], [0, 1]]) * rng.uniform(0.6, 1.2), rng.uniform(15, 80))
                    parts.append(slash + rng.arrays.normal(0.5, 0.12, (2, 2)))
            y = top + rng.gauss(0, 0.05 * height)
            strokes += [
                part @ [[wide, 0], [-self.slant * tall, tall]] + [x + self.slant * tall / 2, y] for part in parts
            ]
            x += wide * (0.5 if letter in ".,1I" else 1) + height * rng.uniform(0.05, 0.35)
        replace(self.pen, width=min(self.pen.width, height / 5)).draw(sheet, strokes, rng)

    def scrawl(self, sheet: Sheet, box: Box, rng: Rng) -> None:
        """Joined-up writing or a signature: a wave with loops that run above and below the line."""
        x, top, x1, bottom = box
        height, strokes = bottom - top, []
        while x < x1 - height / 2:
            points = []
            for _ in range(rng.randint(2, 7)):
                reach = rng.pick({0.35: 6, 1.0: 2, -0.5: 1}) * height * rng.uniform(0.7, 1.3)
                step, back = height * rng.uniform(0.2, 0.5), height * rng.uniform(-0.05, 0.3)
                base = bottom - 0.15 * height
                points += [(x, base), (x + step / 2 + back, base - reach), (x + step / 2 - back, base - reach)]
                x += step
            path = smooth([*points, (x, bottom - 0.2 * height)])
            path[:, 0] += self.slant * (bottom - path[:, 1])
            strokes.append(path)
            x += height * rng.uniform(0.2, 0.6)
        self.pen.draw(sheet, strokes, rng)

    def answer(self, sheet: Sheet, blank: Box, rng: Rng, text: str | None = None) -> None:
        """Fill in a blank, with `text` or with whatever fits."""
        x0, top, x1, bottom = blank
        height = float(np.clip((bottom - top) * rng.uniform(0.5, 0.95), 12, rng.uniform(30, 55)))
        room = int((x1 - x0) / (height * (self.width + 0.2)))
        y = bottom - height - rng.uniform(-0.1, 0.9) * min(bottom - top - height, height)
        if room < 2:
            text = text or rng.choice("000123456789ABCDEHMNORSU")
            self.write(sheet, text[0], (x0 + x1 - height * self.width) / 2, y, height, rng)
            return
        kind = "strokes" if text else rng.pick({"strokes": 4, "scrawl": 2, "font": 3 * bool(family("hand"))})
        text = text or (words.number(rng) if rng.chance(0.5) else words.phrase(rng, rng.randint(1, 3)))
        text = text[:room]
        x = x0 + rng.uniform(0.05, 0.8) * max(0, (room - len(text))) * height * self.width
        if kind == "scrawl":
            self.scrawl(sheet, (x0, y, min(x1, x0 + height * rng.uniform(3, 12)), y + height), rng)
        elif kind == "font":
            mask = Font(rng.choice(family("hand")), 6 * round(height / 4.5)).mask(text)
            rows, columns = mask.shape
            grid = np.mgrid[:rows, :columns].astype(np.float32)
            moved = [axis + 1.5 * rng.clouds(rows, columns, height / 2) for axis in grid[::-1]]
            self.pen.cover(sheet, cv2.remap(mask, moved[0], moved[1], cv2.INTER_LINEAR), x, y - 0.4 * height, rng)
        else:
            self.write(sheet, text, x, y, height, rng)
