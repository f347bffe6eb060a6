"""Reading the print on an upright picture, a piece at a time and only when asked."""

from functools import partial

import cv2
import numpy as np

from omrkit.geometry import Box, Pixels
from omrkit.text.ocr_ink import Stretch, dark_on_light, ink_of
from omrkit.text.ocr_models import LINE_HEIGHT, Letter, OcrModels
from omrkit.text.phrases import ASCENT, FILLER, NO_TEXT, TOKEN, Phrase, Word

LEAST_CONFIDENCE = 0.7  # a phrase that is read with less is left out
SECOND_TRY = 0.93  # the confidence under which a phrase is read again, wider
BUBBLE_CONFIDENCE = 0.7
STROKE_WIDTH = 9.5  # px of the reader's input a stroke: with fewer it drops letters, and time grows with more
WIDENING = (0.75, 1.5)  # the least and the most, against a line's true shape
WIDEST_LINE = 3200  # px given to the reader


class LineReader:
    def __init__(self, upright: Pixels, models: OcrModels) -> None:
        self.pixels, self._models = upright, models

    def phrase(self, stretch: Stretch, size: float) -> Phrase:
        top, read = stretch.baseline - ASCENT * size, partial(self._words, stretch, size)
        return Phrase(stretch.x0, top, stretch.x1, top + size, read, lambda: stretch.weight, stretch.reach)

    def turned_phrase(self, line: Box) -> Phrase:
        def read() -> list[Word]:
            letters = max((self._letters(np.rot90(self._crop(line), turns)) for turns in (1, 3)), key=_confidence)
            text = "".join(letter.text for letter in letters)
            return [Word(text, line[0], line[2])] if _confidence(letters) >= LEAST_CONFIDENCE else []

        return Phrase(*line, read, lambda: 1, turned=True)

    def confidence(self, line: Box, turns: int) -> float:
        """How well a line reads after so many quarter turns."""
        return _confidence(self._letters(np.rot90(self._crop(line), turns), widening=1.2))

    def bubble(self, picture: Pixels) -> str:
        """The letters within a box's outline."""
        ink = ink_of(picture)
        height, width = ink.shape
        if ink[height // 3 : -(height // 3), width // 3 : -(width // 3)].sum() < 0.01 * ink.size:
            return ""
        _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
        x0, top, across, down, _ = stats.T
        is_letter = (x0 > 0.1 * width) & (x0 + across < 0.9 * width) & (down < 0.85 * height) & (down > 0.2 * height)
        is_letter &= (top < height / 2) & (top + down > height / 2)
        kept = is_letter[labels] & ink
        if not kept.any():  # the letter touches the outline
            kept[height // 6 : -(height // 6), width // 5 : -(width // 5)] = True
        near = cv2.dilate(kept.astype(np.uint8), np.ones((3, 3), np.uint8))
        clean = np.where(near, picture, np.quantile(picture, 0.8)).astype(np.uint8)
        letters = [letter for letter in self._letters(clean) if letter.text.isalnum()]
        text = "".join(letter.text for letter in letters)
        if len(text) > 3 or _confidence(letters) < BUBBLE_CONFIDENCE:
            return ""
        return text.upper() if text in "cosuvwz" else text  # alone, these look the same in either case

    def _crop(self, place: Box) -> Pixels:
        x0, top, x1, bottom = (max(0, round(side)) for side in place)
        return self.pixels[top:bottom, x0:x1]

    def _letters(self, picture: Pixels, widening: float = 1.0) -> list[Letter]:
        height, width = picture.shape
        if min(height, width) < 2:
            return []
        size = (min(max(round(width * widening * LINE_HEIGHT / height), 8), WIDEST_LINE), LINE_HEIGHT)
        line = cv2.resize(dark_on_light(picture), size, interpolation=cv2.INTER_CUBIC)
        line = np.asarray(cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX), np.uint8)
        margin = LINE_HEIGHT // 6
        padded = np.pad(line, ((0, 0), (margin, margin)), constant_values=int(np.quantile(line[::4, ::4], 0.75)))
        return [letter._replace(x=(letter.x - margin) * width / size[0]) for letter in self._models.read(padded)]

    def _words(self, stretch: Stretch, size: float) -> list[Word]:
        size = max(size, stretch.size)
        left = max(0, stretch.x0 - size / 5)
        picture = self._crop(
            (left, stretch.baseline - 0.98 * size, stretch.x1 + size / 3, stretch.baseline + 0.32 * size)
        )
        true_width = picture.shape[1] * LINE_HEIGHT / max(1, len(picture))
        widening = float(np.clip(STROKE_WIDTH * (stretch.strokes + 3) / max(1, true_width), *WIDENING))
        letters = self._letters(picture, widening)
        if 0.4 < _confidence(letters) < SECOND_TRY:
            letters = max(letters, self._letters(picture, 1.35 * widening), key=_confidence)
        if _confidence(letters) < LEAST_CONFIDENCE:
            return []
        words = []
        for token in TOKEN.finditer("".join(letter.text[0] for letter in letters)):
            text = NO_TEXT.sub("", token[0])
            if text and not FILLER.fullmatch(text):
                x0, x1 = left + letters[token.start()].x - size / 4, left + letters[token.end() - 1].x + size / 4
                text = "I" if text in ("l", "|") else text  # one shape in most type, and only one of them is a word
                words.append(Word(text, max(stretch.x0, x0), min(stretch.x1, x1)))
        return words


def _confidence(letters: list[Letter]) -> float:
    printed = [letter.confidence for letter in letters if letter.text != " "]
    return sum(printed) / len(printed) if printed else 0.0
