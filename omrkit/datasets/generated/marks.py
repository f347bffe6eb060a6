"""What people and programs put in a box to choose it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.fonts import Font, family
from omrkit.datasets.generated.pen import Pen, arc, loop, smooth, turned
from omrkit.datasets.generated.sheet import SQUARE, Sheet, Spot, ellipse
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.geometry import Floats, as_boxes, centres

BY_HAND = {"tick": 46, "cross": 28, "slash": 5, "shading": 10, "blot": 3, "ring": 3, "dot": 1.5}
IN_BUBBLES = {"shading": 50, "blot": 25, "tick": 8, "cross": 10, "slash": 4, "ring": 2, "dot": 2}
BY_PROGRAM = {"typed": 10, "corners": 5, "pip": 2.5, "solid": 1.5, "reversed": 1}
TYPED_SIGNS = "✓✓✔✔✗✘✕✖×√√√"
FELLOW_REACH = 6  # box sizes: a solid shape is a filled box only this near to an empty one


@dataclass(frozen=True)
class Habit:
    """How one person marks. Lengths are in box sizes."""

    kind: str
    pen: Pen
    size: float
    aim: float  # how far marks stray from the centre
    lean: float  # degrees
    seed: int  # of what all the marks share

    @classmethod
    def random(cls, dice: Dice, pen: Pen, bubbles: bool, by_hand: bool) -> Self:
        kind = dice.pick((IN_BUBBLES if bubbles else BY_HAND) if by_hand else BY_PROGRAM)
        size = dice.spread(0.6, 1.5) if dice.chance(0.55) else dice.spread(1.2, 3.6)
        return cls(kind, pen, size, dice.spread(0.05, 0.35), dice.gauss(0, 10), dice.getrandbits(32))


def mark_boxes(sheet: Sheet, dice: Dice, pen: Pen, share: float) -> None:
    """Mark about `share` of the sheet's empty boxes."""
    empty = [spot for spot in sheet.spots if spot.state == UNCHECKED]
    chosen = [spot for spot in empty if dice.chance(share)]
    for spot in chosen:
        spot.state = CHECKED
    places = centres(as_boxes([spot.box for spot in sheet.spots]))
    unchecked = np.array([spot.state == UNCHECKED for spot in sheet.spots])
    by_hand = dice.chance(0.78)
    habits: dict[bool, Habit] = {}
    for spot in chosen:
        if spot.bubble not in habits or dice.chance(0.08):
            habits[spot.bubble] = Habit.random(dice, pen, spot.bubble, by_hand)
        habit = habits[spot.bubble]
        distances = (np.abs(places - spot.centre) / spot.size).max(1)
        if habit.kind == "solid" and distances[unchecked].min(initial=np.inf) > FELLOW_REACH:
            habit = replace(habit, kind="corners")
        if habit.kind in BY_PROGRAM:
            _print_mark(sheet, spot, habit, dice)
        else:
            draw_mark(sheet, spot, habit, distances[distances > 0.1].min(initial=9), dice)


def draw_mark(sheet: Sheet, spot: Spot, habit: Habit, room: float, dice: Dice) -> None:
    """Mark by hand. `room` is the distance to the next box: the mark's heart stays nearer to its own."""
    side = min(max(spot.size), 1.3 * min(spot.size))
    pen = replace(habit.pen, width=min(habit.pen.width, side / 4))
    size = min(habit.size, 1.6 * room, 110 / side) * dice.uniform(0.8, 1.25)  # smaller where boxes crowd or are large
    limit = min(0.36 * room, 0.3 + 0.22 * size, 0.75)
    miss = np.clip(dice.arrays.normal(0, habit.aim * (1 + size) / 2, 2), -limit, limit)
    if habit.kind in ("shading", "blot"):
        reach = np.array(spot.size) / 2 * dice.uniform(0.75, 1.25)
        centre = spot.centre + miss * side / 3
        strokes = [stroke * reach + centre for stroke in _shading(dice, spot.round, pen.width / reach.min())]
        if habit.kind == "blot":
            _blot(sheet, centre, reach, spot.round or dice.chance(0.4), pen, dice)
    elif habit.kind == "ring":
        reach = np.array(spot.size) * dice.uniform(0.72, max(0.75, min(1.25, 0.7 * room)))
        strokes = [
            loop(dice, dice.uniform(0.95, 1.4)) * reach * [dice.uniform(1, 1.2), 1] + spot.centre + miss * side / 3
        ]
    elif habit.kind == "dot":
        reach = side * dice.uniform(0.14, 0.3)
        strokes = [loop(dice, 3, shrink=0.95) * reach + spot.centre + np.clip(miss, -0.15, 0.15) * side]
    else:
        if habit.kind == "tick":
            shape = _tick(dice, size, Dice(habit.seed))
        else:
            shape = _cross(dice, size) if habit.kind == "cross" else _slash(dice, size)
        if habit.kind == "slash":
            miss = np.clip(miss, -0.25, 0.25)
        strokes = [(turned(stroke, habit.lean + dice.gauss(0, 5)) + miss) * side + spot.centre for stroke in shape]
        if dice.chance(0.07):  # gone over twice
            strokes += [stroke + dice.arrays.normal(0, 0.06 * side, 2) for stroke in strokes]
    pen.draw(sheet, strokes, dice)
    points = np.concatenate(strokes)
    spot.mark = points[np.argsort(np.abs(points - spot.centre).max(1))[: max(8, len(points) * 2 // 3)]]


def _tick(dice: Dice, size: float, alike: Dice) -> list[Floats]:
    """A sharp or a rounded one, flat or as steep as a V. `alike` gives what all of one person's ticks share."""
    heart = np.array([alike.uniform(-0.3, 0.05), alike.uniform(0.1, 0.4)]) * min(size, 1)
    down, up = np.radians([alike.uniform(30, 88) + dice.gauss(0, 7), alike.triangular(22, 80, 45) + dice.gauss(0, 5)])
    short = min(size, 1.7) * alike.spread(0.15, 0.8) * dice.uniform(0.7, 1.3)
    start = heart - np.array([np.cos(down), np.sin(down)]) * short
    end = heart + np.array([np.cos(up), -np.sin(up)]) * size * dice.uniform(0.8, 1.35)
    first, second = arc(start, heart, dice.gauss(0, 0.06)), arc(heart, end, alike.gauss(0, 0.06) + dice.gauss(0, 0.03))
    rounding = alike.pick({"none": 4, "some": 3, "full": 3})
    if rounding == "full":
        path = smooth([start, heart + np.array([0, 0.3 * short]), *second[3::2]], 3)
    else:
        path = np.concatenate([first, second]) if rounding == "none" else smooth([*first[:-1:3], heart, *second[2::2]])
    return [path * [-1, 1] if alike.chance(0.06) else path]  # the left hand's runs the other way


def _cross(dice: Dice, size: float) -> list[Floats]:
    half, strokes = min(size, 2.4) * 0.62, []
    for angle in np.radians([dice.gauss(47, 9), dice.gauss(130, 9)]):
        way = half * np.array([np.cos(angle), np.sin(angle)])
        strokes.append(arc(-way * dice.uniform(0.65, 1.3), way * dice.uniform(0.65, 1.3), dice.gauss(0, 0.05)))
    if dice.chance(0.15):  # the pen stays on the paper
        return [np.concatenate([strokes[0], smooth([strokes[0][-1], [1.2 * half, 0], strokes[1][0]]), strokes[1]])]
    return strokes


def _slash(dice: Dice, size: float) -> list[Floats]:
    angle = np.radians(dice.gauss(128, 10) if dice.chance(0.8) else dice.gauss(50, 10))
    way = np.clip(size, 0.8, 1.9) * 0.6 * np.array([np.cos(angle), np.sin(angle)])
    stroke = arc(way, -way, dice.gauss(0, 0.05))
    return [stroke - 0.1, stroke + 0.1] if dice.chance(0.15) else [stroke]


def _shading(dice: Dice, rounded: bool, pen_width: float) -> list[Floats]:
    """To and fro, or round and round, over the square or disc of radius 1."""
    passes = int(np.clip(2 / pen_width * dice.uniform(0.45, 1.5), 4, 26))
    if dice.chance(0.45 if rounded else 0.15):
        return [loop(dice, passes / 2 + 1, shrink=dice.uniform(0.6, 1))]
    across = np.linspace(-0.95, 0.95, passes) + dice.arrays.normal(0, 0.05, passes)
    along = np.sqrt(np.clip(1.05 - across**2, 0.05, 1)) if rounded else np.full(passes, 1.1)
    along = along * np.resize([1, -1], passes) * dice.arrays.uniform(0.75, 1.1, passes)
    path = turned(np.stack([across, along], axis=1), dice.choice((0, 30, 45, 60, 90)) + dice.gauss(0, 8))
    path = np.clip(path, -1.05, 1.05)
    if dice.chance(0.45):  # a loose scribble, which turns in curves
        return [smooth(path[:: 3 if passes > 14 else 1] * 1.35)]
    return [np.concatenate([np.linspace(a, b, 4) for a, b in pairwise(path)])]


def _blot(sheet: Sheet, centre: Floats, reach: Floats, rounded: bool, pen: Pen, dice: Dice) -> None:
    """An even cover of ink or pencil, with a ragged edge."""
    width, height = (2 * reach + 8).astype(int).tolist()
    y, x = np.abs(np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2) / reach[::-1, None, None]
    power = 2 if rounded else 5
    edge = 1 - (x**power + y**power) ** (1 / power) + dice.uniform(0.02, 0.12) * dice.clouds(height, width, 6)
    mask = (np.clip(edge * reach.min() / 1.5 + 0.5, 0, 1) * 255).astype(np.uint8)
    pen.cover(sheet, mask, centre[0] - width / 2, centre[1] - height / 2, dice)


def _print_mark(sheet: Sheet, spot: Spot, habit: Habit, dice: Dice) -> None:
    alike = Dice(habit.seed)
    (x, y), (width, height) = spot.centre, spot.size
    side, tone = min(width, height), alike.pick({0: 5, 60: 2, 110: 1})
    square = SQUARE * [width / 2, height / 2]
    outline = ellipse(0, 0, width / 2, height / 2) if spot.round else square
    middle = np.array([x - 0.5, y - 0.5])
    if habit.kind == "pip":
        pip = ellipse(0, 0, side / 2) if spot.round or alike.chance(0.4) else square
        sheet.shape(pip * alike.uniform(0.35, 0.7) + middle, tone)
    elif habit.kind in ("solid", "reversed"):
        sheet.shape(outline * alike.uniform(0.88, 0.98) + middle, tone)
        if habit.kind == "reversed":
            tick = np.array([[-0.26, 0], [-0.08, 0.2], [0.27, -0.2]]) * side + middle
            sheet.line(tick, max(1, round(side * alike.uniform(0.06, 0.13))), 255)
    elif habit.kind == "typed" and (sign := _typed_sign(alike, side)).size:
        stray = alike.pick({0.02: 3, 0.14: 1}) * side
        x, y = x + alike.gauss(0, stray) + dice.gauss(0, stray / 3), y + alike.gauss(0, stray)
        sheet.ink(sign, x - sign.shape[1] / 2, y - sign.shape[0] / 2, tone)
    else:
        ends = square * alike.choice((0.95, 0.95, 0.8, 0.65)) * (0.72 if spot.round else 1) + [x, y]
        Pen(max(1, side * alike.spread(0.035, 0.14)), tone).draw(sheet, [ends[::2], ends[1::2]], dice)


def _typed_sign(dice: Dice, side: float) -> np.ndarray:
    letters = dice.chance(0.5) or not family("symbols")
    fonts = family(dice.choice(("sans", "sans", "serif", "mono")) if letters else "symbols")
    sign = Font(dice.choice(fonts) if fonts else None, 64).sign(dice.choice("XXXx" if letters else TYPED_SIGNS))
    if not sign.size:
        return sign
    scale = (
        side
        * (dice.uniform(0.5, 0.9) if dice.chance(0.8 if letters else 0.5) else dice.uniform(0.9, 1.7))
        / max(sign.shape)
    )
    return cv2.resize(sign, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
