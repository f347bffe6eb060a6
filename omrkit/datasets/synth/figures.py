"""Pictures that hold small squares and circles: codes, plots, music, drawings, icons and photographs."""

from itertools import pairwise

import cv2
import numpy as np

from omrkit.datasets.synth.pen import smooth, turned
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import SQUARE, ellipse

# Font Awesome's code points, less its own checkboxes and radio buttons.
BOX_ICONS = {0x45, 0x46, 0x4D, 0x57, 0x58, 0x5C, 0x5D, 0x96, 0xC8, 0x10C, 0x111, 0x14A, 0x192, 0x1DB, 0x2D3, 0x2D4}
BOX_ICONS |= {0x5E, 0x146, 0x147, 0x204, 0x205, 0x2D0, 0x2D1, 0x2D2}  # these look marked, or are switches
ICONS = [chr(0xF000 + code) for code in range(0x2E0) if code not in BOX_ICONS]
SIGNS = "☎✆✉✂☺☹♿⚠♻☀☂★☆♥♡♠♣⚙⚑✈⌂☏✎➊➋ⓘ⊕△▷◇♀♂"


def codes(press: Press, x0: float, top: float, x1: float) -> float:
    """QR codes and bar codes."""
    rng, x, bottom = press.rng, x0, top
    while x < x1 - 200 and (x == x0 or rng.chance(0.6)):
        module = rng.randint(2, 9)
        if rng.chance(0.65):
            count = rng.choice((21, 25, 29, 33))
            cells = rng.arrays.random((count, count)) < 0.5
            rings = np.abs(np.mgrid[-4:5, -4:5]).max(0)
            finder = np.isin(rings, (0, 1, 3))
            cells[:8, :8], cells[:8, -8:], cells[-8:, :8] = finder[1:, 1:], finder[1:, :-1], finder[:-1, 1:]
            cells[-9:-4, -9:-4] = rings[2:-2, 2:-2] != 1
        else:
            cells = np.repeat(rng.arrays.random((rng.choice((1, 1, 6)), 70)) < 0.5, 3, axis=0)
            cells, module = np.repeat(cells, 8 if len(cells) == 3 else 1, axis=0), min(module, 4)
        mask = np.kron(cells, np.full((module, module), 255)).astype(np.uint8)[:, : int(x1 - x)]
        press.sheet.ink(mask, x, top, press.tone)
        press.sheet.decoys.append((x, top))
        x, bottom = x + mask.shape[1] + rng.uniform(30, 200), max(bottom, top + len(mask))
    return bottom


def plot(press: Press, x0: float, top: float, x1: float) -> float:
    """Lines with markers, or bars, and a legend."""
    rng, sheet, em = press.rng, press.sheet, press.em
    bottom, right, bars = top + em * rng.uniform(7, 12), x0 + (x1 - x0) * 0.65, rng.chance(0.4)
    press.frame(x0, top, right, bottom)
    edged = rng.chance(0.5)
    for series in range(rng.randint(2, 4)):
        xs = np.linspace(x0 + em, right - 2 * em, rng.randint(4, 10))
        points = np.stack([xs, rng.arrays.uniform(top + em, bottom - em, len(xs))], axis=1)
        key, tone = np.array([right + 2.5 * em, top + (1 + 1.5 * series) * em]), rng.uniform(0, 170)
        press.text(press.phrase(1, 2), key[0] + 2 * em, key[1], x1)
        if bars:
            swatch, tone = SQUARE * em * 0.35 * [rng.choice((1, 1, 2)), 1] + key, rng.uniform(0, 225)
            sheet.outlined(swatch, tone, 1, press.tone if edged else tone)
            for x, y in points:
                sheet.fill((x + series * em / 2, y, x + (series + 1) * em / 2, bottom), tone)
            continue
        marker = rng.choice((SQUARE, ellipse(0, 0, 1.1), turned(SQUARE, 45), ellipse(0, 0, 1.2, corners=3)))
        marker, inside = marker * em * rng.uniform(0.15, 0.35), rng.choice((255, tone))
        sheet.line(points, 2, tone)
        sheet.line([key - [1.5 * em, 0], key + np.array([1.5 * em, 0])], 2, tone)
        for point in (*points, key):
            sheet.outlined(marker + point, inside, 1, tone)
    return bottom


def music(press: Press, x0: float, top: float, x1: float) -> float:
    rng, sheet = press.rng, press.sheet
    space = rng.uniform(10, 22)
    top += 2 * space
    for line in range(5):
        sheet.rule(x0, top + line * space, x1, top + line * space, 2, press.tone)
    x = x0 + space
    while (x := x + space * rng.uniform(1.5, 4)) < x1 - space:
        if rng.chance(0.2):
            for bar in range(rng.choice((1, 1, 2))):
                sheet.rule(x + bar * space, top, x + bar * space, top + 4 * space, 2, press.tone)
            continue
        y = top + rng.randint(-3, 11) * space / 2
        head = turned(ellipse(0, 0, space * 0.68, space * 0.46), -20) + np.array([x, y])
        sheet.shape(head, press.tone) if rng.chance(0.5) else sheet.line(head, 2, press.tone, closed=True)
        if rng.chance(0.85):
            sheet.rule(x + space * 0.6, y - 3.2 * space, x + space * 0.6, y, 2, press.tone)
        if rng.chance(0.25):
            press.text(rng.choice("♯♮♭"), x - 2 * space, y, x1, press.other_font(space * 3, "symbols"))
    return top + 7 * space


def drawing(press: Press, x0: float, top: float, x1: float) -> float:
    """Plans, diagrams and sketches: shapes of all sizes that nest, overlap and are joined by lines."""
    rng, sheet = press.rng, press.sheet
    bottom = top + rng.uniform(160, 360)
    width, last = rng.randint(1, 3), None
    for _ in range(rng.randint(5, 16)):
        half = np.minimum([rng.spread(28, 150), rng.spread(28, 110)], [(x1 - x0) / 2, (bottom - top) / 2])
        centre = rng.arrays.uniform(np.add([x0, top], half), [x1, bottom] - half + 1)
        kind = rng.pick({"room": 4, "fitting": 3, "wheel": 2, "curve": 3, "node": 3})
        if kind == "curve":
            sheet.line(smooth(rng.arrays.uniform(-1, 1, (7, 2)) * half + centre, 3), width, press.tone, closed=True)
        elif kind == "wheel":
            for share in (1, rng.uniform(0.5, 0.8), rng.uniform(0.1, 0.35)):
                sheet.line(ellipse(centre[0], centre[1], half.min() * share * 0.6), width, press.tone, closed=True)
        elif kind == "node":
            for end in (last if last is not None else centre + half, centre - half * [1, rng.uniform(-1, 1)]):
                sheet.line([centre, end], width, press.tone)
            node = ellipse(centre[0], centre[1], rng.uniform(4, 16))
            sheet.outlined(node, rng.choice((255, 255, press.tone)), width, press.tone)
        else:
            sheet.line(SQUARE * half + centre, width * rng.choice((1, 1, 4)), press.tone, closed=True)
            small = half.min() * rng.uniform(0.2, 0.42)
            if kind == "fitting":  # a hob or a row of windows, tight in a corner of its frame
                part = rng.choice((SQUARE * small, ellipse(0, 0, small * 0.9)))
                for place in ((1, 1), (3, 1), (1, 3), (3, 3))[: rng.choice((2, 4))]:
                    sheet.line(part + centre - half + np.array(place) * small, width, press.tone, closed=True)
            elif rng.chance(0.5):
                press.text(press.phrase(1, 1), centre[0] - half[0] + 6, centre[1], centre[0] + half[0])
        last = centre
    sheet.decoys.append(((x0 + x1) / 2, (top + bottom) / 2))
    return bottom


def sketches(press: Press, x0: float, top: float, x1: float) -> float:
    """Outlines of vehicles, devices and bodies: mirrored shapes that are divided into panels."""
    rng, sheet = press.rng, press.sheet
    height, x, pen = rng.uniform(90, 240), x0, rng.choice((1, 1, 2))
    while (half := height * rng.uniform(0.12, 0.35)) < (x1 - x) / 2:
        levels = np.sort([0, 1, *rng.arrays.random(rng.randint(2, 5))]) * height + top
        widths = half * rng.arrays.uniform(0.7, 1, len(levels))
        shapes = [np.stack([widths, levels], axis=1)]
        for upper, lower in pairwise(levels):
            inset = rng.uniform(0.4, 0.85) * widths.min() * rng.arrays.uniform(0.8, 1.1, 2)
            shapes.append(np.stack([inset, [upper + rng.uniform(0, 4), lower - rng.uniform(0, 4)]], axis=1))
        for side in shapes:
            outline = np.concatenate([side, side[::-1] * [-1, 1]]) + np.array([x + half, 0])
            if rng.chance(0.6):  # points near the corners keep the rounding small
                ends = np.roll(outline, -1, axis=0)
                outline = smooth(np.stack([0.8 * outline + 0.2 * ends, 0.2 * outline + 0.8 * ends], 1).reshape(-1, 2))
            sheet.line(outline, pen, press.tone, closed=True)
        sheet.decoys.append((x + half, top + height / 2))
        x += 2 * half + rng.uniform(10, 120)
    return top + height


def icons(press: Press, x0: float, top: float, x1: float) -> float:
    """Icons and logos, each before a few words: in a row, or in a column as a menu has them."""
    rng = press.rng
    size, gap = press.em * rng.spread(0.8, rng.choice((1.6, 4))), press.em * rng.uniform(0.3, 1.2)
    kind, rows, pitch = rng.pick({"icons": 3, "symbols": 1}), rng.choice((1, 1, 3, 5)), size * rng.uniform(1.4, 2.4)
    font, tone = press.other_font(size, kind), rng.choice((None, None, rng.uniform(60, 180)))
    for y in top + 0.7 * size + pitch * np.arange(rows):
        x = x0
        while x < x1 - size - 3 * press.em and (x == x0 or rows == 1 or rng.chance(0.3)):
            press.sheet.decoys += [(x + size / 2, y)] * rng.chance(0.3)
            x = press.text(rng.choice(ICONS if kind == "icons" else SIGNS), x, y, x1, font, tone) + gap
            x = press.text(press.phrase(0, 2), x, y, x1) + press.em * rng.uniform(0.5, 4)
    return top + 1.4 * size + pitch * (rows - 1)


def photograph(press: Press, x0: float, top: float, x1: float) -> float:
    rng = press.rng
    height, width = rng.randint(100, 300), int(min(x1 - x0, rng.uniform(150, 600)))
    shades = sum(rng.clouds(height, width, size) * rng.uniform(0, 1) * size**0.5 for size in (4, 12, 30, 80))
    shades = cv2.normalize(np.asarray(shades), np.empty(0), -60, 320, cv2.NORM_MINMAX)
    if rng.chance(0.4):
        shades = np.round(shades / 90) * 90
    press.sheet.ink(np.clip(shades, 0, 255).astype(np.uint8), x0, top)
    return top + height


LAYOUTS = {codes: 2, plot: 2, music: 1, drawing: 2, sketches: 2.5, icons: 3, photograph: 1}
