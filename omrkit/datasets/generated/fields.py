"""The parts of a form that are no boxes, though many look like them: text, blanks, combs and tables."""

from itertools import pairwise

import numpy as np

from omrkit.datasets.generated import words
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.handwriting import Hand
from omrkit.datasets.generated.marks import Habit, draw_mark
from omrkit.datasets.generated.press import Press
from omrkit.datasets.generated.sheet import Spot, ellipse
from omrkit.geometry import Box

ROUND_WORDS = ("GOOD FOOD", "NO.", "DO NOT", "2000", "O D Q 0", "ORDER", "1040", "DOOR", "OO", "Book", "D", "O", "0")


def heading(press: Press, x0: float, top: float, x1: float) -> float:
    dice = press.dice
    font = press.other_font(press.em * dice.spread(1, 3.6))
    text = press.phrase(1, 5)
    if press.script == "english":
        text = f"{dice.choice(ROUND_WORDS)} {text.upper() if dice.chance(0.6) else text} {dice.choice(ROUND_WORDS)}"
    press.sheet.decoys.append((x0 + (x1 - x0) / 5, top))
    bottom, kind = top + 1.4 * font.size, dice.pick({"plain": 5, "dark": 2, "tint": 2})
    if kind != "plain":
        press.sheet.fill((x0, top, x1, bottom), dice.uniform(0, 110) if kind == "dark" else dice.uniform(170, 235))
    press.text(text, x0 + dice.uniform(4, (x1 - x0) / 4), (top + bottom) / 2, x1, font, 255 if kind == "dark" else None)
    return bottom


def numbered_sections(press: Press, x0: float, top: float, x1: float) -> float:
    """Headings whose number stands in a small cell of its own, and lines with a framed line number."""
    dice, sheet = press.dice, press.sheet
    side, wide = round(press.em * dice.uniform(1.1, 2)), dice.uniform(0.9, 1.3)
    font, bold = press.other_font(side * dice.uniform(0.5, 0.75), "sans"), press.other_font(press.em)
    ground, stop = dice.pick({255: 3, dice.uniform(150, 235): 4, dice.uniform(0, 150): 2}), dice.choice(("", ".", "."))
    band, framed = dice.pick({"none": 2, "frame": 3, "section": 3}), ground == 255 or dice.chance(0.7)
    columns, height = dice.randint(1, max(1, int((x1 - x0) / 300))), side * dice.uniform(2.2, 4)
    for left, right in pairwise(np.linspace(x0, x1, columns + 1).tolist()):
        cell = (left, top, left + side * wide, top + side)
        sheet.fill(cell, ground)
        if framed:
            press.frame(*cell)
        sheet.decoys += [(left + side / 2, top + side / 2)] * 3
        label = f"{dice.choice((dice.randint(1, 9), dice.randint(1, 20)))}{stop}"
        if dice.chance(0.12):  # a button, or the arrow of a list
            label = dice.choice(("?", "i", "$", "%", "", ""))
            if not label:
                arrow = np.array([[-0.22, -0.1], [0.22, -0.1], [0, 0.15]]) + np.array([wide / 2, 0.5])
                sheet.shape(arrow * side + np.array([left, top]), 255 * (ground < 150))
        x = (cell[0] + cell[2] - font.mask(label).shape[1] + font.size / 4) / 2
        light = ground < 150 or (ground < 190 and dice.chance(0.3))
        press.text(label, x, top + side / 2, right, font, 245 if light else None)
        press.text(press.phrase(1, 5), cell[2] + press.em / 2, top + side / 2, right - press.em, bold)
        press.text(press.phrase(1, 5), left + 4, top + 1.6 * side, right - press.em)
        if band != "none":
            press.frame(left, top, right - press.em, top + side)
        if band == "section":
            press.frame(left, top, right - press.em, top + height)
    return top + height


def paragraph(press: Press, x0: float, top: float, x1: float) -> float:
    dice = press.dice
    font = press.font if dice.chance(0.5) else press.other_font(press.em * dice.uniform(0.7, 1.5))
    pitch = font.size * dice.uniform(1.05, 1.6)
    for _ in range(dice.randint(1, 5)):
        aside = dice.choice(
            (
                "",
                "",
                "",
                "(a)",
                "(EIN)",
                "(ID)",
                "[1]",
                "(1)",
                "(s)",
                "(i)",
                "[12]",
                "©",
                "®",
                "(0)",
                "°",
                "Ø",
                "§",
                "@",
                "#",
            )
        )
        press.text(f"{press.phrase(0, 5)} {aside} {press.phrase(6, 12)}".strip(), x0, top + pitch / 2, x1, font)
        top += pitch
    return top


def bullets(press: Press, x0: float, top: float, x1: float) -> float:
    """A list with solid bullets, numbers or numbered badges."""
    dice, sheet, em = press.dice, press.sheet, press.em
    kind = dice.pick({"disc": 3, "square": 3, "sign": 3, "label": 3, "badge": 4})
    radius, pitch = em * dice.uniform(0.12, 0.36), em * dice.uniform(1.2, 2.2)
    sign, label = dice.choice("►➢◆✓✔★→–*❖➤☛"), dice.choice(("({})", "[{}]", "{})", "{}.", "o"))
    corners, dark, symbols = dice.choice((4, 28)), dice.chance(0.55), press.other_font(em, "symbols")
    digit_font = press.other_font(em * 0.9, "sans")
    if kind == "badge":  # badges stand far apart, each before its heading; bubbles stand close
        radius, pitch = em * dice.uniform(0.55, 0.9), em * dice.uniform(4, 7)
    for row in range(dice.randint(1, 2) if kind == "badge" else dice.randint(2, 6)):
        x, y = x0 + em, top + (em if kind == "badge" else pitch / 2)
        square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * radius + [x, y]
        sheet.decoys.append((x, y))
        if kind in ("disc", "square"):
            sheet.shape(ellipse(x, y, radius) if kind == "disc" else square, press.tone)
        elif kind == "badge":
            outline = square if corners == 4 else ellipse(x, y, radius)
            sheet.shape(outline, press.tone) if dark else sheet.line(outline, 1, press.tone, closed=True)
            if (digit := digit_font.sign(dice.choice("123456789ABC"))).size:
                sheet.paint(digit, x - digit.shape[1] / 2, y - digit.shape[0] / 2, 255 if dark else press.tone)
            press.text(press.phrase(6, 14), x0, y + 1.8 * em, x1)
        elif kind == "sign":
            press.text(sign, x0, y, x1, symbols)
        else:
            press.text(label.format(dice.choice((row, "abcdeo"[row], "ABCDOX"[row]))), x0, y, x1)
        press.text(press.phrase(2, 10), x0 + 2.2 * em, y, x1)
        top += pitch
    return top


def blanks(press: Press, x0: float, top: float, x1: float) -> float:
    """Prompts with a line or a frame to write in."""
    dice, em = press.dice, press.em
    pitch, kind = em * dice.uniform(1.7, 3), dice.pick({"line": 4, "frame": 4, "tint": 1, "dots": 1})
    for _ in range(dice.randint(1, 4)):
        x, bottom = x0, top + pitch * 0.85
        while x < x1 - 8 * em:
            x = press.text(press.phrase(1, 3) + ":", x, bottom - em * 0.6, x1 - 5 * em) + em / 2
            if dice.chance(0.15):  # room for an area code
                x = press.text("(" + " " * dice.randint(7, 12) + ")", x, bottom - em * 0.6, x1)
            right = min(x1, x + max(pitch * 2.4, em * dice.spread(4, 20)))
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
    dice, sheet, em = press.dice, press.sheet, press.em
    width = round(em * dice.uniform(1, 2.2))
    height = round(width * dice.uniform(0.95, 1.5))
    kind = dice.pick({"joined": 6, "apart": 3, "teeth": 1.5, "white": 1})
    gap = round(width * dice.uniform(0.1, 0.22)) + press.rule_width if kind in ("apart", "white") else 0
    typed, hints = press.other_font(height * 0.7, "mono"), dice.chance(0.15)
    for _ in range(dice.randint(1, 4)):
        if kind == "white":
            sheet.fill((x0, top - 6, x1, top + height + 8), dice.uniform(190, 230))
        x = press.text(press.phrase(1, 3), x0, top + height / 2, (x0 + x1) / 2) + em / 2
        filled = dice.pick({"no": 4, "hand": 5, "typed": 1.5})
        for count in dice.choice(((2, 2, 4), (3, 2, 4), (2, 7), (5,), (9,), (14,), (24,), (4, 4, 4), (2, 2, 2), (3,))):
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
                letter = dice.choice("0000123456789ABDEHMNORSTU")
                if filled == "hand" and index < count * 0.8 + 1:
                    press.hand.answer(sheet, cell, dice, letter)
                elif filled == "typed" or hints:
                    tone = None if filled == "typed" else 190
                    press.text(
                        letter if tone is None else "DMY"[index % 3], x + width / 4, top + height / 2, x1, typed, tone
                    )
                x += width + gap
            x = press.text(dice.choice("-/ ."), x + em / 4, top + height / 2, x1 + em) + em / 3
        top += height + em * dice.uniform(0.4, 1.5)
    return top


def table(press: Press, x0: float, top: float, x1: float) -> float:
    """Cells of any shape, holding print, writing, columns of zeros or a tick with no box round it."""
    dice, em = press.dice, press.em
    pitch, rows = round(em * dice.uniform(1.2, 2.8)), dice.randint(3, 9)
    squares = dice.chance(0.25)  # as in a calendar, a puzzle or squared paper
    edges = [x0]
    while edges[-1] < x1 - pitch:
        edges.append(min(x1, edges[-1] + (pitch if squares else em * dice.spread(2.6, 14))))
    across, down = squares or dice.chance(0.85), squares or dice.chance(0.75)
    habit = Habit.random(dice, press.hand.pen, bubbles=False, by_hand=True)
    contents = (
        {"digit": 4, "nothing": 2} if squares else {"words": 3, "numbers": 3, "zeros": 4, "written": 2, "nothing": 2}
    )
    for left, right in pairwise(edges):
        content = dice.pick(contents | {"ticks": 0.7 * (right - left > 2 * pitch and habit.kind in ("tick", "cross"))})
        if dice.chance(0.1):
            press.sheet.fill((left, top, right, top + rows * pitch), dice.uniform(170, 240))
        for row in range(rows):
            _fill_cell(press, (left, top + row * pitch, right, top + (row + 1) * pitch), content, habit, dice)
    for row in range((rows + 1) * across):
        press.rule(x0, top + row * pitch, edges[-1], top + row * pitch)
    for edge in edges * down:
        press.rule(edge, top, edge, top + rows * pitch)
    return top + rows * pitch


def _fill_cell(press: Press, cell: Box, content: str, habit: Habit, dice: Dice) -> None:
    left, top, right, bottom = cell
    middle = (top + bottom) / 2
    if content == "zeros":
        press.text("$" * (right - left > 4 * press.em), left + 4, middle, right)
        text = dice.pick({"0": 8, "00": 0.5, "0.00": 1, words.number(dice): 2})
        press.hand.answer(press.sheet, (left + press.em * 0.7, top, right, bottom), dice, text)
    elif content == "written":
        press.sheet.blanks.append(cell)
    elif content == "ticks" and dice.chance(0.4):
        x = (left + right) / 2
        draw_mark(press.sheet, Spot((x - 10, middle - 10, x + 10, middle + 10)), habit, 2, dice)
    elif content == "digit" and dice.chance(0.5):
        press.text(words.digits(dice, 1), (left + right) / 2 - press.em / 4, middle, right + press.em)
    elif content in ("words", "numbers"):
        press.text(press.phrase(1, 3) if content == "words" else words.number(dice), left + 6, middle, right - 2)


def amounts(press: Press, x0: float, top: float, x1: float) -> float:
    """Sums of money to fill in, which are mostly a written zero."""
    dice, em = press.dice, press.em
    pitch, rows, width = em * dice.uniform(1.3, 2.4), dice.randint(3, 8), em * dice.uniform(3.5, 9)
    hand, columns = Hand.random(dice), max(1, min(dice.randint(1, 3), int((x1 - x0) * 0.7 / width)))
    left, sign, framed = x1 - columns * width, dice.choice(("$", "$", "£", "")), dice.chance(0.75)
    for row in range(rows):
        y = top + row * pitch
        press.text(press.phrase(2, 6), x0, y + pitch / 2, left - em / 2)
        for x in (left + column * width for column in range(columns)):
            press.text(sign, x + 4, y + pitch / 2, x1)
            press.frame(x, y, x + width, y + pitch) if framed else press.rule(x, y + pitch, x + width - em, y + pitch)
            height, text = pitch * dice.uniform(0.5, 0.85), dice.pick({"0": 8, "": 1, words.digits(dice, 3): 1})
            hand.write(press.sheet, text, x + width * dice.uniform(0.3, 0.45), y + (pitch - height) / 2, height, dice)
    return top + rows * pitch


def circled_words(press: Press, x0: float, top: float, x1: float) -> float:
    """Answers with no box, one of them ringed by hand."""
    dice, em = press.dice, press.em
    for _ in range(dice.randint(1, 3)):
        y = top + em
        x = press.text(press.phrase(2, 5), x0, y, (x0 + x1) / 2) + em
        for answer in dice.choice((("Yes", "No"), "12345", "ABCD", "YN", "0123")):
            end = press.text(answer, x, y, x1)
            if dice.chance(0.3):
                ring = Habit("ring", press.hand.pen, 1, 0.1, 0, 0)
                draw_mark(press.sheet, Spot((x - 4, y - em / 2, end + 4, y + em / 2)), ring, 2, dice)
            x = end + 2 * em
        top += 2 * em
    return top


LAYOUTS = {
    heading: 10,
    numbered_sections: 9,
    paragraph: 10,
    bullets: 7,
    blanks: 10,
    combs: 9,
    table: 8,
    amounts: 4,
    circled_words: 1.5,
}
