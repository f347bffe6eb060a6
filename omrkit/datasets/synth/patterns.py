"""Ornaments, keys and games, whose squares and circles repeat as regularly as boxes do."""

import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.pen import turned
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import PAPER, SQUARE, ellipse

ROUNDED_SQUARE = np.sign(ellipse(0, 0, 1)) * np.abs(ellipse(0, 0, 1)) ** 0.35


def tiles(press: Press, x0: float, top: float, x1: float) -> float:
    """A crossword, a chess board, a heat map, a periodic table or a board with stones."""
    rng, sheet = press.rng, press.sheet
    side, line = round(rng.spread(16, 64)), rng.choice((1, 1, 2, 3))
    kind = rng.choice(("crossword", "chess", "heat", "heat", "elements", "stones"))
    columns, rows = max(1, min(rng.randint(5, 30), int((x1 - x0) / side))), max(3, int(rng.uniform(150, 480) / side))
    small, large, dark = press.other_font(side / 4), press.other_font(side / 2), rng.uniform(0, 170)
    gap, figures = rng.choice((0, 0, 1, 3)) * (kind in ("heat", "elements")), rng.chance(0.4)
    for column, row in np.ndindex(columns, rows):
        x, y = x0 + column * side, top + row * side
        cell = (x, y, x + side - gap, y + side - gap)
        if kind == "heat":
            sheet.fill(cell, 245 - 220 * rng.random() ** 2)
        elif (kind == "chess" and (row + column) % 2) or (kind == "crossword" and rng.chance(0.2)):
            sheet.fill(cell, dark)
        if kind != "heat":
            press.frame(*cell)
        if kind == "elements" or (kind == "crossword" and rng.chance(0.25)):
            press.text(words.digits(rng, 2), x + 3, y + side / 5, x + side, small)
        if kind == "elements" or (kind == "heat" and figures):
            text = press.phrase(1, 1)[:2] if kind == "elements" else words.digits(rng, 2)
            press.text(text, x + side / 5, y + 0.6 * side, x + side, large)
        elif kind == "stones" and row and column and rng.chance(0.35):
            sheet.outlined(ellipse(x, y, 0.46 * side), rng.choice((0, PAPER)), line, press.tone)
    sheet.decoys.append((x0 + columns * side / 2, top + rows * side / 2))
    return top + rows * side


def legend(press: Press, x0: float, top: float, x1: float) -> float:
    """Stacked bars or a pie, and a swatch for each of their tones."""
    rng, sheet, em = press.rng, press.sheet, press.em
    tones = rng.sample((20, 70, 110, 150, 185, 215, 240), rng.randint(2, 6))
    height, right, level = em * rng.uniform(8, 12), x0 + (x1 - x0) * rng.uniform(0.4, 0.6), rng.chance(0.5)
    pie, bars = rng.chance(0.35), rng.randint(2, 6)
    for bar in range(1 if pie else bars):
        ends = np.sort([0, 1, *rng.arrays.random(len(tones) - 1)])
        for tone, start, end in zip(tones, ends, ends[1:], strict=False):
            if pie:
                rim = ellipse(x0 + height / 2, top + height / 2, 0.45 * height, corners=90)
                sheet.shape([rim.mean(0), *rim[int(90 * start) : int(90 * end) + 1]], tone)
            else:
                (left, far), y = x0 + (right - x0) * np.array([start, end]), top + bar * height / bars
                sheet.fill((left, y, far, y + 0.7 * height / bars), tone)
    half = em * rng.uniform(0.22, 0.55)
    swatch = rng.choice((SQUARE, SQUARE, SQUARE * [2, 1], ellipse(0, 0, 1))) * half
    x, y, edged = (x0 + em, top + height + em, rng.chance(0.4)) if level else (right + 3 * em, top + em, False)
    for tone in tones:
        sheet.outlined(swatch + np.array([x, y]), tone, 1, press.tone if edged else tone)
        sheet.decoys.append((x, y))
        end = press.text(press.phrase(1, 2), x + 2.6 * half, y, x1)
        x, y = (min(end + 2 * em, x1), y) if level else (x, y + 1.3 * em)
    return top + height + 2 * em


def border(press: Press, x0: float, top: float, x1: float) -> float:
    """A chain, a film's edge or a perforated sheet: one small shape, over and over."""
    rng = press.rng
    half, rows = rng.spread(4, 14), rng.choice((1, 1, 1, 2, 8))
    shape = rng.choice((SQUARE, ellipse(0, 0, 1), ellipse(0, 0, 1), turned(SQUARE, 45))) * half
    step = half * rng.uniform(1.5, 2.2 if rows > 2 else 3.2)
    inside, line = rng.choice((PAPER, PAPER, rng.uniform(0, 200))), rng.choice((1, 2))
    for row in range(rows):
        for x in np.arange(x0 + half + row % 2 * step / 2, x1 - half, step):
            press.sheet.outlined(shape + np.array([x, top + half + row * step]), inside, line, press.tone)
    press.sheet.decoys.append(((x0 + x1) / 2, top))
    return top + rows * step + half


def tree(press: Press, x0: float, top: float, x1: float) -> float:
    """A pedigree or a graph, whose nodes stand in rows and hang from one another."""
    rng, sheet = press.rng, press.sheet
    half, line, rows = rng.spread(8, 24), rng.choice((1, 2, 2, 3)), rng.randint(2, 4)
    shapes = rng.choice(([SQUARE], [ellipse(0, 0, 1)], [SQUARE, ellipse(0, 0, 1)]))
    pitch, font = half * rng.uniform(3.5, 6), press.other_font(half * 1.2)
    square, lettered, filled = rng.chance(0.5), rng.chance(0.4), rng.choice((0, 0.25))
    counts = np.sort(rng.arrays.integers(1, max(2, min(12, int((x1 - x0) / (4 * half)))), rows))
    levels = [np.linspace(x0, x1, count + 2)[1:-1] for count in counts]
    for row, level in enumerate(levels[1:]):
        for x in level:
            parent, y = levels[row][np.abs(levels[row] - x).argmin()], top + half + row * pitch
            bends = [[parent, y + pitch / 2], [x, y + pitch / 2]] * square
            sheet.line([[parent, y], *bends, [x, y + pitch]], line, press.tone)
    for row, level in enumerate(levels):
        for x, y in ((x, top + half + row * pitch) for x in level):
            inside = press.tone if rng.chance(filled) else PAPER
            sheet.outlined(rng.choice(shapes) * half + np.array([x, y]), inside, line, press.tone)
            press.text(rng.choice("ABCxy12345") * lettered, x - 0.4 * half, y, x + 2 * half, font)
    sheet.decoys.append(((x0 + x1) / 2, top + pitch))
    return top + (rows - 1) * pitch + 2 * half


def block_diagram(press: Press, x0: float, top: float, x1: float) -> float:
    """Close rows of nodes, some of them framed, with arrows from each row to the next."""
    rng, sheet = press.rng, press.sheet
    half, line, rows = rng.spread(9, 36), rng.choice((1, 2, 2, 3)), rng.randint(2, 4)
    pitch, font, earlier = half * rng.uniform(4.5, 8), press.other_font(half * rng.uniform(0.7, 1.2)), np.empty(0)
    for y in top + 1.5 * half + pitch * np.arange(rows):
        step, inside = half * rng.uniform(2.15, 3.2), rng.choice((PAPER, PAPER, rng.uniform(150, 240)))
        count = rng.randint(1, max(1, min(9, int((x1 - x0) / step) - 1)))
        row = (x0 + x1) / 2 + step * (np.arange(count) - count / 2 + 0.5)
        node = rng.choice((ellipse(0, 0, 1), ellipse(0, 0, 1), SQUARE, ROUNDED_SQUARE))
        framed, label = rng.chance(0.4), rng.choice(("", "", "{}", "x{}"))
        if framed:
            press.frame(row[0] - 1.4 * half, y - 1.35 * half, row[-1] + 1.4 * half, y + 1.35 * half)
        for x in [row.mean()] if framed else row:
            for start in rng.sample(earlier.tolist(), min(len(earlier), rng.randint(1, 2))):
                tip = np.array([x, y - half * (1.35 if framed else 1)])
                sheet.line([[start, y - pitch + half], tip.tolist()], line, press.tone)
                sheet.shape(tip + line * np.array([[0, 0], [-2.5, -6], [2.5, -6]]), press.tone)
        for number, x in enumerate(row, 1):
            sheet.outlined(node * half + np.array([x, y]), inside, line, press.tone)
            press.text(text := label.format(number), x - 0.28 * font.size * len(text), y, x + 2 * half, font)
        press.text(press.phrase(0, 2), row[-1] + 2 * half, y, x1)
        earlier = np.array([row.mean()]) if framed else row
    sheet.decoys.append(((x0 + x1) / 2, top + pitch))
    return top + (rows - 1) * pitch + 3 * half


LAYOUTS = {tiles: 3, legend: 15, border: 1, tree: 1.2, block_diagram: 2}
