"""A PDF page's characters as runs of words, clear of its boxes."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress

import numpy as np

from omrkit.geometry import Box, Floats, Transform, centres, holds, sizes
from omrkit.text.pdf_characters import Characters
from omrkit.text.phrases import FILLER, NO_TEXT, Phrase, Word
from omrkit.text.touching import touching

WORD_GAP = 0.42  # em; a wider gap may hold a box or a rule
LEADER_GAP = 2.0  # em between the dots of a spaced leader
SMALL_TYPE = 0.85  # of a word's em, under which what is raised after it is a superscript
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LINE_END_HYPHENS = str.maketrans("\x02\ufffe\xad", "---")
Span = tuple[int, int]
Turned = tuple[list[Word], Floats, Floats, float]
"""A line that is not level: its words, its two ends and its em."""


@dataclass(slots=True)
class WordRun:
    """Words that follow each other in the file and on the page."""

    x0: float
    x1: float
    baseline: float
    size: float
    words: list[Word]
    first: int  # the index of its first character
    filler: bool


def _places(characters: Characters, spans: list[Span], space: Transform) -> Floats:
    ends = characters.boxes([index for start, stop in spans for index in (start, stop - 1)], space).reshape(-1, 2, 4)
    return np.concatenate([ends[:, :, :2].min(1), ends[:, :, 2:].max(1)], axis=1)


def clear_of_boxes(
    characters: Characters, spans: list[Span], space: Transform, boxes: Floats
) -> tuple[list[Span], Floats, dict[int, str]]:
    """Words with their places, parted where a box or a jump lies within one; and the letters inside each box."""
    places = _places(characters, spans, space)
    lengths = np.array([stop - start for start, stop in spans])
    width, height = sizes(places).T
    usual = np.median(height)
    jumps = (lengths > 1) & ((width > 1.1 * lengths * height) | ((height > 1.7 * usual) & (width > height)))
    touched, pairs = defaultdict(list), touching(places, boxes)
    for word, box in zip(pairs.first.tolist(), pairs.second.tolist(), strict=True):
        touched[word].append(box)
    cores = np.concatenate([centres(boxes) - sizes(boxes) / 4, centres(boxes) + sizes(boxes) / 4], axis=1)
    suspect = jumps | np.isin(np.arange(len(places)), touching(places, cores).first)
    parts: dict[int, list[Span]] = {}
    within: dict[int, str] = {}
    for word in np.flatnonzero(suspect).tolist():
        indices = range(*spans[word])
        letters = characters.boxes(indices, space, tight=True)
        near = touched[word]
        held = holds(np.concatenate([boxes[near], np.zeros((1, 4))]), centres(letters))
        pieces = parts[word] = []
        edge = math.inf
        for index, letter, inside, box in zip(indices, letters.tolist(), held.sum(0), held.argmax(0), strict=True):
            # A box is often drawn by a glyph, while a loose rectangle may cover the first letter of a real word.
            in_word = len(indices) > 3 and characters.text[index].isalnum() and not characters.symbolic(index)
            if inside and not in_word:
                if characters.text[index].isalnum() and not characters.symbolic(index):
                    within[near[box]] = within.get(near[box], "") + characters.text[index]
                edge = math.inf
                continue
            joins = -usual < letter[0] - edge < WORD_GAP * 1.5 * usual
            pieces.append((pieces.pop()[0] if joins else index, index + 1))
            edge = letter[2]
    pieces = [piece for word in parts for piece in parts[word]]
    spans = [span for span, parted in zip(spans, suspect.tolist(), strict=True) if not parted] + pieces
    places = np.concatenate([places[~suspect], _places(characters, pieces, space)])
    order = sorted(range(len(spans)), key=spans.__getitem__)
    return [spans[word] for word in order], places[order], within


def runs_of(
    characters: Characters, spans: list[Span], places: Floats, space: Transform
) -> tuple[list[WordRun], list[Phrase]]:
    """The level runs of words, and the phrases that slant or stand on end."""
    text = _with_raised_digits(characters, space).translate(_LINE_END_HYPHENS)
    groups: list[tuple[int, bool, list[Word]]] = []
    bounds: list[tuple[float, float]] = []
    edge, level, was_filler = math.inf, math.inf, False
    for (start, stop), (x0, top, x1, bottom) in zip(spans, places.tolist(), strict=True):
        word = text[start:stop]
        filler = False
        if not word.isalnum():
            filler = bool(FILLER.fullmatch(word))
            word = word if filler or (word.isascii() and word.isprintable()) else NO_TEXT.sub("", word)
        if not word:
            continue
        height = bottom - top
        limit = (LEADER_GAP if filler else 0.8 * WORD_GAP) * height
        if filler == was_filler and abs(bottom - level) < 0.1 * height and -0.3 * height < x0 - edge < limit:
            groups[-1][2].append(Word(word, x0, x1))
        elif len(word) > 1 or filler or not characters.symbolic(start):
            if not filler and word[1:2].isupper() and characters.symbolic(start) and not characters.symbolic(start + 1):
                word, start = word[1:], start + 1  # a bullet hard against the first word
            groups.append((start, filler, [Word(word, x0, x1)]))
            bounds.append((top, bottom))
        else:
            continue
        edge, level, was_filler = x1, bottom, filler
    origins, directions, ems = characters.baselines([start for start, _, _ in groups], space)
    runs: list[WordRun] = []
    turned: list[Turned] = []
    for (start, filler, words), (top, bottom), baseline, (across, down), em in zip(
        groups, bounds, origins[:, 1].tolist(), directions.tolist(), ems.tolist(), strict=True
    ):
        if across > 5 * abs(down):
            size = em if 0.4 < em / max(bottom - top, 1e-6) < 2 else bottom - top  # Type 3 fonts state any size
            if size > 0:
                runs.append(WordRun(words[0].x0, words[-1].x1, baseline, size, words, start, filler))
        elif not filler and em > 0:
            _add_turned(turned, words, (words[0].x0, top, words[-1].x1, bottom), np.array([across, down]), em)
    return runs, [_on_its_foot(*line) for line in turned]


def _with_raised_digits(characters: Characters, space: Transform) -> str:
    """The page's text, in which $500² is not $5002."""
    text, numbers = list(characters.text), [match.span() for match in re.finditer(r"\d{2,}", characters.text)]
    _, _, ems = characters.baselines([at for start, stop in numbers for at in (start, stop - 1)], space)
    for start, stop in compress(numbers, ems[1::2] < SMALL_TYPE * ems[::2]):
        origins, _, own = characters.baselines(range(start, stop), space)
        for at in start + np.flatnonzero((own < SMALL_TYPE * own[0]) & (origins[:, 1] < origins[0, 1] - own / 5)):
            text[at] = text[at].translate(SUPERSCRIPTS)
    return "".join(text)


def _add_turned(lines: list[Turned], words: list[Word], place: Box, direction: Floats, em: float) -> None:
    """Add words that slant or stand on end to the last such line, if they go on from it."""
    along, (x0, top, x1, bottom) = direction / max(np.hypot(*direction), 1e-9), place
    middle = np.array([x0 + x1, top + bottom]) / 2
    reach = along * max(bottom - top - em * abs(along[0]), 0) / max(abs(along[1]), 0.2) / 2
    if lines and np.hypot(*(middle - reach - lines[-1][2])) < em:
        lines[-1] = (lines[-1][0] + words, lines[-1][1], middle + reach, em)
    else:
        lines.append((words, middle - reach, middle + reach, em))


def _on_its_foot(words: list[Word], start: Floats, end: Floats, em: float) -> Phrase:
    x, y = max(start.tolist(), end.tolist(), key=lambda point: point[1])
    return Phrase(x - em / 2, y - max(math.dist(start, end), em), x + em / 2, y, words.copy, 1, turned=True)
