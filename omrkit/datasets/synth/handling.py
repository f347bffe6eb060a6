"""What happens to paper between the printer and the scanner. None of it chooses a box."""

from dataclasses import replace

import cv2
import numpy as np

from omrkit.datasets.labelled import IGNORED, UNCHECKED
from omrkit.datasets.synth import words
from omrkit.datasets.synth.fonts import Font, family
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.pen import Pen, arc, loop
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import SQUARE, Sheet, ellipse
from omrkit.geometry import Floats

BURIED = 0.3  # of an empty box's inside: with more stray ink than this, nobody could say that it is empty


def handle(sheet: Sheet, rng: Rng, hand: Hand, roughness: float = 1.0) -> None:
    """`roughness` multiplies the chance of each mishap."""
    for region in sheet.dark_regions:
        view, ground = sheet.view(region), rng.uniform(0, 90)
        view[:] = 255 - view * ((255 - ground) / 255)
    before = sheet.pixels.copy()
    for mishap, chance in MISHAPS.items():
        if rng.chance(chance * roughness):
            for _ in range(rng.randint(1, 3) if mishap in REPEATED else 1):
                mishap(sheet, rng, hand)
    unhandled = Sheet(before)
    for spot in sheet.spots:
        added = cv2.subtract(unhandled.view(spot.box), sheet.view(spot.box)) if sheet.view(spot.box).size else None
        if spot.state == UNCHECKED and added is not None and (added > 110).mean() > BURIED:
            spot.state = IGNORED


def _somewhere(sheet: Sheet, rng: Rng) -> Floats:
    """A place on the sheet, as often as not on a box."""
    if sheet.spots and rng.chance(0.5):
        return rng.choice(sheet.spots).centre + rng.arrays.normal(0, 6, 2)
    return rng.arrays.uniform(0, [sheet.width, sheet.height])


def signature(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    (x, y), height = _somewhere(sheet, rng), rng.uniform(60, 130)
    hand.scrawl(sheet, (x - height * rng.uniform(1, 2), y - height * 0.6, x + 2 * height, y + height * 0.4), rng)


def note(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """A few words, a figure or a tick of the checker's, away from the boxes."""
    (x, y), height = rng.arrays.uniform(0, [sheet.width, sheet.height]), rng.uniform(20, 50)
    if sheet.is_clear(x + height, y, 3 * height):
        hand.write(sheet, rng.choice((words.number(rng), "0", "OK", "X", "V", "NO", "D")), x, y, height, rng)


def stray_line(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """A part struck out, or a slip of the pen."""
    middle, angle = _somewhere(sheet, rng), rng.uniform(0, np.pi)
    way = np.array([np.cos(angle), np.sin(angle)])
    stroke = arc(middle - way * rng.uniform(130, 350), middle + way * rng.uniform(130, 350), rng.gauss(0, 0.02))
    replace(hand.pen, width=min(hand.pen.width, 3.5)).draw(sheet, [stroke], rng)


def stamp(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    side = rng.randint(200, 380)
    face, fonts = Sheet.blank(side, side), family("sans")
    if rng.chance(0.5):
        for share in (0.47, rng.uniform(0.3, 0.44)):
            face.line(ellipse(side / 2, side / 2, side * share, corners=60), rng.randint(2, 5), 0, closed=True)
    else:
        face.frame((side * 0.08, side * 0.3, side * 0.92, side * 0.7), rng.randint(2, 6), 0)
    for y in (0.33, 0.5):
        text = rng.choice(("RECEIVED", "APPROVED", "COPY", "PAID", "VOID", "10 OCT 2020"))
        face.ink(Font(rng.choice(fonts) if fonts else None, 8 * (side // 64)).mask(text), side * 0.14, side * y)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(-40, 40), 1)
    x, y = _somewhere(sheet, rng) - side * rng.arrays.uniform(0.2, 0.8, 2)
    Pen(1, rng.uniform(60, 170), 0.15, 0.3).cover(
        sheet, cv2.warpAffine(255 - face.pixels, turn, (side, side)), x, y, rng
    )


def watermark(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    fonts, text = family("sans"), rng.choice(("COPY", "DRAFT COPY", "Confidential", "Do not copy", "Demo", "VOID"))
    mask = Font(rng.choice(fonts) if fonts else None, rng.choice((40, 56, 80, 120))).mask(text)
    side = mask.shape[1] + len(mask)
    turn = cv2.getRotationMatrix2D((mask.shape[1] / 2, len(mask) / 2), rng.uniform(-10, 55), 1)
    turn = turn + np.array([[0, 0, len(mask) / 2], [0, 0, mask.shape[1] / 2]])
    x, y = rng.arrays.uniform(0, [sheet.width, sheet.height])
    sheet.ink(
        np.asarray(cv2.warpAffine(mask, turn, (side, side)), np.uint8),
        x - side / 2,
        y - side / 2,
        rng.uniform(130, 225),
    )
    sheet.decoys.append((x, y))


def highlighter(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    start = _somewhere(sheet, rng) - [rng.uniform(10, 120), 0]
    stroke = arc(start, start + np.array([rng.uniform(140, 420), rng.gauss(0, 6)]), rng.gauss(0, 0.01))
    Pen(rng.uniform(18, 42), rng.uniform(170, 235), 0, 0.12).draw(sheet, [stroke], rng)


def fold(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """A crease, or the streak that dust leaves on a scan: dark, or wiping out what it crosses."""
    x, y = _somewhere(sheet, rng)
    lean = rng.gauss(0, 6)
    ends = [[0, y - lean], [sheet.width, y + lean]] if rng.chance(0.55) else [[x - lean, 0], [x + lean, sheet.height]]
    creased = Sheet.blank(sheet.width, sheet.height)
    creased.line(ends, rng.randint(1, 3), 0)
    if rng.chance(0.3):
        np.maximum(sheet.pixels, 255 - creased.pixels, out=sheet.pixels)
    else:
        sheet.ink(255 - creased.pixels, 0, 0, rng.uniform(60, 220))


def show_through(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    back = cv2.blur(255 - sheet.pixels[:, ::-1], (rng.randint(3, 6),) * 2)
    across, down = rng.uniform(-40, 40), rng.uniform(-200, 200)
    sheet.ink(np.asarray(back, np.uint8), across, down, rng.uniform(205, 243))
    ghosts = [(sheet.width - x + across, y + down) for x, y in (spot.centre for spot in sheet.spots)]
    sheet.decoys += [(x, y) for x, y in ghosts if 0 < x < sheet.width and 0 < y < sheet.height]


def stain(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    rim = loop(rng, rng.uniform(0.6, 1.1)) * rng.uniform(80, 200)
    Pen(rng.uniform(6, 30), rng.uniform(150, 225), 0.05, 0.4).draw(sheet, [rim - rim[5] + _somewhere(sheet, rng)], rng)


def speckle(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    count = int(sheet.pixels.size * rng.spread(3e-5, 1.5e-2))
    for size, share in ((1, 1), (2, 0.3), (3, 0.04)):
        rows, columns = (rng.arrays.integers(0, side - size, int(count * share)) for side in sheet.pixels.shape)
        for down, across in np.ndindex(size, size):
            sheet.pixels[rows + down, columns + across] = rng.randint(0, 90)


def toner(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """The clouds of dirt that a copier leaves, or the patches where it leaves too little."""
    height, width = sheet.pixels.shape
    grain = cv2.blur(rng.grain(height, width), (2, 2)) + 0.3 * rng.clouds(height, width, rng.uniform(30, 200))
    if rng.chance(0.5):
        sheet.pixels[grain > rng.uniform(1.1, 1.7)] = rng.randint(0, 100)
    else:
        sheet.pixels[grain > rng.uniform(0.35, 0.9)] = 255


def pen_rest(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """A speck where the pen touched the paper, too small for a mark."""
    place = _somewhere(sheet, rng)
    speck = np.array([place, place + rng.arrays.normal(0, 1.2, 2)])
    replace(hand.pen, width=min(hand.pen.width, 2.2)).draw(sheet, [speck], rng)


def edge_marks(sheet: Sheet, rng: Rng, hand: Hand) -> None:
    """Punch holes, timing marks and registration marks, down one side or along the top."""
    kind = rng.pick({"holes": 4, "tractor": 2, "timing": 4, "corner": 3})
    half = np.array([rng.uniform(8, 24), rng.uniform(4, 12)]) if kind == "timing" else np.full(2, rng.uniform(9, 28))
    step = half[1] * rng.uniform(3.5, 7) if kind == "timing" else rng.uniform(350, 700)
    if kind == "tractor":  # the holes of continuous paper, or of a spiral binding
        kind, half, step = "holes", np.full(2, rng.uniform(10, 18)), rng.uniform(50, 105)
    inset, tone, hollow, target = rng.uniform(25, 70), rng.uniform(0, 70), rng.chance(0.35), rng.chance(0.2)
    ring, shadow = rng.choice((SQUARE, ellipse(0, 0, 1))), rng.uniform(0, 2.5)
    level, far = rng.chance(0.25), rng.chance(0.4)
    length, breadth = (sheet.width, sheet.height) if level else (sheet.height, sheet.width)
    for along in np.arange(rng.uniform(30, 150), length, step):
        centre = np.array([breadth - inset if far else inset, along])[:: -1 if level else 1]
        (x, y), (half_width, half_height) = centre, half[:: -1 if level else 1]
        if not sheet.is_clear(x, y, 2.2 * half.max()):
            continue
        if kind != "timing" or rng.chance(0.1):
            sheet.decoys.append((x, y))
        if kind == "holes":
            sheet.shape(ellipse(x, y, half_width), rng.uniform(40, 190) if hollow else tone)
            if hollow:  # only the shadow of its rim shows
                sheet.shape(ellipse(x + shadow, y + shadow, half_width - 1.5), 248)
        elif kind == "corner" and target:
            for share, shade in ((1, tone), (0.75, 255), (0.5, tone), (0.25, 255)):
                sheet.shape(ring * half_width * share + [x, y], shade)
        else:
            sheet.fill((x - half_width, y - half_height, x + half_width, y + half_height), tone)


MISHAPS = {
    signature: 0.14, note: 0.3, stray_line: 0.1, stamp: 0.08,
    watermark: 0.1, highlighter: 0.05, fold: 0.12, show_through: 0.1,
    stain: 0.04, speckle: 0.15, edge_marks: 0.25, toner: 0.06, pen_rest: 0.15,
}  # fmt: skip
REPEATED = (note, pen_rest, highlighter, fold, stray_line)
