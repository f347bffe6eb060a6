"""Small squares and circles that stand in rows as boxes do, and ask nothing."""

import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.pen import turned
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import SQUARE, ellipse

MATHS = "∑∫∂∇⊗⊙⊖⊕∘∅θΘΦΩσρ∞≤≈×÷±°′⌀∎"


def _outlined(press: Press, points: np.ndarray, inside: float, width: int = 2) -> None:
    press.sheet.outlined(points, inside, width, press.tone)


def outline(press: Press, x0: float, top: float, x1: float) -> float:
    """A nested list of sentences, some of whose bullets are hollow."""
    rng, em = press.rng, press.em
    radius, indent, pitch = em * rng.uniform(0.13, 0.23), em * rng.uniform(1.2, 3), em * rng.uniform(1.15, 1.7)
    level, gap = rng.randint(0, 1), em * rng.uniform(0.6, 1.7)
    if press.script in (*words.UNSPACED, "korean") and rng.chance(0.6):  # there a ring as large as a letter is one
        radius, gap = em * rng.uniform(0.3, 0.45), em * rng.uniform(0.55, 1.3)
    line = rng.choice((1, 1, 2))
    for _ in range(rng.randint(3, 8)):
        x, y = x0 + em + level * indent, top + pitch / 2
        _outlined(press, SQUARE * radius + [x, y] if level == 2 else ellipse(x, y, radius), 255 * (level == 1), line)
        press.sheet.decoys.append((x, y))
        for _ in range(rng.choice((1, 1, 2, 3))):
            press.text(press.phrase(4, 16), x + gap, top + pitch / 2, x1)
            top += pitch
        level = rng.choice((0, 1, 1, 1, 2))
    return top


def squared_paper(press: Press, x0: float, top: float, x1: float) -> float:
    """A fine grid, bare, written over, or holding symbols as a chart does."""
    rng, sheet = press.rng, press.sheet
    side, tone, line = rng.spread(12, 48), rng.uniform(20, 215), rng.choice((1, 1, 2))
    columns, rows = max(1, int((x1 - x0) * rng.uniform(0.5, 1) / side)), int(rng.uniform(150, 500) / side)
    right, bottom = x0 + columns * side, top + rows * side
    for x in np.linspace(x0, right, columns + 1):
        sheet.rule(x, top, x, bottom, line, tone)
    for y in np.linspace(top, bottom, rows + 1):
        sheet.rule(x0, y, right, y, line, tone)
    content, hand = rng.pick({"bare": 1, "writing": 4, "symbols": 1.5, "shaded": 1}), Hand.random(rng)
    font = press.other_font(side * 0.7, "symbols")
    for _ in range(0 if content == "bare" else rng.randint(4, 16 if content == "writing" else 120)):
        x, y = x0 + side * rng.randrange(columns), top + side * rng.randrange(rows)
        if content == "writing":
            hand.answer(sheet, (x, y, min(right, x + rng.uniform(60, 400)), min(bottom, y + 45)), rng)
        elif content == "shaded":
            sheet.fill((x, y, x + side, y + side), press.tone)
        else:
            press.text(rng.choice("+•▲◆=%#78"), x + side / 5, y + side / 2, right + side, font)
    sheet.decoys.append(((x0 + right) / 2, (top + bottom) / 2))
    return bottom


def circuit(press: Press, x0: float, top: float, x1: float) -> float:
    """Wires and links, with terminals, lamps, meters, resistors and nodes on them."""
    rng, sheet = press.rng, press.sheet
    step, width, radius = rng.uniform(50, 130), rng.choice((1, 2, 2, 3)), rng.spread(6, 20)
    columns, rows, font = max(2, int((x1 - x0) / step)), rng.randint(2, 4), press.other_font(radius * 1.2, "sans")
    places = [np.array([x0, top]) + step * (np.array(cell) + 0.5) for cell in np.ndindex(columns, rows)]
    places = [place for place in places if rng.chance(0.6)]
    for place in places:
        way = np.array(rng.choice(((1, 0), (1, 0), (0, 1), (1, 1)))) * step * rng.uniform(0.5, 1)
        sheet.line(
            np.clip([place - way * rng.randint(0, 1), place + way], [x0, top], [x1, top + rows * step]), width, 0
        )
    kinds = rng.choices(("terminal", "lamp", "meter", "resistor", "node", "joint", "block"), k=3)
    for x, y in places:
        kind = rng.choice(kinds)
        if kind in ("resistor", "block"):
            _outlined(press, SQUARE * radius * ([1.6, 0.6] if kind == "resistor" else 1) + [x, y], 255, width)
        else:
            disc = ellipse(x, y, radius / 2 if kind in ("terminal", "joint") else radius)
            _outlined(press, disc, press.tone if kind == "joint" else rng.choice((255, 255, 200)), width)
        if kind == "lamp":
            for ends in (SQUARE[::2], SQUARE[1::2]):
                sheet.line(ends * radius * 0.7 + [x, y], width, press.tone)
        elif kind in ("meter", "block"):
            press.text(rng.choice("AVMG+123"), x - radius * 0.4, y, x + 2 * radius, font)
        if rng.chance(0.4):
            press.text(rng.choice("RCLU") + words.digits(rng, 1), x + radius, y - 1.5 * radius, x1, font)
    sheet.decoys.append(((x0 + x1) / 2, top + rows * step / 2))
    return top + rows * step


def scatter(press: Press, x0: float, top: float, x1: float) -> float:
    """Markers strewn over a plot or a map."""
    rng = press.rng
    bottom, radius = top + rng.uniform(180, 420), rng.spread(4, 15)
    if rng.chance(0.4):
        press.sheet.fill((x0, top, x1, bottom), rng.uniform(190, 245))
    press.frame(x0, top, x1, bottom)
    for _ in range(rng.randint(1, 3)):
        marker = rng.choice((SQUARE, ellipse(0, 0, 1.1), ellipse(0, 0, 1.1), turned(SQUARE, 45))) * radius
        inside, named = rng.choice((255, 255, rng.uniform(0, 200))), rng.chance(0.25)
        middle = rng.arrays.uniform([x0, top], [x1, bottom])
        points = middle + rng.arrays.normal(0, 0.25, (rng.randint(6, 40), 2)) * [x1 - x0, bottom - top]
        for x, y in points[((points - 20 > [x0, top]) & (points + 20 < [x1, bottom])).all(1)]:
            _outlined(press, marker + np.array([x, y]), inside, rng.choice((1, 2)))
            if named and inside < 255:
                press.text(press.phrase(1, 1), x + radius, y - radius, x1)
    press.sheet.decoys.append(((x0 + x1) / 2, (top + bottom) / 2))
    return bottom


def window_bar(press: Press, x0: float, top: float, x1: float) -> float:
    """A program's title bar with its buttons, and some switches."""
    rng, sheet, em = press.rng, press.sheet, press.em
    y, radius = top + em, em * rng.uniform(0.25, 0.45)
    sheet.fill((x0, top, x1, top + 2 * em), ground := rng.uniform(190, 255))
    press.text(press.phrase(1, 3), x0 + 5 * em, y, x1 - 8 * em)
    if rng.chance(0.4):
        for button in range(3):
            sheet.shape(ellipse(x0 + em + button * 3.2 * radius, y, radius), rng.uniform(90, 200))
    else:
        step = em * rng.uniform(1.2, 2.6)
        sheet.rule(x1 - 3 * step - radius, y, x1 - 3 * step + radius, y, 2, press.tone)
        _outlined(press, SQUARE * radius + [x1 - 2 * step, y], ground)
        for ends in (SQUARE[::2], SQUARE[1::2]):
            sheet.line(ends * radius + [x1 - step, y], 2, press.tone)
    sheet.decoys.append((x1 - 3 * em, y))
    for _ in range(rng.randint(0, 2)):
        y += 2 * em
        sheet.line([[x0 + em, y], [x0 + 2 * em, y]], round(em * 1.1), rng.uniform(90, 200))
        sheet.shape(ellipse(x0 + em * rng.randint(1, 2), y, em * 0.45), 255)
        press.text(press.phrase(1, 3), x0 + 3.2 * em, y, x1)
    return y + em


def formulas(press: Press, x0: float, top: float, x1: float) -> float:
    """Mathematics, with matrices of zeros and the square that ends a proof."""
    rng, em = press.rng, press.em
    font, x, rows = press.other_font(em * rng.uniform(1, 1.4), "symbols"), x0, rng.randint(1, 4)
    hand = Hand.random(rng) if rng.chance(0.4) else None
    while x < x1 - 8 * em:
        x = press.text("".join(rng.choices(MATHS + "xyn()[]01 =", k=5)), x, top + rows * em * 0.8, x1, font) + em
        for row, column in np.ndindex(rows, rows):
            digit, at, y = rng.choice("00001"), x + column * 1.6 * em, top + (row + 0.5) * 1.6 * em
            hand.write(press.sheet, digit, at, y - em / 2, em, rng) if hand else press.text(digit, at, y, x1)
        x += (rows + 1) * 1.6 * em
    y = top + (rows * 1.6 + 0.8) * em
    press.text(press.phrase(3, 9) + ".", x0, y, (x0 + x1) / 2)
    _outlined(press, SQUARE * em * 0.3 + [x1 - em / 2, y], rng.choice((255, 255, press.tone)), 1)
    press.sheet.decoys.append((x1 - em / 2, y))
    return y + em


LAYOUTS = {outline: 4, squared_paper: 2.5, circuit: 2.5, scatter: 1.5, window_bar: 1.5, formulas: 1.5}
