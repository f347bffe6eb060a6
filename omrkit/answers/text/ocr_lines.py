"""Lines on an upright picture: parted at their wide gaps by ink alone, and read when asked for."""

from functools import partial

import cv2
import numpy as np

from omrkit.answers.text.ocr_models import LINE_HEIGHT, Letter, OcrModels
from omrkit.answers.text.phrases import FILLER, NO_TEXT, PHRASE_GAP, TOKEN, Phrase, Word
from omrkit.geometry import Box, Pixels

LEAST_CONTRAST = 25  # grey levels between print and its paper
LEAST_CONFIDENCE = 0.6  # a phrase that is read with less is left out
BUBBLE_CONFIDENCE = 0.7
LONG_LINE = 8  # heights; from here a line is squeezed, which the reader bears well and which saves time in proportion
SQUEEZE = 0.8
WIDEST_LINE = 3200  # px given to the reader


class LineReader:
    def __init__(self, upright: Pixels, models: OcrModels) -> None:
        self._pixels, self._models = upright, models

    def phrases(self, line: Box, size: float) -> list[Phrase]:
        x0, top, _, bottom = line
        ink = _ink(self._crop(line))
        if not ink.any():
            return []
        quarter = len(ink) // 4
        inked = ink[quarter : len(ink) - quarter].any(0) & ~_rule_columns(ink)
        columns = np.flatnonzero(inked)
        middle, phrases = (top + bottom) / 2, []
        for piece in np.split(columns, np.flatnonzero(np.diff(columns) > 1.15 * PHRASE_GAP * size) + 1):
            if len(piece) > 1:
                start, stop = round(x0) + int(piece[0]), round(x0) + int(piece[-1]) + 1
                place = (max(0, start - size / 4), top, stop + size / 4, bottom)
                read = partial(self._words, place, (start, stop))
                phrases.append(
                    Phrase(start, middle - size / 2, stop, middle + size / 2, read, partial(self._weight, place))
                )
        return phrases

    def turned_phrase(self, line: Box) -> Phrase:
        def read() -> list[Word]:
            letters = max((self._letters(np.rot90(self._crop(line), turns)) for turns in (1, 3)), key=_confidence)
            text = "".join(letter.text for letter in letters)
            return [Word(text, line[0], line[2])] if _confidence(letters) >= LEAST_CONFIDENCE else []

        return Phrase(*line, read, lambda: 1, turned=True)

    def confidence(self, line: Box, turns: int) -> float:
        """How well a line reads after so many quarter turns."""
        return _confidence(self._letters(np.rot90(self._crop(line), turns)))

    def bubble(self, picture: Pixels) -> str:
        """The letters within a box's outline."""
        ink = _ink(picture)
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
        clean = np.where(
            cv2.dilate(kept.astype(np.uint8), np.ones((3, 3), np.uint8)), picture, np.quantile(picture, 0.8)
        )
        letters = [letter for letter in self._letters(clean.astype(np.uint8)) if letter.text.isalnum()]
        text = "".join(letter.text for letter in letters)
        if len(text) > 3 or _confidence(letters) < BUBBLE_CONFIDENCE:
            return ""
        return text.upper() if text in "cosuvwz" else text  # alone, these look the same in either case

    def _crop(self, place: Box) -> Pixels:
        x0, top, x1, bottom = map(round, place)
        return self._pixels[top:bottom, x0:x1]

    def _letters(self, picture: Pixels) -> list[Letter]:
        height, width = picture.shape
        if min(height, width) < 2:
            return []
        stretch = LINE_HEIGHT / height * (SQUEEZE if width > LONG_LINE * height else 1)
        size = (min(max(round(width * stretch), 8), WIDEST_LINE), LINE_HEIGHT)
        line = cv2.resize(np.ascontiguousarray(picture), size, interpolation=cv2.INTER_CUBIC)
        line = cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX)
        margin = LINE_HEIGHT // 6
        padded = np.pad(np.asarray(line, np.uint8), ((0, 0), (margin, margin)), constant_values=int(np.median(line)))
        return [letter._replace(x=(letter.x - margin) * width / size[0]) for letter in self._models.read(padded)]

    def _words(self, place: Box, inked: tuple[float, float]) -> list[Word]:
        letters = self._letters(self._crop(place))
        if _confidence(letters) < LEAST_CONFIDENCE:
            return []
        half_letter = (place[3] - place[1]) / 5
        words = []
        for token in TOKEN.finditer("".join(letter.text[0] for letter in letters)):
            text = NO_TEXT.sub("", token[0])
            if text and not FILLER.fullmatch(text):
                x0, x1 = place[0] + letters[token.start()].x, place[0] + letters[token.end() - 1].x
                words.append(Word(text, max(inked[0], x0 - half_letter), min(inked[1], x1 + half_letter)))
        return words

    def _weight(self, place: Box) -> float:
        """The mean width of the strokes, as their area over half their outline."""
        ink = _ink(self._crop(place))
        return 2 * int(ink.sum()) / max(1, int(np.diff(ink, axis=0).sum()) + int(np.diff(ink, axis=1).sum())) + 1e-6


def _ink(picture: Pixels) -> np.ndarray:
    """Which pixels are print, be it dark on light or light on dark."""
    if not picture.size or int(picture.max()) - int(picture.min()) < LEAST_CONTRAST:
        return np.zeros(picture.shape, bool)
    dark = picture <= cv2.threshold(picture, 0, 255, cv2.THRESH_OTSU)[0]
    return ~dark if dark.mean() > 0.62 else dark


def _rule_columns(ink: np.ndarray) -> np.ndarray:
    """The columns of a line's picture that a table's rule runs through."""
    return ink.mean(0) > 0.95


def _confidence(letters: list[Letter]) -> float:
    printed = [letter.confidence for letter in letters if letter.text != " "]
    return sum(printed) / len(printed) if printed else 0.0
