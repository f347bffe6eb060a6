"""What the ink of a line tells without being read: where its words stand, how large and how bold they are."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Box, Pixels
from omrkit.text.phrases import PHRASE_GAP

MIN_CONTRAST = 25  # grey levels between print and its paper
CAPITAL = 0.72  # em from the baseline to the top of a capital
RULE_LENGTH = 2.5  # line heights; no letter has so long a stroke

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Stretch:
    """A run of print with no wide gap or rule in it, in the pixels of the upright picture."""

    x0: int
    x1: int
    top: int
    baseline: int
    reach: int
    """Where the leader or blank that follows it ends."""
    strokes: int
    """How many upright strokes its middle crosses: about two a letter."""
    weight: float

    @property
    def size(self) -> float:
        return (self.baseline - self.top) / CAPITAL


def quantiles(picture: Pixels, *shares: float) -> list[int]:
    """The tones under which such shares of the pixels lie. On a small picture np.quantile takes ten times as long."""
    tones = np.sort(picture, axis=None, kind="stable")
    return [int(tones[round(share * (len(tones) - 1))]) for share in shares]


def whitened(picture: Pixels) -> Pixels:
    """A line's picture with even, white paper and black print, whatever the light and the colours were."""
    sample = picture[:, :: picture.shape[1] // 200 + 1]
    (border,), (low, median, high) = quantiles(sample[[0, -1]], 0.5), quantiles(sample, 0.05, 0.5, 0.95)
    if high - border > 1.5 * (border - low) and high - median > median - low:
        picture = 255 - picture
    window = (2 * len(picture) + 1, 1)
    paper = cv2.blur(cv2.dilate(picture.max(0, keepdims=True), np.ones((1, len(picture) // 2 + 1))), window)
    return np.asarray(np.minimum(picture * (255 / np.maximum(paper, 1).astype(np.float32)), 255), np.uint8)


def ink_of(picture: Pixels) -> Mask:
    if not picture.size or int(picture.max()) - int(picture.min()) < MIN_CONTRAST:
        return np.zeros(picture.shape, bool)
    return picture <= cv2.threshold(picture, 0, 255, cv2.THRESH_OTSU)[0]


def stretches(pixels: Pixels, line: Box) -> list[Stretch]:
    left, above, right, below = map(round, line)
    if min(right - left, below - above) < 4:
        return []
    ink = ink_of(whitened(pixels[above:below, left:right]))
    height = len(ink)
    level_rules = cv2.morphologyEx(
        ink.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, round(RULE_LENGTH * height)), np.uint8), borderValue=0
    )
    plumb_rules = ink.mean(0) > 0.97
    letters = ink & (level_rules == 0) & ~plumb_rules
    if not (rows := _rows(letters)):
        return []
    top, baseline = rows
    body = letters[top : baseline - (baseline - top) // 4].any(0)  # above the dots of a leader
    blank = _start_of_blank(level_rules[(top + baseline) // 2 :].max(0) > 0, body, baseline - top)
    body[blank:] = False
    columns = np.flatnonzero(body)
    gaps, size = np.diff(columns), (baseline - top) / CAPITAL
    ruled = np.diff(plumb_rules.cumsum()[columns]) > 0
    pieces = np.split(columns, np.flatnonzero((gaps > 1.1 * PHRASE_GAP * size) | (ruled & (gaps > 0.4 * size))) + 1)
    low_ink = np.flatnonzero(ink[(top + baseline) // 2 : baseline + height // 6].any(0))
    found = []
    for piece, following in zip(pieces, [*pieces[1:], np.array([ink.shape[1]])], strict=True):
        start, stop = (int(piece[0]), int(piece[-1]) + 1) if len(piece) else (0, 0)
        own = letters[:, start:stop]
        if stop - start < 2 or not (own_rows := _rows(own)):
            continue
        first, last = own_rows if stop - start > 3 * size else rows
        reach = int(low_ink[low_ink < following[0]].max(initial=stop))
        middle = own[(first + 2 * last) // 3 - 1]
        outline = np.count_nonzero(np.diff(own, axis=0)) + np.count_nonzero(np.diff(own, axis=1))
        weight = 2 * np.count_nonzero(own) / max(1, int(outline))  # a stroke's area over half its outline is its width
        strokes = int(np.count_nonzero(np.diff(middle))) // 2 + 1
        reach = reach if reach > stop + size else stop
        found.append(Stretch(left + start, left + stop, above + first, above + last, left + reach, strokes, weight))
    return found


def _start_of_blank(ruled: Mask, body: Mask, capital: int) -> int:
    """Where a line to write on starts, after some print, and runs out of the picture. What is on it is no caption."""
    start = int(np.flatnonzero(~ruled).max(initial=-1)) + 1
    after_print = ruled[:start].sum() < capital and body[:start].sum() > capital
    return (
        start
        if after_print and _has_space(body[max(0, start - capital // 2) : start + capital // 2], capital)
        else len(body)
    )


def _has_space(body: Mask, capital: int) -> bool:
    return bool(np.diff(np.flatnonzero(np.r_[True, body, True])).max() > capital / 3)


def _rows(letters: Mask) -> tuple[int, int] | None:
    """The top of the capitals and the baseline, of the print in the middle of a line's picture."""
    profile = letters.sum(1)
    quarter = len(profile) // 4
    peak = quarter + int(profile[quarter : len(profile) - quarter].argmax())
    if not profile[peak]:
        return None
    faint = np.flatnonzero(profile <= 0.03 * profile[peak])
    top, bottom = int(faint[faint < peak].max(initial=-1)) + 1, int(faint[faint > peak].min(initial=len(profile)))
    baseline = top + int(np.flatnonzero(profile[top:bottom] > 0.35 * profile[peak])[-1]) + 1
    if baseline - top < 0.3 * len(profile):  # characters such as 三 have empty rows
        top, baseline = quarter, len(profile) - quarter
    return top, baseline
