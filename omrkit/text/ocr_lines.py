"""Reading the print on an upright picture, a piece at a time and only when asked."""

import re
from functools import partial
from itertools import pairwise
from string import ascii_uppercase
from unicodedata import normalize

import cv2
import numpy as np

from omrkit.geometry import Box, Pixels, Transform
from omrkit.text.ocr_ink import MIN_CONTRAST, Stretch, quantiles, whitened
from omrkit.text.ocr_kernels import warped
from omrkit.text.ocr_models import LINE_HEIGHT, SKIM_HEIGHT, Letter, OcrModels
from omrkit.text.phrases import ASCENT, FILLER, NO_TEXT, TOKEN, Phrase, Word, is_unspaced

MIN_CONFIDENCE = 0.7  # a phrase that is read with less is left out
SECOND_TRY = 0.93  # the confidence under which a phrase is read again, wider
LEGIBLE_SHARE = 0.7  # of the letters of a line in a script that the recogniser knows, which it reads surely
MAX_CONFIDENCE = 0.999  # only the text of a PDF is certain
BUBBLE_CONFIDENCE = 0.5
BUBBLE_CORE = 0.72  # of a bubble's width and height, within which its outline does not reach
BUBBLE_MARGIN = 1.2  # box heights in the picture of a bubble
FLAT_BOX = 1.8  # width over height
LETTER_PITCH = 1.15  # em between the middles of two letters, from which they are separate words
STROKE_WIDTH = 9.5  # px of the recogniser's input a stroke: with fewer it drops letters, and time grows with more
WIDENING = (0.75, 1.5)  # the least and the most, against a line's true shape
MARGIN = 8  # px of paper at each end of the recogniser's input
MAX_LINE_WIDTH = 3200  # px given to the recogniser
_UNLIKE_A_BOX = re.compile("[2-79A-Ha-hJ-Nk-nP-Yp-y]")


class LineReader:
    def __init__(self, upright: Pixels, models: OcrModels) -> None:
        self.pixels, self._models = upright, models

    def phrase(self, stretch: Stretch, size: float) -> Phrase:
        top, read = stretch.baseline - ASCENT * size, partial(self._words, stretch, size)
        skim = partial(read, skim=True)
        return Phrase(stretch.x0, top, stretch.x1, top + size, read, stretch.weight, stretch.reach, skim=skim)

    def turned_phrase(self, line: Box) -> Phrase:
        def read() -> list[Word]:
            letters = max((self._letters(np.rot90(self.crop(line), turns)) for turns in (1, 3)), key=_confidence)
            return _as_one_word(letters, line[0], line[2])

        return Phrase(*line, read, 1, turned=True)

    def legible_letters(self, picture: Pixels) -> int:
        """How many letters and digits read surely in a line, or 0 if most do not: some fit any script by chance."""
        letters = [own for own in self._letters(picture, rows=SKIM_HEIGHT) if own.text.isalnum()]
        sure = sum(own.confidence > SECOND_TRY for own in letters)
        return sure if sure > LEGIBLE_SHARE * len(letters) else 0

    def bubble(self, picture: Pixels, box_shape: float) -> str:
        """The letters in a square picture from `bubble_window`, of a box that is `box_shape` times as wide as high."""
        y, x = np.mgrid[-1 : 1 : len(picture) * 1j, -1 : 1 : len(picture) * 1j]
        across = min(box_shape / bubble_window(box_shape), 1.1)
        down = 1 if box_shape > FLAT_BOX else 1 / BUBBLE_MARGIN
        distance = np.hypot(x / across, y / down) / BUBBLE_CORE
        core = picture[distance < 1] if across > 0.3 else picture[:0]
        if not core.size or (contrast := quantiles(core, 0.85)[0] - int(core.min())) < MIN_CONTRAST:
            return ""
        ink = np.clip(1 - (picture - float(core.min())) / contrast, 0, 1) * np.clip((1.08 - distance) * 6, 0, 1)
        letters = [letter for letter in self._letters((255 - 255 * ink).astype(np.uint8)) if letter.text.isalnum()]
        text = normalize("NFKC", "".join(letter.text for letter in letters))
        if len(text) > 3 or not text.isascii() or _confidence(letters) < BUBBLE_CONFIDENCE:
            return ""
        return text.upper() if text in "cosuvwz" else text  # alone, these look the same in either case

    def text(self, place: Box) -> str:
        """What is surely printed at a place where no line was found."""
        letters = self._letters(self.crop(place))
        return "".join(letter.text for letter in letters).strip() if _confidence(letters) > MIN_CONFIDENCE else ""

    def sure_letters(self, picture: Pixels) -> int:
        """How many letters and digits read surely in a picture, of those that a box or a rule does not look like."""
        return sum(
            own.confidence > SECOND_TRY and bool(_UNLIKE_A_BOX.match(own.text)) for own in self._letters(picture)
        )

    def slanted_phrase(self, foot: tuple[float, float], degrees: float, length: float, size: float) -> Phrase:
        """A column's heading that slants, as if it stood on end over its lower end."""
        x, y = foot

        def read() -> list[Word]:
            level = Transform.shift(-x, -y).then(Transform.rotation(-degrees))
            level = level.then(Transform.shift(size / 2 if degrees < 0 else length + size / 2, size * 0.7))
            letters = self._letters(warped(self.pixels, level, (round(length + size), round(1.4 * size)), outside=255))
            return _as_one_word(letters, x - size / 2, x + size / 2)

        return Phrase(x - size / 2, y - length, x + size / 2, y, read, 1, turned=True)

    def crop(self, place: Box) -> Pixels:
        x0, top, x1, bottom = (max(0, round(side)) for side in place)
        return self.pixels[top:bottom, x0:x1]

    def _letters(self, picture: Pixels, widening: float = 1.0, rows: int = LINE_HEIGHT) -> list[Letter]:
        """The picture is read `rows` px high, and as wide as at LINE_HEIGHT: letters are dropped if it narrows."""
        height, width = picture.shape
        if min(height, width) < 2:
            return []
        size = (min(max(round(width * widening * LINE_HEIGHT / height), 8), MAX_LINE_WIDTH), rows)
        line = cv2.resize(whitened(picture), size, interpolation=cv2.INTER_CUBIC)
        line = np.asarray(cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX), np.uint8)
        padded = np.full((rows, size[0] + 2 * MARGIN), quantiles(line[::4, ::4], 0.75)[0], np.uint8)
        padded[:, MARGIN:-MARGIN] = line
        return [letter._replace(x=(letter.x - MARGIN) * width / size[0]) for letter in self._models.read(padded)]

    def _words(self, stretch: Stretch, size: float, skim: bool = False) -> list[Word]:
        size = max(size, stretch.size)
        left = max(0, stretch.x0 - size / 5)
        picture = self.crop(
            (left, stretch.baseline - 0.98 * size, stretch.x1 + size / 3, stretch.baseline + 0.32 * size)
        )
        true_width = picture.shape[1] * LINE_HEIGHT / max(1, len(picture))
        widening = float(np.clip(STROKE_WIDTH * (stretch.strokes + 3) / max(1, true_width), *WIDENING))
        letters = self._letters(picture, widening, SKIM_HEIGHT if skim else LINE_HEIGHT)
        if not skim and 0.4 < _confidence(letters) < SECOND_TRY:
            letters = max(letters, self._letters(picture, 1.35 * widening), key=_confidence)
        if _confidence(letters) < MIN_CONFIDENCE:
            return []
        words, letters = [], _spaced(letters, size)
        for token in TOKEN.finditer("".join(letter.text[0] for letter in letters)):
            text = NO_TEXT.sub("", token[0])
            if text and not FILLER.fullmatch(text):
                x0, x1 = left + letters[token.start()].x - size / 4, left + letters[token.end() - 1].x + size / 4
                text = "I" if text in ("l", "|") else text  # one shape in most type, and only one of them is a word
                worst = min(
                    (own.confidence for own in letters[slice(*token.span())] if own.text.isalnum()), default=0.99
                )
                words.append(Word(text, max(stretch.x0, x0), min(stretch.x1, x1), min(worst, MAX_CONFIDENCE)))
        return words


def bubble_window(box_shape: float) -> float:
    """The side of the square in which a bubble's letter is read, in box heights. A flat box's letter is the taller."""
    return BUBBLE_MARGIN * min(max(0.55 * box_shape, 1), 1.6)


def _as_one_word(letters: list[Letter], x0: float, x1: float) -> list[Word]:
    text, confidence = "".join(letter.text for letter in letters).strip(), min(_confidence(letters), MAX_CONFIDENCE)
    return [Word(text, x0, x1, confidence)] if confidence >= MIN_CONFIDENCE else []


def _spaced(letters: list[Letter], size: float) -> list[Letter]:
    """With a space between letters that stand far apart, as the headings A B C D do, and without a stray ideograph."""
    if sum(is_unspaced(own.text) for own in letters) == 1 and sum(own.text.isascii() for own in letters) > 2:
        letters = [own for own in letters if not (is_unspaced(own.text) and own.text.isalpha())]  # an icon or a mark
    if len(run := "".join(own.text for own in letters if own.text.isalnum())) > 2 and ascii_uppercase.startswith(run):
        return [spaced for own in letters if own.text.isalnum() for spaced in (own, Letter(" ", own.x, 1))]
    spaced = letters[:1]
    for last, own in pairwise(letters):
        apart = own.x - last.x > LETTER_PITCH * size and (last.text + own.text).isalnum() and own.text.isascii()
        spaced += [Letter(" ", own.x, 1), own] if apart and last.text.isascii() and not own.text.islower() else [own]
    return spaced


def _confidence(letters: list[Letter]) -> float:
    printed = [letter.confidence for letter in letters if letter.text != " "]
    return sum(printed) / len(printed) if printed else 0.0
