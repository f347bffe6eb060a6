"""The ways in which forms lay out their boxes. Each prints between x0 and x1 from `top`, and returns its bottom."""

from dataclasses import replace

import numpy as np

from omrkit.datasets.generated import words
from omrkit.datasets.generated.boxes import BoxStyle
from omrkit.datasets.generated.press import Press


def _gap(press: Press) -> float:
    """Between a box and its caption, which may touch it."""
    return press.em * press.dice.pick(
        {0.0: 1, 0.15: 15 if press.script in words.UNSPACED else 2, 0.35: 4, 0.7: 3, 1.4: 1}
    )


def _pitch(press: Press) -> float:
    """From one line of boxes to the next."""
    tight = max(press.style.height + 2, 1.05 * press.em)
    return tight * press.dice.pick({1.0: 1, 1.15: 3, 1.4: 3, 1.8: 2, 2.6: 1}) * press.dice.uniform(1, 1.1)


def _answer(press: Press) -> str:
    short = press.script in ("english", "accented") and press.dice.chance(0.35)
    return press.dice.choice(words.ANSWERS) if short else press.phrase(1, 2)


def listed(press: Press, x0: float, top: float, x1: float) -> float:
    """A box a line, before or after its caption, in one or more columns."""
    dice, style = press.dice, press.style
    press.text(press.phrase(2, 8), x0, top + press.em * 0.7, x1)
    top += press.em * 1.5
    pitch, gap, rows = _pitch(press), _gap(press), dice.randint(1, 7)
    if style.shape in ("square", "oblong") and style.height > press.em and dice.chance(0.3):
        pitch = style.height - round(style.line)  # each shares its edge with the next
    walled = pitch < style.height and dice.chance(0.5)  # and its side with the table that holds them
    columns = dice.randint(1, max(1, min(4, int((x1 - x0) / (10 * press.em)))))
    after, numbered, ruled, leaders = dice.chance(0.3), dice.chance(0.2), dice.chance(0.15), dice.chance(0.4)
    for column in range(columns):
        left = x0 + (x1 - x0) * column / columns + dice.uniform(0, press.em)
        right = x0 + (x1 - x0) * (column + 1) / columns - press.em
        if walled and not after:
            press.sheet.frame((left, top - 1.5 * press.em, right, top + rows * pitch), round(style.line), style.tone)
        for row in range(rows):
            y = top + (row + 0.5) * pitch
            caption = f"{row + 1}. " * numbered + press.phrase(1, 6)
            if after:
                end = press.text(caption, left, y, right - style.width - gap)
                if leaders:
                    press.leader(end, right - style.width - gap, y)
                press.box(right - style.width, y)
            else:
                end = press.text(caption, press.box(left, y) + gap, y, right)
                if right - end > 4 * press.em and dice.chance(0.15):
                    press.rule(end + 4, y + press.em / 2, right, y + press.em / 2)
                    press.sheet.blanks.append((end + 8, y - press.em, right, y + press.em / 2))
            if ruled:
                press.rule(left - 4, y + pitch / 2, right + 4, y + pitch / 2)
    return top + rows * pitch


def inline(press: Press, x0: float, top: float, x1: float) -> float:
    """Boxes within running lines of text."""
    dice, pitch, gap = press.dice, _pitch(press), _gap(press)
    if press.script in words.UNSPACED and dice.chance(0.6):  # the font's own box, a little smaller than its letters
        side = max(12, round(press.em * dice.uniform(0.52, 0.95)))
        press.style = BoxStyle("square", side, side, dice.uniform(0.9, 2), press.tone)
    after, space = dice.chance(0.25), press.em * dice.spread(0.3, 3.5)
    drop = dice.gauss(0, 0.08) * press.em
    for _ in range(dice.randint(1, 5)):
        y = top + pitch / 2
        x = press.text(press.phrase(0, 6), x0, y, (x0 + x1) / 2) + space
        for _ in range(dice.randint(1, 7)):
            if x > x1 - press.style.width - 4 * press.em:
                break
            caption = _answer(press)
            if after:
                x = press.box(press.text(caption, x, y, x1 - press.style.width - gap) + gap, y + drop) + space
            else:
                x = press.text(caption, press.box(x, y + drop) + gap, y, x1) + space
        top += pitch
    return top


def grid(press: Press, x0: float, top: float, x1: float) -> float:
    """A question a row and an answer a column."""
    dice, style, pitch = press.dice, press.style, _pitch(press)
    step = style.width * dice.spread(1.5, 5)
    columns = max(1, min(dice.choice((1, 2, 2, 3, 4, 5, 5, 7, 10)), int((x1 - x0) * 0.7 / step)))
    left = x1 - columns * step if dice.chance(0.8) else x0 + (x1 - x0 - columns * step) / 2
    rows, across, down, striped = dice.randint(2, 9), dice.chance(0.5), dice.chance(0.4), dice.chance(0.25)
    stripe, scored = dice.uniform(170, 240), dice.chance(0.15) and step > style.width + 1.5 * press.em
    joined = not scored and dice.chance(0.08)  # a scale, with a line from each box to the next
    numbered = columns > 3 and not scored and dice.chance(0.12)
    digits = press.other_font(min(style.width, style.height) * dice.uniform(0.6, 0.9), "sans")
    for column in range(columns):
        heading = _answer(press) if step > 3 * press.em else str(column)
        press.text(heading, left + (column + 0.25) * step, top + press.em * 0.7, left + (column + 1) * step)
    top += 1.5 * press.em
    for row in range(rows):
        y = top + (row + 0.5) * pitch
        if striped and row % 2:
            press.sheet.fill((x0, y - pitch / 2, x1, y + pitch / 2), stripe)
        press.text(press.phrase(2, 8), x0 + 6, y, left - 4)
        for column in range(columns):
            corner = left + (column + 0.5) * step - style.width / 2, y - style.height / 2
            end = style.draw(press.sheet, *corner, dice, str(column + 1) * numbered, digits).box[2]
            if joined and column + 1 < columns:
                press.rule(end, y, corner[0] + step, y)
            if scored:
                press.text(
                    str(column), end + 2, y + press.em / 4, x1 + press.em, press.other_font(press.em * 0.7, "sans")
                )
        if left + columns * step < x1 - 4 * press.em:
            press.text(press.phrase(2, 6), left + columns * step + 4, y, x1)
    for row in range((rows + 1) * across):
        press.rule(x0, top + row * pitch, x1, top + row * pitch)
    for column in range((columns + 1) * down):
        press.rule(left + column * step, top, left + column * step, top + rows * pitch)
    return top + rows * pitch


def ruled(press: Press, x0: float, top: float, x1: float) -> float:
    """Dense ruled lines, whose boxes are as high as the line and share its rules."""
    dice = press.dice
    pitch = round(press.em * dice.uniform(1.1, 1.6))
    height = pitch + press.rule_width - dice.choice((0, 0, 0, 2, 4))
    line = press.rule_width * dice.uniform(0.8, 1.2)
    style = BoxStyle("square", round(height * dice.uniform(0.9, 1.45)), height, line, min(press.rule_tone, 90))
    gap, shading, rows, top = (
        _gap(press) + 2,
        dice.pick({255: 3, dice.uniform(200, 240): 1}),
        dice.randint(3, 9),
        round(top),
    )
    aligned = [x0 + (x1 - x0) * share for share in sorted(dice.random() for _ in range(5))] if dice.chance(0.5) else []
    for row in range(rows):
        y, x = top + row * pitch, x0 + dice.choice((0, 4))
        if shading < 255 and dice.chance(0.6):
            press.sheet.fill((x0, y, x1, y + pitch), shading)
        while x < x1 - style.width - 4 * press.em:
            kind = dice.pick({"box": 5, "text": 3, "wall": 1})
            if kind == "box":
                x = style.draw(press.sheet, x, y + (pitch + press.rule_width - height) // 2, dice).box[2] + gap
            elif kind == "wall":
                press.rule(x, y, x, y + pitch)
                x += 6
            x = press.text(press.phrase(1, 1 if kind == "box" else 4), x, y + pitch / 2 + 1, x1)
            x += press.em * dice.spread(0.3, 3)
            x = next((stop for stop in aligned if stop >= x), x)
        press.rule(x0, y, x1, y)
    press.frame(x0, top, x1, top + rows * pitch)
    return top + rows * pitch


def bubbles(press: Press, x0: float, top: float, x1: float) -> float:
    """An answer sheet: close rows of bubbles, most with a letter or digit inside."""
    dice = press.dice
    style = BoxStyle.random(dice, press.em, bubble=True)
    labels = dice.choice(("ABCD", "ABCDE", "ABCDE", "abcd", "12345", "0123456789", "TF", "FGHJK", "ABCDEFGHIJKLMNOPQ"))
    font = press.other_font(
        min(style.height, style.width * 1.2) * dice.uniform(0.55, 1.0), dice.choice(("sans", "sans", "serif", "mono"))
    )
    lettered, downward = dice.chance(0.75), dice.chance(0.25)
    close = dice.chance(0.5) and (lettered or style.shape in ("circle", "oval"))
    step = style.width * (dice.uniform(1.08, 1.5) if close else dice.uniform(1.5, 2.2))
    pitch = style.height * dice.spread(1.1, 2.2)
    rows, columns = (min(len(labels), 10), dice.randint(2, 9)) if downward else (dice.randint(3, 10), len(labels))
    columns = max(1, min(columns, int((x1 - x0 - 3 * press.em) / step)))
    band, x = dice.pick({255: 3, dice.uniform(200, 240): 1}), x0
    while x + 2.5 * press.em + columns * step <= x1:
        left = x + 2.5 * press.em
        if downward:  # the cells in which the same number is written out
            for column in range(columns):
                cell = (left + column * step, top, left + (column + 1) * step, top + pitch * 1.1)
                press.frame(*cell)
                press.sheet.blanks.append(cell)
        for row in range(rows):
            y = top + (row + 0.5 + 1.3 * downward) * pitch
            if band < 255 and row % 2:
                press.sheet.fill((x, y - pitch / 2, left + columns * step, y + pitch / 2), band)
            if not downward:
                press.text(str(dice.randint(1, 120)), x, y, left)
            for column in range(columns):
                letter = labels[row if downward else column] * lettered
                corner = left + (column + 0.5) * step - style.width / 2, y - style.height / 2
                style.draw(press.sheet, *corner, dice, letter, font)
        x = left + columns * step + press.em * dice.uniform(1, 5)
    return top + (rows + 1.3 * downward) * pitch


def ballot(press: Press, x0: float, top: float, x1: float) -> float:
    """Candidates in framed rows, each with an oval or a large box."""
    dice = press.dice
    shape = dice.pick({"oval": 6, "oblong": 1, "square": 2, "circle": 1.5})
    style = replace(BoxStyle.random(dice, press.em, bubble=True, shape=shape), bubble=shape in ("oval", "oblong"))
    if dice.chance(0.6):  # thin, so that a scanner does not take it for a vote
        style = replace(style, line=dice.uniform(1, 2.4), tone=min(style.tone, 60))
    pitch = max(style.height * 1.3, press.em * dice.spread(1.5, 7))
    rows, columns = dice.randint(2, 5), max(1, int((x1 - x0) / (press.em * dice.uniform(12, 24))))
    inset, after, ruled_rows = dice.uniform(3, press.em), dice.chance(0.45), dice.chance(0.6)
    # A name of several lines leaves its oval alone on its own.
    drop, apart = (dice.uniform(-0.35, 0.35) * pitch, dice.uniform(0, 4) * press.em) if dice.chance(0.5) else (0, 0)
    framed = dice.chance(0.7)
    bold, flush = press.other_font(press.em), dice.chance(0.7)
    if dice.chance(0.35):  # timing marks, which a scanner counts the rows by
        bar, x1 = style.height * dice.uniform(0.4, 0.8), x1 - 2 * style.width
        for y in np.arange(top, top + rows * pitch - bar, bar * dice.uniform(2, 4)):
            press.sheet.fill((x1 + 0.3 * style.width, y, x1 + 1.8 * style.width, y + bar), press.tone)
    for column in range(columns):
        left, right = (x0 + (x1 - x0) * edge / columns for edge in (column, column + 1))
        for row in range(rows):
            y = top + (row + 0.5) * pitch
            x = right - inset - style.width if after else left + inset
            style.draw(press.sheet, x, y - style.height / 2, dice)
            start, limit = (left + inset, x - 4 - apart) if after else (x + style.width + inset + apart, right - 4)
            name = press.phrase(2, 3)
            start = max(start, limit - bold.mask(name).shape[1]) if after and flush else start
            press.text(name, start, y + drop, limit, bold)
            if ruled_rows:
                press.rule(left, y + pitch / 2, right, y + pitch / 2)
        if framed:
            press.frame(left, top, right, top + rows * pitch)
    return top + rows * pitch


def lone(press: Press, x0: float, top: float, x1: float) -> float:
    """One box beside a paragraph, or a row of boxes over or under their captions."""
    dice, style = press.dice, press.style
    if dice.chance(0.5):
        left, lines = press.box(x0, top + style.height / 2 + 2) + _gap(press) + 2, dice.randint(1, 3)
        for line in range(lines):
            press.text(press.phrase(6, 16), left, top + (0.6 + 1.2 * line) * press.em, x1)
        return top + max(style.height + 4, 1.2 * lines * press.em)
    step, over = max(style.width * 1.8, press.em * dice.uniform(3, 9)), dice.chance(0.5)
    for column in range(min(dice.randint(2, 8), int((x1 - x0) / step))):
        x = x0 + column * step
        press.box(x + step / 5, top + style.height / 2 + (0 if over else 1.4 * press.em))
        press.text(_answer(press), x, top + 0.7 * press.em + (style.height if over else 0), x + step - 4)
    return top + style.height + 1.5 * press.em


LAYOUTS = {listed: 22, inline: 24, grid: 14, ruled: 10, bubbles: 8, ballot: 16, lone: 9}
