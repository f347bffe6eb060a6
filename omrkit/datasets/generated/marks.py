"""Which boxes of a sheet are chosen, and where a hand puts its mark."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.pen import Pen, loop, smooth, turned
from omrkit.datasets.generated.printed_marks import BY_PROGRAM, print_mark
from omrkit.datasets.generated.sheet import Sheet, Spot
from omrkit.datasets.generated.strokes import cross, scribble, shading, slash, tick
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.geometry import Floats, Pixels, as_boxes, centres

BY_HAND = {
    "tick": 42, "graze": 15, "cross": 28, "slash": 5, "shading": 9, "scribble": 2, "blot": 3, "ring": 2.5, "dot": 1.5,
}  # fmt: skip
IN_BUBBLES = {"shading": 42, "scribble": 20, "blot": 25, "tick": 8, "cross": 10, "slash": 5, "ring": 2, "dot": 2}
MARK_POINTS = 24
PRINT = 40  # tones under the paper
RING_ROOM = 1.5  # box sizes to the next box, under which nobody would draw a ring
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
        room = distances[distances > 0.1].min(initial=9)
        if habit.kind == "ring" and room < RING_ROOM:
            habit = replace(habit, kind="cross")
        x0, top, x1, bottom = (max(0, round(edge)) for edge in spot.box + np.outer([-0.4, 0.4], spot.size).ravel())
        before = sheet.view((x0, top, x1, bottom)).copy()
        if habit.kind in BY_PROGRAM:
            print_mark(sheet, spot, habit.kind, Dice(habit.seed), dice)
        elif habit.kind == "graze":
            _graze(sheet, spot, habit, places[distances > 0.1], dice)
        else:
            draw_mark(sheet, spot, habit, room, dice)
        if before.size and len(points := _new_ink(before, sheet.view((x0, top, x1, bottom)))):
            spot.mark = points + np.array([x0, top])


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
        strokes = [stroke * reach + centre for stroke in shading(dice, spot.round, pen.width / reach.min())]
        if habit.kind == "blot":
            _blot(sheet, centre, reach, spot.round or dice.chance(0.4), pen, dice)
    elif habit.kind == "scribble":
        reach = np.array(spot.size) / 2 * dice.uniform(0.75, 1.2)
        strokes = [scribble(dice) * reach + spot.centre + miss * side / 3 for _ in range(dice.choice((1, 1, 2)))]
    elif habit.kind == "ring":
        reach = np.array(spot.size) * dice.uniform(0.72, max(0.75, min(1.25, 0.7 * room)))
        strokes = [
            loop(dice, dice.uniform(0.95, 1.4)) * reach * [dice.uniform(1, 1.2), 1] + spot.centre + miss * side / 3
        ]
    elif habit.kind == "dot":
        reach = side * dice.uniform(0.14, 0.3)
        strokes = [loop(dice, 3, shrink=0.95) * reach + spot.centre + np.clip(miss, -0.15, 0.15) * side]
    else:
        if habit.kind in ("tick", "graze"):
            shape = tick(dice, size, Dice(habit.seed))
        else:
            shape = cross(dice, size) if habit.kind == "cross" else slash(dice, size)
        if habit.kind == "slash":
            miss = np.clip(miss, -0.25, 0.25)
        strokes = [(turned(stroke, habit.lean + dice.gauss(0, 5)) + miss) * side + spot.centre for stroke in shape]
        if dice.chance(0.07):  # gone over twice
            strokes += [stroke + dice.arrays.normal(0, 0.06 * side, 2) for stroke in strokes]
    pen.draw(sheet, strokes, dice)


def _graze(sheet: Sheet, spot: Spot, habit: Habit, others: Floats, dice: Dice) -> None:
    """A hasty tick that turns beside the box. Its stroke clips or crosses this box before it comes near another."""
    side, alike = min(max(spot.size), 1.3 * min(spot.size)), Dice(habit.seed)
    length = min(alike.spread(1.6, 6), 140 / side)
    for _ in range(6):
        (shape,) = tick(dice, length * dice.uniform(0.8, 1.2), Dice(habit.seed))
        stroke = smooth(turned(shape, habit.lean), 1) * side
        turn = int(stroke[:, 1].argmax())
        from_turn = np.hypot(*(stroke - stroke[turn]).T) / side
        touch = turn + int(np.abs(from_turn[turn:] - dice.uniform(0.2, min(2.2, 0.6 * length))).argmin())
        stroke += spot.centre - stroke[touch] + dice.arrays.uniform(-0.6, 0.6, 2) * side
        own = (np.abs(stroke - spot.centre) / spot.size).max(1).min()
        rivals = np.abs(stroke[: touch + 1, None] - others) / spot.size
        if own < 0.62 and rivals.max(2).min(initial=9) > own + 0.35:
            return replace(habit.pen, width=min(habit.pen.width, side / 6)).draw(sheet, [stroke], dice)
    return draw_mark(sheet, spot, habit, np.abs(others - spot.centre).max(1).min(initial=9 * side) / side, dice)


def _new_ink(before: Pixels, after: Pixels) -> Floats:
    """Some points on a mark. The print outlasts a faint mark, so a point near it would say nothing of the mark."""
    added = cv2.subtract(before, after)
    on_mark = added > added.max(initial=0) / 2
    clear = on_mark & (cv2.erode(before, np.ones((5, 5), np.uint8)) > np.median(before) - PRINT)
    points = np.argwhere(clear if clear.any() else on_mark)[:, ::-1] + 0.5
    return points[:: len(points) // MARK_POINTS + 1]


def _blot(sheet: Sheet, centre: Floats, reach: Floats, rounded: bool, pen: Pen, dice: Dice) -> None:
    """An even cover of ink or pencil, with a ragged edge."""
    width, height = (2 * reach + 8).astype(int).tolist()
    y, x = np.abs(np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2) / reach[::-1, None, None]
    power = 2 if rounded else 5
    edge = 1 - (x**power + y**power) ** (1 / power) + dice.uniform(0.02, 0.12) * dice.clouds(height, width, 6)
    mask = (np.clip(edge * reach.min() / 1.5 + 0.5, 0, 1) * 255).astype(np.uint8)
    pen.cover(sheet, mask, centre[0] - width / 2, centre[1] - height / 2, dice)
