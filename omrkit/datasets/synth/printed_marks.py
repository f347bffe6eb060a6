"""What a program or a typewriter puts in a box to choose it."""

import cv2
import numpy as np

from omrkit.datasets.synth.fonts import Font, family
from omrkit.datasets.synth.pen import Pen, smooth
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import POINT, SQUARE, Sheet, Spot, ellipse

BY_PROGRAM = {"typed": 12, "corners": 4, "pip": 2.5, "solid": 7, "reversed": 4, "inner outline": 1.2, "glyph": 5}
IN_RADIO_BUTTONS = {"pip": 12, "solid": 3, "typed": 2, "corners": 1, "reversed": 1, "thick ring": 1.5, "glyph": 3}
BY_TYPEWRITER = {"struck": 1}
STRUCK = {"X": 10, "x": 4, "XX": 5, "xx": 1.5, "XXX": 1}
# What a word processor puts in the place of an empty box, in whichever font has it. The last are Font Awesome's.
CHOSEN_SQUARES = "☑☑☑☒☒🗹🗷⊠▣■\uf046\uf14a"
CHOSEN_CIRCLES = "◉◉⦿⊙●⊗\uf192\uf05d\uf058"
LETTERS = [*"XXXXXXXXXxxxVv", "XX", "XX", "xx", "XXX"]
SIGNS = "✓✓✓✓✔✔✔✔✗✘✕✖×√√√√√★✱◆"
ROUNDED_CORNERS = np.array([[0.85, 0.15], [0.15, 0.85]])  # two points on each edge, as shares of its ends


def print_mark(sheet: Sheet, spot: Spot, kind: str, alike: Rng, rng: Rng) -> None:
    """`alike` gives what all the marks of one page share."""
    (x, y), (width, height) = spot.centre, spot.size
    side, tone = min(width, height), alike.pick({0: 5, 60: 2, 110: 1.5, 160: 0.8, 190: 0.5})
    square = SQUARE * [width / 2, height / 2]
    outline = ellipse(0, 0, width / 2, height / 2) if spot.round else square
    middle = np.array([x - 0.5, y - 0.5])
    if kind == "struck":
        _strike(sheet, spot, alike, rng)
    elif kind == "glyph" and (sign := _chosen_glyph(spot, alike)).size:
        sheet.fill(spot.box, float(np.max(sheet.view(spot.box), initial=0)))
        x0, top = x - sign.shape[1] / 2, y - len(sign) / 2
        sheet.ink(sign, x0, top, tone)
        spot.box = (x0, top, x0 + sign.shape[1], top + len(sign))
    elif kind == "pip":
        pip = ellipse(0, 0, side / 2) if spot.round or alike.chance(0.4) else square
        if spot.round and alike.chance(0.35):  # a browser redraws the ring in the colour of its dot
            sheet.line(outline * 0.92 + middle, max(1, round(side * alike.uniform(0.05, 0.11))), tone, closed=True)
        sheet.shape(pip * alike.uniform(0.28, 0.72) + middle, tone)
        if spot.round and alike.chance(0.2) and rng.chance(0.5):  # it has the focus
            sheet.line(outline * 1.3 + middle, max(1, round(side * 0.16)), alike.uniform(120, 225), closed=True)
    elif kind == "inner outline":
        sheet.line(outline * alike.uniform(0.4, 0.62) + middle, max(1, round(side / 14)), tone, closed=True)
    elif kind in ("solid", "reversed", "thick ring"):
        if kind == "reversed" and not spot.round and alike.chance(0.6):
            sheet.fill(spot.box, float(np.max(sheet.view(spot.box), initial=0)))
            outline = smooth(np.concatenate([outline[[n, (n + 1) % 4]].T @ ROUNDED_CORNERS for n in range(4)], 1).T)
        sheet.shape(outline * alike.uniform(0.9, 1.04) + middle, tone)
        if kind == "thick ring":
            sheet.shape(outline * alike.uniform(0.3, 0.5) + middle, 255)
        elif kind == "reversed":
            tick = np.array([[-0.26, 0], [-0.08, 0.2], [0.27, -0.2]]) * side + middle
            sheet.line(tick, max(1, round(side * alike.uniform(0.06, 0.13))), 255)
    elif kind == "typed" and (sign := _typed_sign(alike, side)).size:
        stray = alike.pick({0.02: 3, 0.14: 1.5}) * max(side, len(sign))
        x, y = x + alike.gauss(0, stray) + rng.gauss(0, stray / 3), y + alike.gauss(0, stray)
        x, y = np.clip([x, y], np.subtract(spot.centre, side / 2), np.add(spot.centre, side / 2))
        sheet.ink(sign, x - sign.shape[1] / 2, y - sign.shape[0] / 2, tone)
    else:
        ends = square * alike.choice((0.95, 0.95, 0.8, 0.65)) * (0.72 if spot.round else 1) + [x, y]
        Pen(max(1, side * alike.spread(0.035, 0.14)), tone).draw(sheet, [ends[::2], ends[1::2]], rng)


def _strike(sheet: Sheet, spot: Spot, alike: Rng, rng: Rng) -> None:
    """A typewriter's letter has its own size, and the platen seldom brings it to the middle of the box."""
    fonts, side = family(alike.choice(("mono", "mono", "serif")), plain=True), min(spot.size)
    letters = Font(alike.choice(fonts) if fonts else None, 64).sign(alike.pick(STRUCK))
    sign = cv2.dilate(letters, np.ones((alike.randint(1, 3),) * 2, np.uint8))
    height = max(alike.spread(0.6, 1.5) * min(side, 9 * POINT), 0.4 * side)
    scale = height / len(sign)
    sign = cv2.resize(sign, None, fx=scale * alike.uniform(0.65, 1), fy=scale, interpolation=cv2.INTER_AREA)
    stray = [(alike.gauss(0, 0.17) + rng.gauss(0, 0.12)) * max(side, height) for _ in "xy"]
    x, y = spot.centre + np.clip(stray, -0.55 * side, 0.55 * side)
    sheet.ink(np.asarray(sign, np.uint8), x - sign.shape[1] / 2, y - len(sign) / 2, alike.uniform(0, 60))


def _chosen_glyph(spot: Spot, rng: Rng) -> np.ndarray:
    """Empty where no font has the character, or the box is not of a character's shape."""
    character, (width, height) = rng.choice(CHOSEN_CIRCLES if spot.round else CHOSEN_SQUARES), spot.size
    fonts = family("icons") if "\uf000" < character < "\uf900" else family(rng.choice(("symbols", "symbols", "cjk")))
    if not fonts or not 0.8 < width / height < 1.25 or not (sign := Font(rng.choice(fonts), 64).sign(character)).size:
        return np.empty(0)
    scale = height * rng.uniform(0.92, 1.25) / len(sign)
    return cv2.resize(sign, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _typed_sign(rng: Rng, side: float) -> np.ndarray:
    letters = rng.chance(0.5) or not family("symbols")
    fonts = family(rng.choice(("sans", "sans", "serif", "mono")) if letters else "symbols")
    character = rng.choice(LETTERS if letters else SIGNS)
    sign = Font(rng.choice(fonts) if fonts else None, 64).sign(character)
    if not sign.size:
        return sign
    inside = rng.chance(0.8 if letters else 0.5)
    length = rng.uniform(0.5, 0.9) if inside else rng.uniform(0.9, 2.4 if character == "√" else 1.7)
    scale = side * length / (max(sign.shape) if len(character) == 1 else len(sign))
    return cv2.resize(sign, None, fx=scale * rng.uniform(0.75, 1.1), fy=scale, interpolation=cv2.INTER_AREA)
