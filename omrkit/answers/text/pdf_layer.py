"""The phrases of a PDF page's own text."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from omrkit.answers.order import carried, skew_of_boxes
from omrkit.answers.text.pdf_characters import Characters
from omrkit.answers.text.phrases import ASCENT, FILLER, NO_TEXT, PHRASE_GAP, TOKEN, PageText, Phrase, Word
from omrkit.answers.text.rules import Rules
from omrkit.geometry import Floats, Transform, centres, holds, intersections, sizes
from omrkit.reading.page import Raster

WORD_GAP = 0.42  # em; a wider gap may hold a box or a rule
LEADER_GAP = 2.0  # em between the dots of a spaced leader
LEAST_SKEW = 0.3  # degrees

_LINE_END_HYPHENS = str.maketrans("\x02\ufffe\xad", "---")

Span = tuple[int, int]


@dataclass(slots=True)
class _Run:
    """Words that follow each other in the file and on the page."""

    x0: float
    x1: float
    baseline: float
    size: float
    words: list[Word]
    first: int  # the index of its first character
    filler: bool


def pdf_text(characters: Characters, from_pdf: Transform, page_boxes: Floats, raster: Raster) -> PageText:
    """The text of a page that has some. `from_pdf` maps user space to page coordinates."""
    spans = [match.span() for match in TOKEN.finditer(characters.text)]
    to_upright = _upright(characters, spans, from_pdf, page_boxes)
    space = from_pdf.then(to_upright)
    boxes = carried(page_boxes, to_upright)
    spans, places, within = _clear_of_boxes(characters, spans, space, boxes)
    rules = Rules(raster.pixels, raster.to_page.then(to_upright).inverse())
    runs, turned = _runs(characters, spans, places, space)
    phrases = _phrases(runs, characters, boxes, rules) + turned
    return PageText(to_upright, phrases, lambda index: within.get(index, ""), rules, size_tolerance=1.15)


def _upright(characters: Characters, spans: list[Span], from_pdf: Transform, page_boxes: Floats) -> Transform:
    sample = [start for start, _ in spans[:: len(spans) // 15 + 1]]
    _, directions, _ = characters.baselines(sample, from_pdf)
    angles = np.degrees(np.arctan2(directions[:, 1], directions[:, 0]))
    agreeing = (np.abs((angles - angles[:, None] + 180) % 360 - 180) < 2).sum(1)
    turn = Transform.rotation(-float(angles[agreeing.argmax()]))
    if not characters.invisible(sample[len(sample) // 2]):
        return turn
    skew = skew_of_boxes(carried(page_boxes, turn))  # OCR software lays level words over a skewed scan
    return turn.then(Transform.rotation(-skew)) if abs(skew) > LEAST_SKEW else turn


def _places(characters: Characters, spans: list[Span], space: Transform) -> Floats:
    ends = characters.boxes([index for start, stop in spans for index in (start, stop - 1)], space).reshape(-1, 2, 4)
    return np.concatenate([ends[:, :, :2].min(1), ends[:, :, 2:].max(1)], axis=1)


def _clear_of_boxes(
    characters: Characters, spans: list[Span], space: Transform, boxes: Floats
) -> tuple[list[Span], Floats, dict[int, str]]:
    """Words with their places, parted where a box or a jump lies within one; and the letters inside each box."""
    places = _places(characters, spans, space)
    lengths = np.array([stop - start for start, stop in spans])
    width, height = sizes(places).T
    usual = np.median(height)
    jumps = (lengths > 1) & ((width > 1.1 * lengths * height) | ((height > 1.7 * usual) & (width > height)))
    cores = np.concatenate([centres(boxes) - sizes(boxes) / 4, centres(boxes) + sizes(boxes) / 4], axis=1)
    suspect = jumps | (intersections(cores, places) > 0).any(0)
    parts: dict[int, list[Span]] = {}
    within: dict[int, str] = {}
    for word in np.flatnonzero(suspect).tolist():
        indices = range(*spans[word])
        letters = characters.boxes(indices, space, tight=True)
        held = holds(boxes, centres(letters))
        pieces = parts[word] = []
        edge = math.inf
        for index, letter, inside, box in zip(indices, letters.tolist(), held.sum(0), held.argmax(0), strict=True):
            # A box is often drawn by a glyph, while a loose rectangle may cover the first letter of a real word.
            in_word = len(indices) > 3 and characters.text[index].isalnum() and not characters.symbolic(index)
            if inside and not in_word:
                if characters.text[index].isalnum() and not characters.symbolic(index):
                    within[int(box)] = within.get(int(box), "") + characters.text[index]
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


def _runs(
    characters: Characters, spans: list[Span], places: Floats, space: Transform
) -> tuple[list[_Run], list[Phrase]]:
    """The level runs of words, and the phrases that run up or down."""
    text = characters.text.translate(_LINE_END_HYPHENS)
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
            groups.append((start, filler, [Word(word, x0, x1)]))
            bounds.append((top, bottom))
        else:
            continue
        edge, level, was_filler = x1, bottom, filler
    origins, directions, ems = characters.baselines([start for start, _, _ in groups], space)
    runs: list[_Run] = []
    turned: list[Phrase] = []
    for (start, filler, words), (top, bottom), baseline, (across, down), em in zip(
        groups, bounds, origins[:, 1].tolist(), directions.tolist(), ems.tolist(), strict=True
    ):
        if across > 5 * abs(down):
            size = em if 0.4 < em / max(bottom - top, 1e-6) < 2 else bottom - top  # Type 3 fonts state any size
            if size > 0:
                runs.append(_Run(words[0].x0, words[-1].x1, baseline, size, words, start, filler))
        elif abs(down) > 5 * abs(across) and not filler:
            _add_turned(turned, Phrase(words[0].x0, top, words[-1].x1, bottom, words.copy, lambda: 1, turned=True))
    return runs, turned


def _add_turned(phrases: list[Phrase], word: Phrase) -> None:
    last = phrases[-1] if phrases else None
    if (
        last
        and abs(last.x0 - word.x0) < word.size / 4
        and max(word.top - last.bottom, last.top - word.bottom) < word.size
    ):
        last.words.extend(word.words)
        last.top, last.bottom = min(last.top, word.top), max(last.bottom, word.bottom)
    else:
        phrases.append(word)


def _phrases(runs: list[_Run], characters: Characters, boxes: Floats, rules: Rules) -> list[Phrase]:
    lines: list[list[_Run]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if lines and run.baseline - lines[-1][-1].baseline < 0.2 * min(run.size, lines[-1][-1].size):
            lines[-1].append(run)
        else:
            lines.append([run])
    middles = centres(boxes).tolist()
    phrases: list[Phrase] = []
    for line in lines:
        last: Phrase | None = None
        for run in sorted(line, key=lambda run: run.x0):
            top = run.baseline - ASCENT * run.size
            gap = (run.x0 - last.reach) / max(run.size, last.size) if last else math.inf
            if run.filler:
                if last and gap < LEADER_GAP:
                    if (
                        last.reach == last.x1
                        and run.words[0].text == "."
                        and len(run.words) > 1
                        and last.words[-1].text.count(".") == 1
                    ):
                        last.words[-1] = last.words[-1]._replace(
                            text=last.words[-1].text.removesuffix(".")
                        )  # the leader's first dot
                    last.reach = max(last.reach, run.x1)
            elif last and gap < -0.5 and run.words[0].text in (word.text for word in last.words):
                continue  # printed twice, to look bold
            elif last and last.reach == last.x1 and gap < PHRASE_GAP and not _parted(last, run, middles, rules):
                _extend(last, run, touching=abs(gap) < 0.08)
            else:
                last = Phrase(
                    run.x0, top, run.x1, top + run.size, run.words.copy, partial(characters.weight, run.first)
                )
                phrases.append(last)
    return _with_superscripts(phrases)


def _parted(last: Phrase, run: _Run, middles: list[list[float]], rules: Rules) -> bool:
    if abs(last.top + ASCENT * last.size - run.baseline) > 0.3 * run.size or run.x0 < last.x1 - run.size:
        return True
    if run.x0 - last.x1 < WORD_GAP * run.size:
        return False
    if any(last.x1 < x < run.x0 and last.top < y < last.bottom for x, y in middles):
        return True
    return rules.plumb(last.x1, last.top, run.x0, last.bottom)


def _extend(phrase: Phrase, run: _Run, touching: bool) -> None:
    words = phrase.words
    if run.x1 - run.x0 > phrase.x1 - phrase.x0:  # the longer part gives the size
        phrase.top = run.baseline - ASCENT * run.size
        phrase.bottom = phrase.top + run.size
    if touching:
        words[-1] = Word(words[-1].text + run.words[0].text, words[-1].x0, run.words[0].x1)
    words.extend(run.words[touching:])
    phrase.x1 = phrase.reach = max(phrase.x1, run.x1)


def _with_superscripts(phrases: list[Phrase]) -> list[Phrase]:
    """Join each raised piece, as of "1st", to the phrase that it ends. The phrases come line by line."""
    raised: set[int] = set()
    for index, small in enumerate(phrases):
        if small.x1 - small.x0 > 2 * small.size:
            continue
        for host in phrases[index + 1 : index + 8]:
            fits = small.size < 0.85 * host.size and host.top < small.bottom < host.bottom
            if fits and host.x0 < small.x0 < host.x1 + 0.2 * host.size:
                at = max(place for place, word in enumerate(host.words) if word.x0 < small.x0)
                host.words[at] = Word(host.words[at].text + small.words[0].text, host.words[at].x0, small.x1)
                host.x1 = max(host.x1, small.x1)
                raised.add(index)
                break
    return [phrase for index, phrase in enumerate(phrases) if index not in raised]
