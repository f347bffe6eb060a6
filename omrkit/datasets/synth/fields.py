"""Places to write in, which are no boxes though many look like them: blanks, combs and tables."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.marks import BY_HAND, Habit, draw_mark
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Spot
from omrkit.geometry import Box

BOXY_SIGNS = "000日回目田区国月"


def blanks(press: Press, x0: float, top: float, x1: float) -> float:
    """Prompts with a line or a frame to write in."""
    rng, em = press.rng, press.em
    pitch, kind = em * rng.uniform(1.7, 3), rng.pick({"line": 4, "frame": 4, "tint": 1, "dots": 1})
    for _ in range(rng.randint(1, 4)):
        x, bottom = x0, top + pitch * 0.85
        while x < x1 - 8 * em:
            x = press.text(press.phrase(1, 3) + ":", x, bottom - em * 0.6, x1 - 5 * em) + em / 2
            if rng.chance(0.15):  # room for an area code
                x = press.text("(" + " " * rng.randint(7, 12) + ")", x, bottom - em * 0.6, x1)
            right = min(x1, x + max(pitch * 2.4, em * rng.spread(4, 20)))
            if kind == "frame":
                press.frame(x, top, right, bottom)
            elif kind == "tint":
                press.sheet.fill((x, top, right, bottom), 225)
            elif kind == "dots":
                press.leader(x, right, bottom - em / 2)
            else:
                press.rule(x, bottom, right, bottom)
            press.sheet.blanks.append((x + 4, top, right, bottom))
            x = right + em
        top += pitch
    return top


def combs(press: Press, x0: float, top: float, x1: float) -> float:
    """A cell a letter: joined, just apart, or only ticked off along a line."""
    rng, sheet, em = press.rng, press.sheet, press.em
    width = round(em * rng.uniform(1, 2.2))
    height = round(width * rng.uniform(0.95, 1.5))
    kind = rng.pick({"joined": 6, "apart": 3, "teeth": 1.5, "white": 1})
    gap = round(width * rng.uniform(0.1, 0.22)) + press.rule_width if kind in ("apart", "white") else 0
    typed, hints = press.other_font(height * 0.7, "mono"), rng.chance(0.15)
    for _ in range(rng.randint(1, 4)):
        if kind == "white":
            sheet.fill((x0, top - 6, x1, top + height + 8), rng.uniform(190, 230))
        x = press.text(press.phrase(1, 3), x0, top + height / 2, (x0 + x1) / 2) + em / 2
        filled = rng.pick({"no": 4, "hand": 5, "typed": 1.5})
        for count in rng.choice(((2, 2, 4), (3, 2, 4), (2, 7), (5,), (9,), (14,), (24,), (4, 4, 4), (2, 2, 2), (3,))):
            if (count := min(count, int((x1 - x) / (width + gap)))) < 2:
                break
            sheet.decoys.append((x + width, top))
            for index in range(count):
                cell = (x, top, x + width, top + height)
                if kind == "teeth":
                    press.rule(x, top + height, x + width, top + height)
                    for edge in (x, x + width):
                        press.rule(edge, top + height * 0.6, edge, top + height)
                elif kind == "white":
                    sheet.fill(cell, 255)
                else:
                    press.frame(*cell)
                letter = rng.choice("0000123456789ABDEHMNORSTU")
                if filled == "hand" and index < count * 0.8 + 1:
                    press.hand.answer(sheet, cell, rng, letter)
                elif filled == "typed" or hints:
                    tone = None if filled == "typed" else 190
                    press.text(
                        letter if tone is None else "DMY"[index % 3], x + width / 4, top + height / 2, x1, typed, tone
                    )
                x += width + gap
            x = press.text(rng.choice("-/ ."), x + em / 4, top + height / 2, x1 + em) + em / 3
        top += height + em * rng.uniform(0.4, 1.5)
    return top


def table(press: Press, x0: float, top: float, x1: float) -> float:
    """Cells of any shape, holding print, writing, columns of zeros or a tick with no box round it."""
    rng, em = press.rng, press.em
    pitch, rows = round(em * rng.uniform(1.2, 2.8)), rng.randint(3, 9)
    squares = rng.chance(0.25)  # as in a calendar, a puzzle or squared paper
    edges = [x0]
    while edges[-1] < x1 - pitch:
        edges.append(min(x1, edges[-1] + (pitch if squares else em * rng.spread(2.6, 14))))
    across, down = squares or rng.chance(0.85), squares or rng.chance(0.75)
    habit = Habit.random(rng, press.hand.pen, BY_HAND)
    contents = (
        {"digit": 4, "nothing": 2}
        if squares
        else {"words": 3, "numbers": 3, "zeros": 3, "signs": 3, "letter": 1.5, "written": 2, "nothing": 2}
    )
    for left, right in pairwise(edges):
        content = rng.pick(contents | {"ticks": 0.7 * (right - left > 2 * pitch and habit.kind in ("tick", "cross"))})
        if rng.chance(0.1):
            press.sheet.fill((left, top, right, top + rows * pitch), rng.uniform(170, 240))
        for row in range(rows):
            _fill_cell(press, (left, top + row * pitch, right, top + (row + 1) * pitch), content, habit, rng)
    for row in range((rows + 1) * across):
        press.rule(x0, top + row * pitch, edges[-1], top + row * pitch)
    for edge in edges * down:
        press.rule(edge, top, edge, top + rows * pitch)
    return top + rows * pitch


def _fill_cell(press: Press, cell: Box, content: str, habit: Habit, rng: Rng) -> None:
    left, top, right, bottom = cell
    middle = (top + bottom) / 2
    if content == "zeros":
        press.text("$" * (right - left > 4 * press.em), left + 4, middle, right)
        text = rng.pick({"0": 8, "00": 0.5, "0.00": 1, words.number(rng): 2})
        press.hand.answer(press.sheet, (left + press.em * 0.7, top, right, bottom), rng, text)
    elif content == "signs":  # a printed zero or a boxy letter alone in its cell
        sign = Rng(int(left)).choice(BOXY_SIGNS if press.script in words.UNSPACED else "00000OD8o")
        x = right - press.em * (0.9 if sign == "0" else 1.6)
        press.text(sign if rng.chance(0.8) else words.digits(rng, 1), x, middle, right + press.em)
        press.sheet.decoys += [(x, middle)] * rng.chance(0.4)
    elif content == "letter":  # large and alone, as in a heading that is spaced out or runs downward
        font = press.other_font(min(bottom - top, right - left) * 0.7)
        press.text(rng.choice(press.phrase(2, 3).upper()), (left + right - font.size) / 2, middle, right, font)
        press.sheet.decoys += [((left + right) / 2, middle)] * rng.chance(0.3)
    elif content == "written":
        press.sheet.blanks.append(cell)
    elif content == "ticks" and rng.chance(0.4):
        x = (left + right) / 2
        draw_mark(press.sheet, Spot((x - 10, middle - 10, x + 10, middle + 10)), habit, 2, rng)
    elif content == "digit" and rng.chance(0.5):
        press.text(words.digits(rng, 1), (left + right) / 2 - press.em / 4, middle, right + press.em)
    elif content in ("words", "numbers"):
        press.text(press.phrase(1, 3) if content == "words" else words.number(rng), left + 6, middle, right - 2)


def amounts(press: Press, x0: float, top: float, x1: float) -> float:
    """Sums of money to fill in, which are mostly a written zero."""
    rng, em = press.rng, press.em
    pitch, rows, width = em * rng.uniform(1.3, 2.4), rng.randint(4, rng.choice((10, 24))), em * rng.uniform(3.5, 9)
    hand, columns = Hand.random(rng), max(1, min(rng.randint(1, 3), int((x1 - x0) * 0.7 / width)))
    left, sign, framed = x1 - columns * width, rng.choice(("$", "$", "£", "")), rng.chance(0.75)
    size = rng.uniform(0.45, 0.85)  # of the row: one person's zeros are much alike
    if rng.chance(0.6):  # as round as bubbles
        hand = replace(hand, slant=0, width=rng.uniform(0.7, 1), slashed_zeros=0)
    for row in range(rows):
        y = top + row * pitch
        press.text(press.phrase(2, 6), x0, y + pitch / 2, left - em / 2)
        for x in (left + column * width for column in range(columns)):
            press.text(sign, x + 4, y + pitch / 2, x1)
            press.frame(x, y, x + width, y + pitch) if framed else press.rule(x, y + pitch, x + width - em, y + pitch)
            height, text = pitch * size * rng.uniform(0.85, 1.15), rng.pick({"0": 8, "": 1, words.digits(rng, 3): 1})
            hand.write(press.sheet, text, x + width * rng.uniform(0.3, 0.45), y + (pitch - height) / 2, height, rng)
    return top + rows * pitch


def controls(press: Press, x0: float, top: float, x1: float) -> float:
    """Fields of a screen form as they print: each ends in a button for its list, its help or its calendar."""
    rng, sheet = press.rng, press.sheet
    side, rows = round(press.em * rng.uniform(0.9, 1.6)), rng.randint(1, 5)
    pitch, right = side * rng.uniform(1.05, 1.9), rng.uniform((x0 + x1) / 2, x1)
    shape = rng.pick({"square": 3, "sunken": 2, "shadowed": 2, "rounded": 1})
    button = BoxStyle(shape, round(side * rng.uniform(0.9, 1.4)), side, rng.uniform(1, 3), press.tone, 235)
    sign, framed = rng.pick({"arrow": 5, "?": 1, "+": 0.5, "…": 0.5}), rng.chance(0.6)
    arrow = np.array([[-1, -0.5], [1, -0.5], [0, 0.6]]) * side * rng.uniform(0.16, 0.28)
    for row in range(rows):
        y = top + row * pitch
        start = press.text(press.phrase(1, 3), x0, y + side / 2, (x0 + right) / 2) + press.em / 2
        press.frame(start, y, right, y + side) if framed else press.rule(start, y + side, right, y + side)
        spot = button.draw(sheet, right - button.width, y, rng, "" if sign == "arrow" else sign, press.font)
        sheet.spots.remove(spot)
        sheet.decoys.append(spot.centre)
        if sign == "arrow":
            sheet.shape(arrow + spot.centre, press.tone)
    return top + rows * pitch


LAYOUTS = {blanks: 10, combs: 9, table: 11, amounts: 16, controls: 2}
