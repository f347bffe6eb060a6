"""What happens to paper between the printer and the scanner. None of it chooses a box."""

from dataclasses import replace

import cv2
import numpy as np

from omrkit.datasets.generated import words
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.fonts import Font, family
from omrkit.datasets.generated.handwriting import Hand
from omrkit.datasets.generated.pen import Pen, arc, loop
from omrkit.datasets.generated.sheet import SQUARE, Sheet, ellipse
from omrkit.datasets.labelled import IGNORED, UNCHECKED
from omrkit.geometry import Floats, as_boxes, intersections

BURIED = 0.3  # of an empty box's inside: with more stray ink than this, nobody could say that it is empty


def handle(sheet: Sheet, dice: Dice, hand: Hand, roughness: float = 1.0) -> None:
    """`roughness` multiplies the chance of each mishap."""
    for region in sheet.dark_regions:
        view, ground = sheet.view(region), dice.uniform(0, 90)
        view[:] = 255 - view * ((255 - ground) / 255)
    before = sheet.pixels.copy()
    for mishap, chance in MISHAPS.items():
        if dice.chance(chance * roughness):
            for _ in range(dice.randint(1, 3) if mishap in REPEATED else 1):
                mishap(sheet, dice, hand)
    unhandled = Sheet(before)
    for spot in sheet.spots:
        added = cv2.subtract(unhandled.view(spot.box), sheet.view(spot.box)) if sheet.view(spot.box).size else None
        if spot.state == UNCHECKED and added is not None and (added > 110).mean() > BURIED:
            spot.state = IGNORED


def _somewhere(sheet: Sheet, dice: Dice) -> Floats:
    """A place on the sheet, as often as not on a box."""
    if sheet.spots and dice.chance(0.5):
        return dice.choice(sheet.spots).centre + dice.arrays.normal(0, 6, 2)
    return dice.arrays.uniform(0, [sheet.width, sheet.height])


def _is_clear(sheet: Sheet, x: float, y: float, reach: float) -> bool:
    place = as_boxes([x - reach, y - reach, x + reach, y + reach])
    return not intersections(place, as_boxes([spot.box for spot in sheet.spots])).any()


def signature(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    (x, y), height = _somewhere(sheet, dice), dice.uniform(60, 130)
    hand.scrawl(sheet, (x - height * dice.uniform(1, 2), y - height * 0.6, x + 2 * height, y + height * 0.4), dice)


def note(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    """A few words, a figure or a tick of the checker's, away from the boxes."""
    (x, y), height = dice.arrays.uniform(0, [sheet.width, sheet.height]), dice.uniform(20, 50)
    if _is_clear(sheet, x + height, y, 3 * height):
        hand.write(sheet, dice.choice((words.number(dice), "0", "OK", "X", "V", "NO", "D")), x, y, height, dice)


def stray_line(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    """A part struck out, or a slip of the pen."""
    middle, angle = _somewhere(sheet, dice), dice.uniform(0, np.pi)
    way = np.array([np.cos(angle), np.sin(angle)])
    stroke = arc(middle - way * dice.uniform(130, 350), middle + way * dice.uniform(130, 350), dice.gauss(0, 0.02))
    replace(hand.pen, width=min(hand.pen.width, 3.5)).draw(sheet, [stroke], dice)


def stamp(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    side = dice.randint(200, 380)
    face, fonts = Sheet.blank(side, side), family("sans")
    if dice.chance(0.5):
        for share in (0.47, dice.uniform(0.3, 0.44)):
            face.line(ellipse(side / 2, side / 2, side * share, corners=60), dice.randint(2, 5), 0, closed=True)
    else:
        face.frame((side * 0.08, side * 0.3, side * 0.92, side * 0.7), dice.randint(2, 6), 0)
    for y in (0.33, 0.5):
        text = dice.choice(("RECEIVED", "APPROVED", "COPY", "PAID", "VOID", "10 OCT 2020"))
        face.ink(Font(dice.choice(fonts) if fonts else None, 8 * (side // 64)).mask(text), side * 0.14, side * y)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), dice.uniform(-40, 40), 1)
    x, y = _somewhere(sheet, dice) - side * dice.arrays.uniform(0.2, 0.8, 2)
    Pen(1, dice.uniform(60, 170), 0.15, 0.3).cover(
        sheet, cv2.warpAffine(255 - face.pixels, turn, (side, side)), x, y, dice
    )


def watermark(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    fonts, text = family("sans"), dice.choice(("COPY", "DRAFT COPY", "Confidential", "Do not copy", "Demo", "VOID"))
    mask = Font(dice.choice(fonts) if fonts else None, dice.choice((40, 56, 80, 120))).mask(text)
    side = mask.shape[1] + len(mask)
    turn = cv2.getRotationMatrix2D((mask.shape[1] / 2, len(mask) / 2), dice.uniform(-10, 55), 1)
    turn = turn + np.array([[0, 0, len(mask) / 2], [0, 0, mask.shape[1] / 2]])
    x, y = dice.arrays.uniform(0, [sheet.width, sheet.height])
    sheet.ink(
        np.asarray(cv2.warpAffine(mask, turn, (side, side)), np.uint8),
        x - side / 2,
        y - side / 2,
        dice.uniform(130, 225),
    )
    sheet.decoys.append((x, y))


def highlighter(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    start = _somewhere(sheet, dice) - [dice.uniform(10, 120), 0]
    stroke = arc(start, start + np.array([dice.uniform(140, 420), dice.gauss(0, 6)]), dice.gauss(0, 0.01))
    Pen(dice.uniform(18, 42), dice.uniform(170, 235), 0, 0.12).draw(sheet, [stroke], dice)


def fold(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    """A crease, or the streak that dust leaves on a scan: dark, or wiping out what it crosses."""
    x, y = _somewhere(sheet, dice)
    lean = dice.gauss(0, 6)
    ends = [[0, y - lean], [sheet.width, y + lean]] if dice.chance(0.55) else [[x - lean, 0], [x + lean, sheet.height]]
    creased = Sheet.blank(sheet.width, sheet.height)
    creased.line(ends, dice.randint(1, 3), 0)
    if dice.chance(0.3):
        np.maximum(sheet.pixels, 255 - creased.pixels, out=sheet.pixels)
    else:
        sheet.ink(255 - creased.pixels, 0, 0, dice.uniform(60, 220))


def show_through(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    back = cv2.blur(255 - sheet.pixels[:, ::-1], (dice.randint(3, 6),) * 2)
    sheet.ink(np.asarray(back, np.uint8), dice.uniform(-40, 40), dice.uniform(-200, 200), dice.uniform(205, 243))


def stain(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    rim = loop(dice, dice.uniform(0.6, 1.1)) * dice.uniform(80, 200)
    Pen(dice.uniform(6, 30), dice.uniform(150, 225), 0.05, 0.4).draw(
        sheet, [rim - rim[5] + _somewhere(sheet, dice)], dice
    )


def speckle(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    count = int(sheet.pixels.size * dice.spread(3e-5, 4e-3))
    for size, share in ((1, 1), (2, 0.3), (3, 0.04)):
        rows, columns = (dice.arrays.integers(0, side - size, int(count * share)) for side in sheet.pixels.shape)
        for down, across in np.ndindex(size, size):
            sheet.pixels[rows + down, columns + across] = dice.randint(0, 90)


def edge_marks(sheet: Sheet, dice: Dice, hand: Hand) -> None:
    """Punch holes, timing marks and registration marks, down one side or along the top."""
    kind = dice.pick({"holes": 4, "timing": 4, "corner": 3})
    half = np.array([dice.uniform(8, 24), dice.uniform(4, 12)]) if kind == "timing" else np.full(2, dice.uniform(9, 28))
    step = half[1] * dice.uniform(3.5, 7) if kind == "timing" else dice.uniform(350, 700)
    inset, tone, hollow, target = dice.uniform(25, 70), dice.uniform(0, 70), dice.chance(0.35), dice.chance(0.2)
    ring = dice.choice((SQUARE, ellipse(0, 0, 1)))
    level, far = dice.chance(0.25), dice.chance(0.4)
    length, breadth = (sheet.width, sheet.height) if level else (sheet.height, sheet.width)
    for along in np.arange(dice.uniform(30, 150), length, step):
        centre = np.array([breadth - inset if far else inset, along])[:: -1 if level else 1]
        (x, y), (half_width, half_height) = centre, half[:: -1 if level else 1]
        if not _is_clear(sheet, x, y, 2.2 * half.max()):
            continue
        if kind != "timing" or dice.chance(0.1):
            sheet.decoys.append((x, y))
        if kind == "holes":
            sheet.shape(ellipse(x, y, half_width), dice.uniform(120, 190) if hollow else tone)
            if hollow:  # only the shadow of its rim shows
                sheet.shape(ellipse(x + 2, y + 2, half_width - 1), 248)
        elif kind == "corner" and target:
            for share, shade in ((1, tone), (0.75, 255), (0.5, tone), (0.25, 255)):
                sheet.shape(ring * half_width * share + [x, y], shade)
        else:
            sheet.fill((x - half_width, y - half_height, x + half_width, y + half_height), tone)


MISHAPS = {
    signature: 0.14, note: 0.3, stray_line: 0.1, stamp: 0.08,
    watermark: 0.1, highlighter: 0.08, fold: 0.12, show_through: 0.1,
    stain: 0.04, speckle: 0.15, edge_marks: 0.25,
}  # fmt: skip
REPEATED = (note, highlighter, fold, stray_line)
