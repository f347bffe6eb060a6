"""What a program or a typewriter puts in a box to choose it."""

import cv2
import numpy as np

from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.fonts import Font, family
from omrkit.datasets.generated.pen import Pen
from omrkit.datasets.generated.sheet import SQUARE, Sheet, Spot, ellipse

BY_PROGRAM = {"typed": 11, "corners": 5, "pip": 2.5, "solid": 1.5, "reversed": 1}
LETTERS, SIGNS = "XXXXXXXXxxxVv", "✓✓✓✔✔✔✗✘✕✖×√√√√√★"


def print_mark(sheet: Sheet, spot: Spot, kind: str, alike: Dice, dice: Dice) -> None:
    """`alike` gives what all the marks of one page share."""
    (x, y), (width, height) = spot.centre, spot.size
    side, tone = min(width, height), alike.pick({0: 5, 60: 2, 110: 1})
    square = SQUARE * [width / 2, height / 2]
    outline = ellipse(0, 0, width / 2, height / 2) if spot.round else square
    middle = np.array([x - 0.5, y - 0.5])
    if kind == "pip":
        pip = ellipse(0, 0, side / 2) if spot.round or alike.chance(0.4) else square
        sheet.shape(pip * alike.uniform(0.35, 0.7) + middle, tone)
    elif kind in ("solid", "reversed"):
        sheet.shape(outline * alike.uniform(0.88, 0.98) + middle, tone)
        if kind == "reversed":
            tick = np.array([[-0.26, 0], [-0.08, 0.2], [0.27, -0.2]]) * side + middle
            sheet.line(tick, max(1, round(side * alike.uniform(0.06, 0.13))), 255)
    elif kind == "typed" and (sign := _typed_sign(alike, side)).size:
        stray = alike.pick({0.02: 3, 0.14: 1.5}) * max(side, len(sign))
        x, y = x + alike.gauss(0, stray) + dice.gauss(0, stray / 3), y + alike.gauss(0, stray)
        x, y = np.clip([x, y], np.subtract(spot.centre, side / 2), np.add(spot.centre, side / 2))
        sheet.ink(sign, x - sign.shape[1] / 2, y - sign.shape[0] / 2, tone)
    else:
        ends = square * alike.choice((0.95, 0.95, 0.8, 0.65)) * (0.72 if spot.round else 1) + [x, y]
        Pen(max(1, side * alike.spread(0.035, 0.14)), tone).draw(sheet, [ends[::2], ends[1::2]], dice)


def _typed_sign(dice: Dice, side: float) -> np.ndarray:
    letters = dice.chance(0.5) or not family("symbols")
    fonts = family(dice.choice(("sans", "sans", "serif", "mono")) if letters else "symbols")
    character = dice.choice(LETTERS if letters else SIGNS)
    sign = Font(dice.choice(fonts) if fonts else None, 64).sign(character)
    if not sign.size:
        return sign
    inside = dice.chance(0.8 if letters else 0.5)
    length = dice.uniform(0.5, 0.9) if inside else dice.uniform(0.9, 2.4 if character == "√" else 1.7)
    scale = side * length / max(sign.shape)
    return cv2.resize(sign, None, fx=scale * dice.uniform(0.75, 1.1), fy=scale, interpolation=cv2.INTER_AREA)
