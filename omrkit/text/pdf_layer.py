"""The phrases of a PDF page's own text."""

import math
from bisect import bisect

import numpy as np

from omrkit.geometry import Floats, Transform, carried, centres
from omrkit.reading.page import Raster
from omrkit.text.pdf_characters import Characters
from omrkit.text.pdf_runs import LEADER_GAP, SMALL_TYPE, SUPERSCRIPTS, WORD_GAP, WordRun, clear_of_boxes, runs_of
from omrkit.text.phrases import ASCENT, PHRASE_GAP, TOKEN, PageText, Phrase, Word
from omrkit.text.rules import Rules
from omrkit.text.skew import deskewing


def pdf_text(characters: Characters, from_pdf: Transform, page_boxes: Floats, raster: Raster) -> PageText:
    """The text of a page that has some. `from_pdf` maps user space to page coordinates."""
    spans = [match.span() for match in TOKEN.finditer(characters.text)]
    sample = [start for start, _ in spans[:: len(spans) // 15 + 1]]
    to_upright, is_scan = _upright(characters, sample, from_pdf), characters.invisible(sample[len(sample) // 2])
    if is_scan and len(page_boxes):  # OCR software lays level words over a skewed one
        to_upright = to_upright.then(deskewing(carried(page_boxes, to_upright)))
    space = from_pdf.then(to_upright)
    boxes = carried(page_boxes, to_upright)
    spans, places, within = clear_of_boxes(characters, spans, space, boxes)
    rules = Rules(raster.pixels, raster.to_page.then(to_upright).inverse())
    runs, turned = runs_of(characters, spans, places, space)
    phrases = _phrases(runs, characters, boxes, rules) + turned
    return PageText(to_upright, phrases, lambda index: within.get(index, ""), rules, is_exact=not is_scan)


def _upright(characters: Characters, sample: list[int], from_pdf: Transform) -> Transform:
    _, directions, _ = characters.baselines(sample, from_pdf)
    angles = np.degrees(np.arctan2(directions[:, 1], directions[:, 0]))
    agreeing = (np.abs((angles - angles[:, None] + 180) % 360 - 180) < 2).sum(1)
    return Transform.rotation(-float(angles[agreeing.argmax()]))


def _phrases(runs: list[WordRun], characters: Characters, boxes: Floats, rules: Rules) -> list[Phrase]:
    lines: list[list[WordRun]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if lines and run.baseline - lines[-1][-1].baseline < 0.2 * min(run.size, lines[-1][-1].size):
            lines[-1].append(run)
        else:
            lines.append([run])
    middles = sorted(centres(boxes)[:, ::-1].tolist())
    phrases: list[Phrase] = []
    for line in lines:
        last: Phrase | None = None
        for run in sorted(line, key=lambda run: run.x0):
            top = run.baseline - ASCENT * run.size
            gap = (run.x0 - last.reach) / max(run.size, last.size) if last else math.inf
            if run.filler:
                if last and gap < LEADER_GAP:
                    _drop_first_dot(last, run)
                    last.reach = max(last.reach, run.x1)
            elif last and gap < -0.5 and run.words[0].text in (word.text for word in last.words):
                continue  # printed twice, to look bold
            elif last and last.reach == last.x1 and gap < PHRASE_GAP and not _parted(last, run, middles, rules):
                _extend(last, run, touching=abs(gap) < 0.08)
            else:
                last = Phrase(
                    run.x0, top, run.x1, top + run.size, run.words.copy, characters.weight(run.first), order=run.first
                )
                phrases.append(last)
    return _with_superscripts(phrases)


def _drop_first_dot(phrase: Phrase, leader: WordRun) -> None:
    """The first dot of a spaced leader stands hard against the last word."""
    word, is_spaced = phrase.words[-1], leader.words[0].text == "." and len(leader.words) > 1
    if phrase.reach == phrase.x1 and is_spaced and word.text.count(".") == 1:
        phrase.words[-1] = word._replace(text=word.text.removesuffix("."))


def _parted(last: Phrase, run: WordRun, middles: list[list[float]], rules: Rules) -> bool:
    if abs(last.top + ASCENT * last.size - run.baseline) > 0.3 * run.size or run.x0 < last.x1 - run.size:
        return True
    if run.x0 - last.x1 < WORD_GAP * run.size:
        return False
    on_line = middles[bisect(middles, [last.top]) : bisect(middles, [last.bottom])]
    if any(last.x1 < x < run.x0 for _, x in on_line):
        return True
    return bool(rules.plumb((last.top + last.bottom) / 2, last.x1, run.x0))


def _extend(phrase: Phrase, run: WordRun, touching: bool) -> None:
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
            fits = small.size < SMALL_TYPE * host.size and host.top < small.bottom < host.bottom
            if fits and host.x0 < small.x0 < host.x1 + 0.2 * host.size:
                at = max(place for place, word in enumerate(host.words) if word.x0 < small.x0)
                word, ending = host.words[at], small.words[0].text
                ending = ending.translate(SUPERSCRIPTS) if word.text[-1:].isdigit() else ending
                host.words[at] = Word(word.text + ending, word.x0, small.x1)
                host.x1 = max(host.x1, small.x1)
                raised.add(index)
                break
    return [phrase for index, phrase in enumerate(phrases) if index not in raised]
