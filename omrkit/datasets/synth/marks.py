"""Which boxes of a sheet are chosen, and where a hand puts its mark."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.datasets.synth.pen import Pen, arc, loop, smooth, turned
from omrkit.datasets.synth.printed_marks import BY_PROGRAM, BY_TYPEWRITER, IN_RADIO_BUTTONS, print_mark
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet, Spot
from omrkit.datasets.synth.strokes import cross, scribble, shading, slash, tick
from omrkit.geometry import Floats, Pixels, as_boxes, centres

BY_HAND = {
    "tick": 36, "graze": 22, "cross": 26, "slash": 5, "shading": 9, "scribble": 2, "blot": 3, "ring": 2.5, "dot": 1.5,
    "highlight": 9,
}  # fmt: skip
IN_BUBBLES = {"shading": 42, "scribble": 14, "blot": 32, "tick": 6, "cross": 10, "slash": 3, "ring": 2, "dot": 2}
IN_FLAT_BUBBLES = {"bar": 45, "blot": 30, "shading": 20, "cross": 5}
IN_CELLS = {"cross": 60, "tick": 30, "blot": 3, "slash": 3}
TYPED_IN_CELLS = {"typed": 5, "corners": 1}
PRINTED_IN_BUBBLES = {"solid": 3, "blot": 5, "shading": 3, "pip": 1}
STROKES = ("tick", "cross", "graze")  # the marks beside which a filled box is a cancelled one
FLAT = 1.7  # width over height
MARK_POINTS = 24
PRINT = 40  # tones under the paper
RING_ROOM = 1.5  # box sizes to the next box, under which nobody would draw a ring
SOLID_REACH = 14  # box sizes: a solid shape is a filled box only this near to an empty one
GRAZE_CLEARANCE = 0.75  # box sizes from another box's centre: a tick that turns nearer would be that box's
CORRECTING_SHARE = 0.3  # of the people who mark by hand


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
    def random(cls, rng: Rng, pen: Pen, kinds: Mapping[str, float]) -> Self:
        kind = rng.pick(kinds)
        size = rng.spread(0.6, 1.5) if rng.chance(0.55) else rng.spread(1.2, 3.6)
        return cls(kind, pen, size, rng.spread(0.05, 0.35), rng.gauss(0, 10), rng.getrandbits(32))


def mark_boxes(sheet: Sheet, rng: Rng, pen: Pen, share: float, typewritten: bool = False) -> None:
    """Mark about `share` of the sheet's empty boxes."""
    chosen = _chosen([spot for spot in sheet.spots if spot.state == UNCHECKED], rng, share)
    for spot in chosen:
        spot.state = CHECKED
    places = centres(as_boxes([spot.box for spot in sheet.spots]))
    unchecked = np.array([spot.state == UNCHECKED for spot in sheet.spots])
    by_hand, fickleness = rng.chance(0.64) and not typewritten, rng.choice((0, 0, 0, 0.05))
    correcting = by_hand and rng.chance(CORRECTING_SHARE)
    habits: dict[int, Habit] = {}
    for spot in chosen:
        kinds = _kinds_of_mark(spot, by_hand, typewritten)
        if id(kinds) not in habits or rng.chance(fickleness):
            habits[id(kinds)] = Habit.random(rng, pen, kinds)
        habit = habits[id(kinds)]
        distances = (np.abs(places - spot.centre) / spot.size).max(1)
        if habit.kind == "solid" and distances[unchecked].min(initial=np.inf) > SOLID_REACH:
            habit = replace(habit, kind="corners")
        room = distances[distances > 0.1].min(initial=9)
        if habit.kind == "ring" and room < RING_ROOM:
            habit = replace(habit, kind="cross")
        x0, top, x1, bottom = (max(0, round(edge)) for edge in spot.box + np.outer([-0.4, 0.4], spot.size).ravel())
        before = sheet.view((x0, top, x1, bottom)).copy()
        if habit.kind in BY_PROGRAM | IN_RADIO_BUTTONS | BY_TYPEWRITER:
            print_mark(sheet, spot, habit.kind, Rng(habit.seed), rng)
        elif habit.kind == "graze":
            draw_graze(sheet, spot, habit, places[distances > 0.1], rng)
        else:
            draw_mark(sheet, spot, habit, room, rng)
        if before.size and len(points := _new_ink(before, sheet.view((x0, top, x1, bottom)))):
            spot.mark = points + np.array([x0, top])
        if correcting and rng.chance(0.4):
            beside = np.flatnonzero(unchecked & (distances < 8) & (np.abs(places - spot.centre).min(1) < spot.size[1]))
            if len(beside):
                unchecked[index := rng.choice(beside[distances[beside].argsort()[:3]])] = False
                _cancel(sheet, sheet.spots[index], habit, room, rng)


def _chosen(empty: list[Spot], rng: Rng, share: float) -> list[Spot]:
    """Mostly one of each group, and any of the rest."""
    groups, chosen = defaultdict(list), []
    one_each, answered = share > 0 and rng.chance(0.8), rng.choice((1, 0.9, 0.9, 0.5, 0.12))
    for spot in empty:
        if spot.plain_cell or (one_each and spot.group is not None):
            groups[spot.group].append(spot)
        elif rng.chance(share):
            chosen.append(spot)
    answers = (rng.choice(group) for group in groups.values())
    return chosen + [spot for spot in answers if rng.chance(max(answered, 0.85 * spot.plain_cell))]


def _kinds_of_mark(spot: Spot, by_hand: bool, typewritten: bool) -> Mapping[str, float]:
    if spot.plain_cell:
        return IN_CELLS if by_hand else TYPED_IN_CELLS
    if spot.bubble and spot.size[0] > FLAT * spot.size[1] and not spot.round:
        return IN_FLAT_BUBBLES
    if by_hand:
        return IN_BUBBLES if spot.bubble else BY_HAND
    if spot.bubble:
        return PRINTED_IN_BUBBLES
    return BY_TYPEWRITER if typewritten else IN_RADIO_BUTTONS if spot.round else BY_PROGRAM


def _cancel(sheet: Sheet, spot: Spot, habit: Habit, room: float, rng: Rng) -> None:
    """Mark a box and take the mark back, so that it stays unchecked: rubbed out, blacked out or crossed out."""
    if habit.kind not in (*STROKES, "shading", "blot", "bar"):
        return
    if rng.chance(0.15 if habit.kind in STROKES else 0.7):
        tone = 255 - (255 - habit.pen.tone) * rng.uniform(0.1, 0.28)
        draw_mark(sheet, spot, replace(habit, pen=replace(habit.pen, tone=tone, grain=0.3)), room, rng)
        return
    draw_mark(sheet, spot, habit, room, rng)
    reach = np.array(spot.size) * rng.uniform(0.55, 0.9)
    if habit.kind not in STROKES:
        habit.pen.draw(sheet, [stroke * 2.2 * reach + spot.centre for stroke in cross(rng, 1.2)], rng)
    elif rng.chance(0.35):
        _blot(sheet, np.array(spot.centre), np.array(spot.size) / 2, spot.round, habit.pen, rng)
    else:
        strokes = [*shading(rng, True, habit.pen.width / reach.min()), scribble(rng)]
        habit.pen.draw(sheet, [stroke * reach + spot.centre for stroke in strokes], rng)


def draw_mark(sheet: Sheet, spot: Spot, habit: Habit, room: float, rng: Rng) -> None:
    """Mark by hand. `room` is the distance to the next box: the mark's heart stays nearer to its own."""
    side = min(max(spot.size), 1.3 * min(spot.size))
    pen = replace(habit.pen, width=min(habit.pen.width, side / (2 if habit.size > 1.2 else 3.5)))
    size = min(habit.size, 1.6 * room, 110 / side) * rng.uniform(0.8, 1.25)  # smaller where boxes crowd or are large
    limit = min(0.36 * room, 0.3 + 0.22 * size, 0.75)
    miss = np.clip(rng.arrays.normal(0, habit.aim * (1 + size) / 2, 2), -limit, limit)
    if spot.plain_cell:
        size, miss = min(size, 1.2) * 0.8, miss / 2
    if habit.kind in ("shading", "blot"):
        reach = np.array(spot.size) / 2 * rng.uniform(0.7, 1.25)
        reach[1] *= rng.uniform(1, 1.5) if spot.size[0] > 1.5 * FLAT * spot.size[1] else 1
        centre = spot.centre + miss * side / 3
        strokes = [stroke * reach + centre for stroke in shading(rng, spot.round, pen.width / reach.min())]
        if habit.kind == "blot":
            _blot(sheet, centre, reach, spot.round or rng.chance(0.4), pen, rng)
    elif habit.kind == "bar":
        way = np.array([spot.size[0] * rng.uniform(0.35, 0.6), 0])
        pen = replace(habit.pen, width=spot.size[1] * Rng(habit.seed).uniform(0.25, 0.7), taper=False)
        ends = [spot.centre + rng.arrays.normal(0, 0.12 * spot.size[1], (2, 2)) for _ in range(rng.randint(1, 4))]
        strokes = [arc(start - way, end + way, rng.gauss(0, 0.02)) for start, end in ends]
    elif habit.kind == "highlight":
        marker, strokes = Pen(1, Rng(habit.seed).uniform(140, 228), 0, 0.1), []
        reach = np.array(spot.size) / 2 * rng.uniform(0.9, 1.35)
        _blot(sheet, spot.centre + miss * side / 4, reach, spot.round, marker, rng)
    elif habit.kind == "scribble":
        reach = np.array(spot.size) / 2 * rng.uniform(0.75, 1.2)
        strokes = [scribble(rng) * reach + spot.centre + miss * side / 3 for _ in range(rng.choice((1, 1, 2)))]
    elif habit.kind == "ring":
        reach = np.array(spot.size) * rng.uniform(0.72, max(0.75, min(1.25, 0.7 * room)))
        strokes = [loop(rng, rng.uniform(0.95, 1.4)) * reach * [rng.uniform(1, 1.2), 1] + spot.centre + miss * side / 3]
    elif habit.kind == "dot":
        reach = side * rng.uniform(0.14, 0.3)
        strokes = [loop(rng, 3, shrink=0.95) * reach + spot.centre + np.clip(miss, -0.15, 0.15) * side]
    else:
        if habit.kind in ("tick", "graze"):
            shape = tick(rng, size, Rng(habit.seed))
        else:
            shape = cross(rng, size) if habit.kind == "cross" else slash(rng, size)
        if habit.kind == "slash":
            miss = np.clip(miss, -0.25, 0.25)
        strokes = [(turned(stroke, habit.lean + rng.gauss(0, 5)) + miss) * side + spot.centre for stroke in shape]
        if rng.chance(0.07):  # gone over twice
            strokes += [stroke + rng.arrays.normal(0, 0.06 * side, 2) for stroke in strokes]
    pen.draw(sheet, strokes, rng)


def draw_graze(sheet: Sheet, spot: Spot, habit: Habit, others: Floats, rng: Rng) -> None:
    """A hasty tick that turns beside the box. Its stroke clips or crosses this box before it comes near another."""
    side, alike = min(max(spot.size), 1.3 * min(spot.size)), Rng(habit.seed)
    length = min(alike.spread(1.6, 6), 140 / side)
    for _ in range(6):
        (shape,) = tick(rng, length * rng.uniform(0.8, 1.2), Rng(habit.seed))
        stroke = smooth(turned(shape, habit.lean), 1) * side
        turn = int(stroke[:, 1].argmax())
        from_turn = np.hypot(*(stroke - stroke[turn]).T) / side
        touch = turn + int(np.abs(from_turn[turn:] - rng.uniform(0.2, min(2.2, 0.6 * length))).argmin())
        stroke += spot.centre - stroke[touch] + rng.arrays.uniform(-0.6, 0.6, 2) * side
        own = (np.abs(stroke - spot.centre) / spot.size).max(1).min()
        rivals = np.abs(stroke[: touch + 1, None] - others) / spot.size
        if own < 0.62 and rivals.max(2).min(initial=9) > max(own + 0.35, GRAZE_CLEARANCE):
            return replace(habit.pen, width=min(habit.pen.width, side / 6)).draw(sheet, [stroke], rng)
    return draw_mark(sheet, spot, habit, np.abs(others - spot.centre).max(1).min(initial=9 * side) / side, rng)


def _new_ink(before: Pixels, after: Pixels) -> Floats:
    """Some points on a mark. The print outlasts a faint mark, so a point near it would say nothing of the mark."""
    added = cv2.subtract(before, after)
    on_mark = added > added.max(initial=0) / 2
    clear = on_mark & (cv2.erode(before, np.ones((5, 5), np.uint8)) > np.median(before) - PRINT)
    points = np.argwhere(clear if clear.any() else on_mark)[:, ::-1] + 0.5
    return points[:: len(points) // MARK_POINTS + 1]


def _blot(sheet: Sheet, centre: Floats, reach: Floats, rounded: bool, pen: Pen, rng: Rng) -> None:
    """An even cover of ink or pencil, with a ragged edge."""
    width, height = (2 * reach + 8).astype(int).tolist()
    y, x = np.abs(np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2) / reach[::-1, None, None]
    power = 2 if rounded else 5
    edge = 1 - (x**power + y**power) ** (1 / power) + rng.uniform(0.02, 0.12) * rng.clouds(height, width, 6)
    mask = (np.clip(edge * reach.min() / 1.5 + 0.5, 0, 1) * 255).astype(np.uint8)
    pen.cover(sheet, mask, centre[0] - width / 2, centre[1] - height / 2, rng)
