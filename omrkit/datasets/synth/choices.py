"""The ways in which forms lay out their boxes. Each prints between x0 and x1 from `top`, and returns its bottom."""

from dataclasses import replace

import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.boxes import TYPED, BoxStyle
from omrkit.datasets.synth.press import Press


def _gap(press: Press) -> float:
    """Between a box and its caption, which may touch it."""
    return press.em * press.rng.pick(
        {0.0: 1, 0.15: 15 if press.script in words.UNSPACED else 2, 0.35: 4, 0.7: 3, 1.4: 1}
    )


def _pitch(press: Press) -> float:
    """From one line of boxes to the next."""
    tight = max(press.style.height + 2, 1.05 * press.em)
    return tight * press.rng.pick({1.0: 1, 1.15: 3, 1.4: 3, 1.8: 2, 2.6: 1}) * press.rng.uniform(1, 1.1)


def _rows(press: Press, least: int, usual: int) -> int:
    """Now and then very many, or only punch holes and timing marks would run down a whole page."""
    return press.rng.randint(least, usual if press.rng.chance(0.85) else 36)


def _answer(press: Press) -> str:
    short = press.script in ("english", "accented") and press.rng.chance(0.35)
    return press.rng.choice(words.ANSWERS) if short else press.phrase(1, 2)


def listed(press: Press, x0: float, top: float, x1: float) -> float:
    """A box a line, before or after its caption, in one or more columns."""
    rng, style = press.rng, press.style
    press.text(press.phrase(2, 8), x0, top + press.em * 0.7, x1)
    top += press.em * 1.5
    pitch, gap, rows = _pitch(press), _gap(press), _rows(press, 1, 7)
    if style.shape in ("square", "oblong") and style.height > press.em and rng.chance(0.3):
        pitch = style.height - round(style.line)  # each shares its edge with the next
    walled = pitch < style.height and rng.chance(0.5)  # and its side with the table that holds them
    columns = rng.randint(1, max(1, min(4, int((x1 - x0) / (10 * press.em)))))
    after, numbered, ruled, leaders = rng.chance(0.3), rng.chance(0.2), rng.chance(0.15), rng.chance(0.4)
    inner, coded = rng.pick({"": 30, "123456789": 1.5, "ABCDEFGH": 1}), rng.chance(0.1)
    inner_font = press.other_font(min(style.width, style.height) * rng.uniform(0.55, 0.85), "sans")
    indent = press.em * rng.uniform(1.5, 2.5) * (not walled and rng.chance(0.15))  # for a number before each box
    if style.shape in TYPED:  # with a number inside, it would only number the list
        inner, pitch = "", style.height + rng.randint(0, 3) if rng.chance(0.3) else pitch
    for column in range(columns):
        left = x0 + (x1 - x0) * column / columns + rng.uniform(0, press.em)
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
                press.box(right - style.width, y, inner[row : row + 1], inner_font)
                if coded:
                    press.text(f"-{row + 1}", right + 2, y, right + 2 * press.em)
            else:
                press.text(f"{row + 1}.", left, y, left + indent)
                end = press.text(caption, press.box(left + indent, y, inner[row : row + 1], inner_font) + gap, y, right)
                if rng.chance(0.01):  # an option that does not apply
                    press.rule(left - 2, y, end, y)
                if right - end > 4 * press.em and rng.chance(0.15):
                    press.rule(end + 4, y + press.em / 2, right, y + press.em / 2)
                    press.sheet.blanks.append((end + 8, y - press.em, right, y + press.em / 2))
            if ruled:
                press.rule(left - 4, y + pitch / 2, right + 4, y + pitch / 2)
    return top + rows * pitch


def inline(press: Press, x0: float, top: float, x1: float) -> float:
    """Boxes within running lines of text."""
    rng, pitch, gap = press.rng, _pitch(press), _gap(press)
    if press.script in words.UNSPACED and rng.chance(0.6):  # the font's own box, a little smaller than its letters
        side = max(12, round(press.em * rng.uniform(0.52, 0.95)))
        press.style = BoxStyle("square", side, side, rng.uniform(0.9, 2), press.tone)
    after, space = rng.chance(0.25), press.em * rng.spread(0.3, 5)
    word_font = press.other_font(press.style.height * 0.6, "sans")
    worded = press.style.width > 1.3 * press.style.height > 30 and rng.chance(0.3)  # each box holds its own caption
    drop, stop = rng.gauss(0, 0.08) * press.em, rng.pick({"": 8, ")": 1, ",": 1, ";": 0.5})
    for _ in range(rng.randint(1, 5)):
        y = top + pitch / 2
        x = press.text(press.phrase(0, 6), x0, y, (x0 + x1) / 2) + space
        for _ in range(rng.randint(1, 7)):
            if x > x1 - press.style.width - 4 * press.em:
                break
            caption = _answer(press)
            if worded:
                x = press.box(x, y, rng.choice(("Y", "N", "SI", "NO", "No", "Ja", "M", "F")), word_font) + space
            elif after:
                x = press.text("(" * (stop == ")") + caption, x, y, x1 - press.style.width - gap)
                x = press.text(stop, press.box(x + gap, y + drop) + 1, y, x1) + space
            else:
                x = press.text(caption, press.box(x, y + drop) + gap, y, x1) + space
        top += pitch
    return top


def grid(press: Press, x0: float, top: float, x1: float) -> float:
    """A question a row and an answer a column."""
    rng, style, pitch = press.rng, press.style, _pitch(press)
    step = style.width * rng.spread(1.3, 7)
    columns = max(1, min(rng.choice((1, 2, 2, 3, 4, 5, 5, 7, 10)), int((x1 - x0) * 0.7 / step)))
    left = x1 - columns * step if rng.chance(0.8) else x0 + (x1 - x0 - columns * step) / 2
    rows, across, down, striped = _rows(press, 2, 9), rng.chance(0.5), rng.chance(0.4), rng.chance(0.25)
    stripe, scored = rng.uniform(170, 240), rng.chance(0.15) and step > style.width + 1.5 * press.em
    joined = not scored and rng.chance(0.08)  # a scale, with a line from each box to the next
    numbered = columns > 3 and not scored and style.shape not in TYPED and rng.chance(0.22)
    digits = press.other_font(min(style.width, style.height) * rng.uniform(0.6, 0.9), "sans")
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
            spot = style.draw(press.sheet, *corner, rng, str(column + 1) * numbered, digits)
            end, spot.group = spot.box[2], len(press.sheet.spots) - column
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
    rng = press.rng
    pitch = round(press.em * rng.uniform(1.1, 1.6))
    height = pitch + press.rule_width - rng.choice((0, 0, 0, 2, 4))
    line = press.rule_width * rng.uniform(0.8, 1.2)
    style = BoxStyle("square", round(height * rng.uniform(0.9, 1.45)), height, line, min(press.rule_tone, 90))
    gap, shading, rows, top = (
        _gap(press) + 2,
        rng.pick({255: 3, rng.uniform(200, 240): 1}),
        rng.randint(3, 9),
        round(top),
    )
    aligned = [x0 + (x1 - x0) * share for share in sorted(rng.random() for _ in range(5))] if rng.chance(0.5) else []
    for row in range(rows):
        y, x = top + row * pitch, x0 + rng.choice((0, 4))
        if shading < 255 and rng.chance(0.6):
            press.sheet.fill((x0, y, x1, y + pitch), shading)
        while x < x1 - style.width - 4 * press.em:
            kind = rng.pick({"box": 5, "text": 3, "wall": 1})
            if kind == "box":
                x = style.draw(press.sheet, x, y + (pitch + press.rule_width - height) // 2, rng).box[2] + gap
            elif kind == "wall":
                press.rule(x, y, x, y + pitch)
                x += 6
            x = press.text(press.phrase(1, 1 if kind == "box" else 4), x, y + pitch / 2 + 1, x1)
            x += press.em * rng.spread(0.3, 3)
            x = next((stop for stop in aligned if stop >= x), x)
        press.rule(x0, y, x1, y)
    press.frame(x0, top, x1, top + rows * pitch)
    return top + rows * pitch


def ballot(press: Press, x0: float, top: float, x1: float) -> float:
    """Candidates in framed rows, each with an oval or a large box."""
    rng = press.rng
    shape = rng.pick({"oval": 6, "oblong": 1, "square": 2, "circle": 1.5})
    style = replace(BoxStyle.random(rng, press.em, bubble=True, shape=shape), bubble=shape in ("oval", "oblong"))
    if rng.chance(0.6):  # thin, so that a scanner does not take it for a vote
        style = replace(style, line=rng.uniform(1, 2.4), tone=min(style.tone, 60))
    pitch = max(style.height * 1.3, press.em * rng.spread(1.5, 7))
    rows, columns = rng.randint(2, 5), max(1, int((x1 - x0) / (press.em * rng.uniform(12, 24))))
    inset, after, ruled_rows = rng.uniform(3, press.em), rng.chance(0.45), rng.chance(0.6)
    # A name of several lines leaves its oval alone on its own.
    drop, apart = (rng.uniform(-0.35, 0.35) * pitch, rng.uniform(0, 4) * press.em) if rng.chance(0.5) else (0, 0)
    framed = rng.chance(0.7)
    bold, flush = press.other_font(press.em), rng.chance(0.7)
    if rng.chance(0.35):  # timing marks, which a scanner counts the rows by
        bar, x1 = style.height * rng.uniform(0.4, 0.8), x1 - 2 * style.width
        for y in np.arange(top, top + rows * pitch - bar, bar * rng.uniform(2, 4)):
            press.sheet.fill((x1 + 0.3 * style.width, y, x1 + 1.8 * style.width, y + bar), press.tone)
    for column in range(columns):
        left, right = (x0 + (x1 - x0) * edge / columns for edge in (column, column + 1))
        for row in range(rows):
            y = top + (row + 0.5) * pitch
            x = right - inset - style.width if after else left + inset
            style.draw(press.sheet, x, y - style.height / 2, rng)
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
    rng, style = press.rng, press.style
    if rng.chance(0.5):
        left, lines = press.box(x0, top + style.height / 2 + 2) + _gap(press) + 2, rng.randint(1, 3)
        for line in range(lines):
            press.text(press.phrase(6, 16), left, top + (0.6 + 1.2 * line) * press.em, x1)
        return top + max(style.height + 4, 1.2 * lines * press.em)
    step, over = max(style.width * 1.8, press.em * rng.uniform(3, 9)), rng.chance(0.5)
    for column in range(min(rng.randint(2, 8), int((x1 - x0) / step))):
        x = x0 + column * step
        press.box(x + step / 5, top + style.height / 2 + (0 if over else 1.4 * press.em))
        press.text(_answer(press), x, top + 0.7 * press.em + (style.height if over else 0), x + step - 4)
    return top + style.height + 1.5 * press.em


def strip(press: Press, x0: float, top: float, x1: float) -> float:
    """A scale of boxes that share their sides, each with its own caption over or under it."""
    rng, em = press.rng, press.em
    height, line = round(em * rng.uniform(1.1, 1.8)), press.rule_width
    style = BoxStyle("square", round(height * rng.uniform(1.2, 2.2)), height, line, min(press.rule_tone, 90))
    font, over = press.other_font(style.width / 4), rng.chance(0.4)
    press.text(press.phrase(4, 10), x0, top + 0.7 * em, x1)
    top, first = top + 1.7 * em, len(press.sheet.spots)
    for column in range(min(rng.choice((2, 3, 5, 7, 9)), int((x1 - x0) / style.width))):
        x = x0 + column * (style.width - line)
        style.draw(press.sheet, x, top + over * 2.4 * font.size, rng).group = first
        for row in range(rng.randint(1, 2)):
            y = top + (1.7 - row) * font.size if over else top + height + (0.8 + row) * font.size
            press.text(press.phrase(1, 1), x + 3, y, x + style.width - 3, font)
    return top + height + 2.5 * font.size


def checklist(press: Press, x0: float, top: float, x1: float) -> float:
    """Columns of boxes before lines to write on, as in a planner or on a score sheet."""
    rng, em = press.rng, press.em
    style = BoxStyle.random(rng, em * rng.uniform(0.6, 1), shape=rng.pick({"circle": 5, "square": 4, "rounded": 1}))
    pitch, gap = max(style.height + 3, em * rng.uniform(1.1, 2.4)), em * rng.uniform(0.1, 0.8)
    rows, columns = _rows(press, 4, 20), rng.randint(1, max(1, int((x1 - x0) / (12 * em))))
    width, named, tinted = (x1 - x0) / columns, rng.chance(0.3), rng.chance(0.2)
    for column, row in np.ndindex(columns, rows):
        x, y = x0 + column * width, top + (row + 0.5) * pitch
        start, end = style.draw(press.sheet, x, y - style.height / 2, rng).box[2] + gap, x + width - em
        if named:  # a short blank, and then what it is for
            end = start + 2 * em
            press.text(press.phrase(1, 2), end + em / 3, y, x + width - em)
        if tinted:
            press.sheet.fill((start, y - 0.42 * pitch, end, y + 0.42 * pitch), 228)
        else:
            press.rule(start, y + style.height / 2, end, y + style.height / 2)
        press.sheet.blanks.append((start + 4, y - pitch / 2, end, y + pitch / 2))
    return top + rows * pitch


def tabled(press: Press, x0: float, top: float, x1: float) -> float:
    """A table in which some columns hold boxes, alone or with a word, among columns of print and writing."""
    rng, style, em = press.rng, press.style, press.em
    pitch, rows, gap = round(_pitch(press) + rng.uniform(2, em)), _rows(press, 1, 8), _gap(press)
    left, down, share = x0, rng.chance(0.8), rng.choice((1, 1, 0.7, 0.3))
    while True:
        kind, captions = rng.pick({"box": 3, "options": 3, "words": 3, "written": 2}), [_answer(press) for _ in "ab"]
        widths = {"box": style.width * rng.spread(1.3, 4), "options": 2 * (style.width + em * rng.uniform(2.5, 6))}
        if (right := left + widths.get(kind, em * rng.spread(3, 14))) > x1:
            break
        for y in top + pitch * (np.arange(rows) + 0.5):
            if kind == "words":
                press.text(press.phrase(1, 3), left + 6, y, right - 2)
            elif kind == "written":
                press.sheet.blanks.append((left, y - pitch / 2, right, y + pitch / 2))
            elif not rng.chance(share):
                continue
            elif kind == "box":
                press.box((left + right - style.width) / 2, y)
            else:
                for caption, x in zip(captions, (left + 6, (left + right) / 2), strict=True):
                    press.text(caption, press.box(x, y) + gap, y, x + (right - left) / 2 - 8)
        if down:
            press.frame(left, top, right, top + rows * pitch)
        left = right
    for row in range(rows + 1):
        press.rule(x0, top + row * pitch, left, top + row * pitch)
    return top + rows * pitch


LAYOUTS = {strip: 2.5, listed: 26, inline: 24, grid: 14, ruled: 10, ballot: 9, lone: 12, checklist: 10, tabled: 10}
