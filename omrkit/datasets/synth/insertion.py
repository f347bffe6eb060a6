"""Boxes printed among the words of a real page, so that real type alone never says that a page has none."""

import cv2
import numpy as np

from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.geometry import Box, Floats, as_boxes, centres, intersections, sizes

MIN_INK = 25  # tones under the paper nearby
LETTER_HEIGHTS = (7, 60)  # px
MAX_LETTER_WIDTH = 4  # heights: worn letters run together, and anything longer is a rule
MIN_PHRASE = 7  # letter heights across: anything shorter may be a label in a picture
MAX_PHRASE_HEIGHT = 2.4  # letter heights
MIN_PHRASES = 6
MIN_PAPER = 150  # the tone of a ground on which a dark box would be printed
FRINGE = np.array([-2, -2, 2, 2])  # px round a letter, which its blur reaches
EM = 1.1  # heights of a phrase


def insert_boxes(sheet: Sheet, rng: Rng) -> None:
    """Print a few runs of empty boxes, each down a column or along a line, in the place of the letters there."""
    letters, phrases = _letters_and_phrases(sheet)
    if len(phrases) < MIN_PHRASES:
        return
    em = EM * float(np.median(sizes(phrases)[:, 1]))
    style = BoxStyle.random(rng, em)
    for _ in range(rng.randint(1, 8)):
        before, after = em * rng.spread(0.2, 5), em * rng.spread(0.03, 0.8)
        for x, middle in _run(phrases, style.width + em, rng):
            box = (x, middle - style.height / 2, x + style.width, middle + style.height / 2)
            room = (box[0] - before, box[1], box[2] + after, box[3])
            if _clear(sheet, box, room, letters):
                style.draw(sheet, *box[:2], rng)


def _letters_and_phrases(sheet: Sheet) -> tuple[Floats, Floats]:
    """The bounds [N, 4] of each."""
    ink = cv2.adaptiveThreshold(sheet.pixels, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, MIN_INK)
    pieces = _components(ink)
    widths, heights = sizes(pieces).T
    letters = pieces[(heights < LETTER_HEIGHTS[1]) & (widths < MAX_LETTER_WIDTH * heights)]
    tall = letters[sizes(letters)[:, 1] > LETTER_HEIGHTS[0]]
    joined, height = Sheet(np.zeros_like(sheet.pixels)), np.median(sizes(tall)[:, 1]) if len(tall) else 0
    for x0, top, x1, bottom in tall.tolist():
        joined.fill((x0, top, x1 + height, bottom), 1)
    phrases = _components(joined.pixels)
    widths, heights = sizes(phrases).T
    return letters, phrases[(widths > MIN_PHRASE * height) & (heights < MAX_PHRASE_HEIGHT * height)]


def _components(mask: np.ndarray) -> Floats:
    corners, extents = np.hsplit(cv2.connectedComponentsWithStats(mask)[2][1:, :4], 2)
    return as_boxes(np.hstack([corners, corners + extents]))


def _run(phrases: Floats, min_step: float, rng: Rng) -> list[tuple[float, float]]:
    """The left side and the middle height of each box, in reading order."""
    first = rng.randrange(len(phrases))
    x, middles = phrases[first, 0] + rng.choice((0, 0, rng.uniform(0, 3))) * min_step, centres(phrases)[:, 1]
    if rng.chance(0.4):
        in_line = (phrases[:, 1] < middles[first]) & (middles[first] < phrases[:, 3])
        lefts = x + min_step * np.cumsum([0, *(rng.uniform(1.3, 5) for _ in range(rng.randint(0, 4)))])
        return [(left, middles[first]) for left in lefts if left < phrases[in_line, 2].max() - min_step]
    below = (phrases[:, 0] < x + min_step) & (phrases[:, 2] > x) & (middles >= middles[first])
    return [(x, middle) for middle in np.sort(middles[below])[: rng.randint(1, 16)]]


def _clear(sheet: Sheet, box: Box, room: Box, letters: Floats) -> bool:
    """Rub out what lies under `box` and the letters that reach into `room`, unless another box is there."""
    view, taken = sheet.view(room), as_boxes([spot.box for spot in sheet.spots])
    if not view.size or intersections(as_boxes(room), taken).any() or (paper := np.percentile(view, 80)) < MIN_PAPER:
        return False
    for bounds in [box, *letters[intersections(as_boxes(room), letters)[0] > 0]]:
        if not intersections(rubbed := as_boxes(bounds) + FRINGE, taken).any():
            sheet.fill(tuple(rubbed[0]), paper)
    return True
