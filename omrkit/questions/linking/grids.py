"""Captions for runs of boxes with no text between them: column headings, the ends of a scale, or letters inside."""

from functools import cache
from itertools import pairwise

from omrkit.questions.linking.bubbles import link_letters, link_lone_letters
from omrkit.questions.linking.headings import distance, give_heading, heading_over, heading_under
from omrkit.questions.linking.loners import TIGHT, link_write_ins
from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import asks, is_answer
from omrkit.text.phrases import Phrase

WIDEST_STEP = 16  # em between the columns of a grid
SCALE_END = 3.5  # em from a scale to the words at its ends


def link_grids(sheet: Sheet) -> None:
    """Caption the runs of boxes that have no text between them."""
    inside = cache(sheet.text.inside)
    for run in (run for row in sheet.rows for run in _bare_runs(sheet, row) if len(run) > 1):
        if link_letters(run, inside):
            continue
        first, last = run[0], run[-1]
        tight_left = first.left and first.x0 - first.left.x1 < TIGHT * sheet.em
        tight_right = last.right and last.right.x0 - last.x1 < TIGHT * sheet.em
        mirrored = len(run) == 2 and tight_left and tight_right
        above = [heading_over(sheet, option, run) for option in run]
        below = [heading_under(sheet, option, run) for option in run]
        headings = below if _better_below(run, above, below) else above
        found = [lines for lines in headings if lines]
        if mirrored and not all(is_answer(lines[0].text) for lines in found):
            continue
        if len(found) >= 2 and (2 * len(found) >= len(run) or (headings[0] and headings[-1])):
            for option, lines in zip(run, headings, strict=True):
                give_heading(sheet, option, lines)
        elif len(run) > 2 and _has_ends(sheet, first, last):
            for option in run[1:-1]:
                option.side = "column"
            first.side, last.side = "left", "right"
            for option, phrase in ((first, first.left), (last, last.right)):
                option.is_whole = True
                sheet.take(option, [phrase] if phrase else [])
        elif len(run) > 2:  # the text before a scale is its question, not the caption of its first box
            for option in run[: -1 if tight_right else None]:
                option.side = "column"
    link_lone_letters(sheet, inside)
    link_write_ins(sheet)


def _has_ends(sheet: Sheet, first: Option, last: Option) -> bool:
    """Whether a run is a scale with a word at either end, as in "bad [ ] [ ] [ ] good"."""
    if not first.left or not last.right or not last.right.text or not first.left.text or asks(first.left.text):
        return False
    gaps = first.x0 - first.left.x1, last.right.x0 - last.x1
    return (
        max(gaps) < SCALE_END * sheet.em and abs(gaps[0] - gaps[1]) < 1.5 * sheet.em and first.left not in sheet.owners
    )


def _bare_runs(sheet: Sheet, row: list[Option]) -> list[list[Option]]:
    runs = [[row[0]]]
    for earlier, later in pairwise(row):
        between = [
            phrase for phrase in (earlier.right, later.left) if phrase and earlier.top < phrase.middle < earlier.bottom
        ]
        if later.x0 - earlier.x1 < WIDEST_STEP * sheet.em and not any(phrase.text for phrase in between):
            runs[-1].append(later)
        else:
            runs.append([later])
    return runs


def _better_below(run: list[Option], above: list[list[Phrase]], below: list[list[Phrase]]) -> bool:
    if sum(map(bool, below)) != sum(map(bool, above)):
        return sum(map(bool, below)) > sum(map(bool, above))
    pairs = [(option, up, down) for option, up, down in zip(run, above, below, strict=True) if up and down]
    if any(option.over and option.over.lines == up and up[0].middle < option.over.top for option, up, _ in pairs):
        return False
    return any(distance(option, down) < distance(option, up) for option, up, down in pairs[:1])
