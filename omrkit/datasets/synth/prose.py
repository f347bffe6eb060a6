"""Printed text, with the round letters, bullets and badges that look like boxes."""

from itertools import pairwise

import numpy as np

from omrkit.datasets.synth.marks import Habit, draw_mark
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import SQUARE, Spot, ellipse

ROUND_WORDS = ("GOOD FOOD", "NO.", "DO NOT", "2000", "O D Q 0", "ORDER", "1040", "DOOR", "OO", "Book", "D", "O", "0")


def heading(press: Press, x0: float, top: float, x1: float) -> float:
    rng = press.rng
    font = press.other_font(press.em * rng.spread(1, 3.6))
    text = press.phrase(1, 5)
    if press.script == "english":
        text = f"{rng.choice(ROUND_WORDS)} {text.upper() if rng.chance(0.6) else text} {rng.choice(ROUND_WORDS)}"
    press.sheet.decoys.append((x0 + (x1 - x0) / 5, top))
    bottom, kind = top + 1.4 * font.size, rng.pick({"plain": 5, "dark": 2, "tint": 2})
    if kind != "plain":
        press.sheet.fill((x0, top, x1, bottom), rng.uniform(0, 110) if kind == "dark" else rng.uniform(170, 235))
    press.text(text, x0 + rng.uniform(4, (x1 - x0) / 4), (top + bottom) / 2, x1, font, 255 if kind == "dark" else None)
    return bottom


def numbered_sections(press: Press, x0: float, top: float, x1: float) -> float:
    """Headings whose number stands in a small cell of its own, and lines with a framed line number."""
    rng, sheet = press.rng, press.sheet
    side, wide = round(press.em * rng.uniform(1.1, 2)), rng.uniform(0.9, 1.3)
    font, bold = press.other_font(side * rng.uniform(0.5, 0.75), "sans"), press.other_font(press.em)
    ground, stop = rng.pick({255: 3, rng.uniform(150, 235): 4, rng.uniform(0, 150): 2}), rng.choice(("", ".", "."))
    band, framed = rng.pick({"none": 2, "frame": 3, "section": 3}), ground == 255 or rng.chance(0.7)
    columns, height = rng.randint(1, max(1, int((x1 - x0) / 300))), side * rng.uniform(2.2, 4)
    for left, right in pairwise(np.linspace(x0, x1, columns + 1).tolist()):
        cell = (left, top, left + side * wide, top + side)
        sheet.fill(cell, ground)
        if framed:
            press.frame(*cell)
        sheet.decoys += [(left + side / 2, top + side / 2)] * 3
        label = f"{rng.choice((rng.randint(1, 9), rng.randint(1, 20)))}{stop}"
        if rng.chance(0.12):  # a button, or the arrow of a list
            label = rng.choice(("?", "i", "$", "%", "", ""))
            if not label:
                arrow = np.array([[-0.22, -0.1], [0.22, -0.1], [0, 0.15]]) + np.array([wide / 2, 0.5])
                sheet.shape(arrow * side + np.array([left, top]), 255 * (ground < 150))
        x = (cell[0] + cell[2] - font.mask(label).shape[1] + font.size / 4) / 2
        light = ground < 150 or (ground < 190 and rng.chance(0.3))
        press.text(label, x, top + side / 2, right, font, 245 if light else None)
        press.text(press.phrase(1, 5), cell[2] + press.em / 2, top + side / 2, right - press.em, bold)
        press.text(press.phrase(1, 5), left + 4, top + 1.6 * side, right - press.em)
        if band != "none":
            press.frame(left, top, right - press.em, top + side)
        if band == "section":
            press.frame(left, top, right - press.em, top + height)
    return top + height


def paragraph(press: Press, x0: float, top: float, x1: float) -> float:
    rng = press.rng
    font = press.font if rng.chance(0.5) else press.other_font(press.em * rng.uniform(0.7, 1.5))
    pitch = font.size * rng.uniform(1.05, 1.6)
    for _ in range(rng.randint(1, 5)):
        aside = rng.choice(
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
    rng, sheet, em = press.rng, press.sheet, press.em
    kind = rng.pick({"disc": 3, "square": 3, "sign": 3, "label": 5, "badge": 4})
    radius, pitch = em * rng.uniform(0.12, 0.36), em * rng.uniform(1.2, 2.2)
    sign, label = rng.choice("►➢◆✓✔★→–*❖➤☛"), rng.choice(("({})", "({})", "[{}]", "{})", "{}.", "o"))
    corners, dark, symbols = rng.choice((4, 28)), rng.chance(0.55), press.other_font(em, "symbols")
    digit_font = press.other_font(em * 0.9, "sans")
    if kind == "badge":  # badges stand far apart, each before its heading; bubbles stand close
        radius, pitch = em * rng.uniform(0.55, 0.9), em * rng.uniform(4, 7)
    for row in range(rng.randint(1, 2) if kind == "badge" else rng.randint(2, 6)):
        x, y = x0 + em, top + (em if kind == "badge" else pitch / 2)
        square = SQUARE * radius + [x, y]
        sheet.decoys.append((x, y))
        if kind in ("disc", "square"):
            sheet.shape(ellipse(x, y, radius) if kind == "disc" else square, press.tone)
        elif kind == "badge":
            outline = square if corners == 4 else ellipse(x, y, radius)
            sheet.shape(outline, press.tone) if dark else sheet.line(outline, 1, press.tone, closed=True)
            if (digit := digit_font.sign(rng.choice("123456789ABC"))).size:
                sheet.paint(digit, x - digit.shape[1] / 2, y - digit.shape[0] / 2, 255 if dark else press.tone)
            press.text(press.phrase(6, 14), x0, y + 1.8 * em, x1)
        elif kind == "sign":
            press.text(sign, x0, y, x1, symbols)
        else:
            press.text(label.format(rng.choice((row, "abcdeo"[row], "ABCDOX"[row]))), x0, y, x1)
        press.text(press.phrase(2, 10), x0 + 2.2 * em, y, x1)
        top += pitch
    return top


def circled_words(press: Press, x0: float, top: float, x1: float) -> float:
    """Answers with no box, one of them ringed by hand."""
    rng, em = press.rng, press.em
    for _ in range(rng.randint(1, 3)):
        y = top + em
        x = press.text(press.phrase(2, 5), x0, y, (x0 + x1) / 2) + em
        for answer in rng.choice((("Yes", "No"), "12345", "ABCD", "YN", "0123")):
            end = press.text(answer, x, y, x1)
            if rng.chance(0.3):
                ring = Habit("ring", press.hand.pen, 1, 0.1, 0, 0)
                draw_mark(press.sheet, Spot((x - 4, y - em / 2, end + 4, y + em / 2)), ring, 2, rng)
            x = end + 2 * em
        top += 2 * em
    return top


LAYOUTS = {heading: 10, numbered_sections: 9, paragraph: 10, bullets: 7, circled_words: 1.5}
