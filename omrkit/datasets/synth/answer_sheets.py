"""Close rows of boxes with no captions of their own: bubbles, brackets and touching cells."""

from dataclasses import replace

import numpy as np

from omrkit.datasets.synth import words
from omrkit.datasets.synth.boxes import TYPED, BoxStyle
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import Spot

ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
LABELS = {
    "ABCD": 6, "ABCDE": 6, "abcd": 1, "abcde": 1, "12345": 1.5, "0123456789": 4, "TF": 0.7, "YN": 0.7, "FGHJK": 0.7,
    ALPHABET: 1.5, ALPHABET[10:]: 2, "АБВГД": 0.7,
}  # fmt: skip


def bubbles(press: Press, x0: float, top: float, x1: float) -> float:
    """Blocks of numbered rows, or columns under a written number. Most bubbles hold a letter or a digit."""
    rng, sheet = press.rng, press.sheet
    style, labels = BoxStyle.random(rng, press.em, bubble=True), rng.pick(LABELS)
    flat = style.shape in TYPED and style.width > 2 * style.height  # its letter stands taller than its brackets
    size = min(style.height * (1.7 if flat else 1), style.width * 1.2) * rng.uniform(0.55, 1.05)
    font = press.other_font(size, rng.choice(("sans", "sans", "serif", "mono")))
    lettered, downward = rng.chance(0.88 if style.shape in TYPED else 0.65), rng.chance(0.2 + 0.4 * (len(labels) > 5))
    close = rng.chance(0.6) and (lettered or style.shape != "square")
    step = style.width * (rng.uniform(1.04, 1.5) if close else rng.uniform(1.5, 2.4))
    pitch = max(style.height, size) * rng.spread(1.05, 2.4)
    rows, columns = (min(len(labels), 16), rng.randint(2, 14)) if downward else (rng.randint(3, 22), len(labels))
    number_font = press.other_font(min(pitch, press.em * rng.uniform(0.8, 1.6)))
    margin, stop = number_font.size * rng.uniform(1.7, 3), rng.choice(("", "", ".", ")"))
    x1 -= _timing_marks(press, x1, top + 1.8 * pitch, rows, pitch) if rng.chance(0.35) else 0
    columns = max(1, min(columns, int((x1 - x0 - margin) / step)))
    band, ruling = rng.pick({255: 3, rng.uniform(185, 240): 1}), rng.pick({"none": 5, "frame": 3, "cells": 1})
    x, number, headed, uneven = x0, rng.randint(1, 90), rng.chance(0.25 if lettered else 0.8), rng.chance(0.05)
    while x + margin + columns * step <= x1:
        left, first = x + margin, len(sheet.spots)
        for column in range(columns):
            cell = (left + column * step, top, left + (column + 1) * step, top + pitch * 1.1)
            if downward:  # the cells in which the same number is written out
                press.frame(*cell)
                sheet.blanks.append(cell)
            elif headed:
                at = cell[0] + step / 2 - number_font.size / 3
                press.text(labels[column], at, top + 0.7 * pitch, x1 + step, number_font)
        for row in range(rows):
            y = top + (row + 1.8) * pitch
            if band < 255 and row % 2:
                sheet.fill((x, y - pitch / 2, left + columns * step, y + pitch / 2), band)
            if not downward or headed:
                press.text(labels[row] if downward else f"{(number := number + 1)}{stop}", x, y, left, number_font)
            for column in range(columns):
                middle = np.array([left + (column + 0.5) * step, y])
                drawn = style
                if uneven:  # as drawn by hand
                    drawn = replace(style, width=round(style.width * rng.choice((0.85, 0.92, 1))))
                    middle += rng.arrays.normal(0, 0.04 * style.height, 2)
                letter = labels[row if downward else column] * lettered
                spot = drawn.draw(sheet, middle[0] - drawn.width / 2, middle[1] - drawn.height / 2, rng, letter, font)
                spot.group = first + (column if downward else row)
                if ruling == "cells" and not close:
                    press.frame(left + column * step, y - pitch / 2, left + (column + 1) * step, y + pitch / 2)
        if ruling == "frame":
            press.frame(x - 4, top + 1.25 * pitch, left + columns * step + 4, top + (rows + 1.35) * pitch)
        x = left + columns * step + press.em * rng.spread(0.7, 7)
    return top + (rows + 1.5) * pitch


def _timing_marks(press: Press, right: float, first: float, rows: int, pitch: float) -> float:
    """A solid mark level with each row, by which a scanner counts them. Gives the width that they take."""
    rng = press.rng
    height = pitch * rng.uniform(0.2, 0.7)
    width = height * rng.spread(1, 4)
    for y in first + pitch * np.arange(0, rows, rng.choice((1, 1, 1, 5))):
        press.sheet.fill((right - width, y - height / 2, right, y + height / 2), press.tone)
    press.sheet.decoys.append((right, first))
    return width + rng.uniform(0.5, 3) * press.em


def cells(press: Press, x0: float, top: float, x1: float) -> float:
    """A table of touching cells of about a box's size, in which one of each row gets a mark."""
    rng, sheet, line = press.rng, press.sheet, press.rule_width
    height = round(press.em * rng.spread(1, 2.4))
    width, rows = round(height * rng.spread(0.85, rng.choice((1.7, 1.7, 3.4)))), rng.randint(4, 18)
    worded = rng.chance(0.5) and x1 - x0 > 16 * press.em  # a question in each row, in place of its number
    headings = rng.choice((words.ANSWERS[:2], ("Yes", "No", "N/A"), "YN", "12345") if worded else ("ABCD", "ABCDE"))
    columns, shade, font = len(headings), rng.pick({255: 2, rng.uniform(110, 225): 1}), press.other_font(height / 2)
    label = rng.uniform(0.5, 1) * (x1 - x0 - columns * width) if worded else width * rng.uniform(1, 1.6)
    x, ruled, leading = x0, not worded or rng.chance(0.7), worded and rng.chance(0.35)
    while x + label + columns * width <= x1:
        left, labels = (round(x), round(x) + columns * width) if leading else (round(x + label), x)
        sheet.fill((x, top, x + label + columns * width, top + height), shade)
        for column, heading in enumerate(headings):
            at = left + (column + 0.5) * width - font.mask(heading).shape[1] / 2
            press.text(heading, at, top + height / 2, x1 + width, font)
        for row in range(rows + 1):
            y, first = round(top) + row * height, len(sheet.spots)
            if not worded:
                sheet.fill((labels, y + line, labels + label, y + height), shade)
            if row:
                text = press.phrase(2, 9) if worded else str(row)
                press.text(text, labels + 6, y + height / 2, labels + label, press.font if worded else font)
            if ruled:
                press.frame(labels, y, labels + label, y + height)
            for edge in range(left, left + columns * width, width) if row or ruled else ():
                press.frame(edge, y, edge + width, y + height)
                if row:
                    box = (edge, y, edge + width + line, y + height + line)
                    sheet.spots.append(Spot(box, group=first, plain_cell=True))
        x += label + columns * width + (x1 if worded else press.em * rng.uniform(1, 5))
    return top + (rows + 1) * height


LAYOUTS = {bubbles: 11, cells: 5}
