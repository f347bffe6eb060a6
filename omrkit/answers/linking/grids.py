"""Captions that are not beside their boxes: column headings, text above or below, and letters in bubbles."""

from functools import cache
from itertools import pairwise, takewhile

from omrkit.answers.linking.bubbles import link_letters, link_lone_letters
from omrkit.answers.linking.sheet import Option, Sheet
from omrkit.answers.linking.wording import asks, caption_text, is_answer, is_label
from omrkit.answers.text.phrases import Phrase

HEADING_REACH = 5.0  # em from a column's first box up to its heading
FOOT_REACH = 1.3  # em from a box to a caption of its own above or below
LINE_GAP = 0.65  # em between the lines of a heading
TIGHT = 1.3  # em; text this near to a box's side is probably its caption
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
        above = [_heading(sheet, option, run) for option in run]
        below = [_footing(sheet, option, run) for option in run]
        headings = below if _better_below(run, above, below) else above
        found = [lines for lines in headings if lines]
        if mirrored and not all(is_answer(lines[0].text) for lines in found):
            continue
        if len(found) >= 2 and (2 * len(found) >= len(run) or (headings[0] and headings[-1])):
            for option, lines in zip(run, headings, strict=True):
                _set(sheet, option, lines)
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
    _link_write_ins(sheet)


def _has_ends(sheet: Sheet, first: Option, last: Option) -> bool:
    """Whether a run is a scale with a word at either end, as in "bad [ ] [ ] [ ] good"."""
    if not first.left or not last.right or not last.right.text or not first.left.text or asks(first.left.text):
        return False
    gaps = first.x0 - first.left.x1, last.right.x0 - last.x1
    return (
        max(gaps) < SCALE_END * sheet.em and abs(gaps[0] - gaps[1]) < 1.5 * sheet.em and first.left not in sheet.owners
    )


def _link_write_ins(sheet: Sheet) -> None:
    """Caption a box that is followed by a line to write on, with the words under that line."""
    em = sheet.em
    for option in sheet.options:
        if option.side or (option.left and option.x0 - option.left.reach < TIGHT * em):
            continue
        under = (
            line for line in sheet.phrases(option.bottom, option.bottom + 1.5 * em) if 0 < line.x0 - option.x1 < em
        )
        line = next(under, None)
        written = option.right and option.right.x0 - option.x1 < 3 * em
        if not line or (written and option.right and line.size > 0.8 * option.right.size and option.right is not line):
            continue
        top, bottom = option.middle, line.top + em / 5
        blank = sheet.rules.level(line.x0 + em / 2, top, line.x1 + em, bottom)
        if blank and not sheet.rules.level(option.x0, top, line.x1, bottom):
            option.side, option.is_whole = "right", True
            sheet.take(option, [line])


def link_loners(sheet: Sheet) -> None:
    """Caption the boxes that have nothing close beside them."""
    for option in sheet.options:
        if option.side:
            continue
        if line := _on_next_line(sheet, option):
            option.side, option.is_whole = "right", True
            sheet.take(option, [line])
            continue
        over = option.over
        if over and over.side == "column" and over.lines and _is_clear(sheet, over, option):
            _set(sheet, option, over.lines)
            continue
        near = [lines for lines in (_heading(sheet, option, [option]), _footing(sheet, option, [option])) if lines]
        lines = min(near, key=lambda lines: _distance(option, lines), default=[])
        close = bool(lines) and _distance(option, lines) < FOOT_REACH * sheet.em and lines[0] not in sheet.owners
        left = (
            option.left if option.left not in sheet.owners and option.left and not is_label(option.left.text) else None
        )
        corner = [] if close or (left and option.x0 - left.reach < 3 * sheet.em) else _at_corner(sheet, option)
        if corner:
            option.side, option.is_whole = "left" if corner[0].x0 < option.x0 else "right", True
            sheet.take(option, corner)
        elif close and (not left or is_answer(lines[-1].text) or not option.under):
            _set(sheet, option, lines)
        elif left and not (option.after and option.after.left is None):
            option.side = "left"
            sheet.take(option, [left])
        elif (right := option.right) and right not in sheet.owners and _lists_far_right(option, right):
            option.side = "right"
            sheet.take(option, [right])


def _on_next_line(sheet: Sheet, option: Option) -> Phrase | None:
    """The caption of a box that ends a line of running options, which has been wrapped away from it."""
    before = option.before
    if not before or before.side != "right" or option.after or option.x0 - before.end > 2 * sheet.em:
        return None
    while before.before:
        before = before.before
    for line in sheet.phrases(option.bottom, option.bottom + 1.7 * sheet.em):
        if abs(line.x0 - before.x0) < 2 * sheet.em and line.x1 - line.x0 < 15 * sheet.em and line not in sheet.owners:
            return None if sheet.rules.level(line.x0 - sheet.em / 3, option.bottom, line.x1, line.top) else line
    return None


def _at_corner(sheet: Sheet, option: Option) -> list[Phrase]:
    """A short text that all but touches a corner of the box."""
    em = sheet.em
    near = [
        line
        for line in sheet.phrases(option.top - em, option.bottom + em)
        if max(option.x0 - line.x1, line.x0 - option.x1) < em and (line.x1 < option.centre or line.x0 > option.centre)
    ]
    return [
        line for line in near if line not in sheet.owners and line.x1 - line.x0 < 12 * em and not is_label(line.text)
    ][:1]


def _lists_far_right(option: Option, right: Phrase) -> bool:
    """Whether a box is one of a list whose captions all stand far off, in a column."""
    fellows = (other.right for other in (option.over, option.under) if other and not other.after)
    return (
        not option.after
        and not is_label(right.text)
        and any(line and abs(line.x0 - right.x0) < right.size for line in fellows)
    )


def _set(sheet: Sheet, option: Option, lines: list[Phrase]) -> None:
    option.side = "column"
    sheet.take(option, lines)
    option.caption = caption_text(lines)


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


def _distance(option: Option, lines: list[Phrase]) -> float:
    return max(option.top - lines[-1].bottom, lines[0].top - option.bottom)


def _better_below(run: list[Option], above: list[list[Phrase]], below: list[list[Phrase]]) -> bool:
    if sum(map(bool, below)) != sum(map(bool, above)):
        return sum(map(bool, below)) > sum(map(bool, above))
    pairs = [(option, up, down) for option, up, down in zip(run, above, below, strict=True) if up and down]
    if any(option.over and option.over.lines == up and up[0].middle < option.over.top for option, up, _ in pairs):
        return False
    return any(_distance(option, down) < _distance(option, up) for option, up, down in pairs[:1])


def _is_clear(sheet: Sheet, upper: Option, lower: Option) -> bool:
    between = takewhile(lambda line: line.middle > upper.bottom, sheet.upwards(lower.top, lower.x0, lower.x1))
    return all(line.x1 - line.x0 < 1.5 * lower.size and len(line.text) < 2 for line in between)  # stray marks


def _heading(sheet: Sheet, option: Option, run: list[Option]) -> list[Phrase]:
    over = option.over
    inherited = over.lines if over and over.side == "column" and over.lines and over.lines[0].middle < over.top else []
    if inherited and over and _is_clear(sheet, over, option):
        return inherited
    slack = option.size / 2
    for turned in sheet.turned:
        if (
            turned.x0 - slack < option.centre < turned.x1 + slack
            and 0 < option.middle - turned.bottom < HEADING_REACH * sheet.em
        ):
            return [turned]
    lines: list[Phrase] = []
    for phrase in sheet.upwards(option.top, option.x0 - slack / 2, option.x1 + slack / 2):
        if lines and lines[0].bottom - phrase.bottom > (1 + LINE_GAP) * max(phrase.size, lines[0].size):
            break
        far = not lines and option.top - phrase.bottom > HEADING_REACH * sheet.em
        part = _share_of(phrase, option, run)
        if not part or (far and not (part.x1 - part.x0 < 3 * part.size and is_answer(part.text))):
            break
        if lines and (
            is_answer(lines[0].text) or sheet.rules.level(option.x0, phrase.bottom, option.x1 + slack, lines[0].top)
        ):
            break
        lines.insert(0, part)
    return lines or inherited


def _footing(sheet: Sheet, option: Option, run: list[Option]) -> list[Phrase]:
    lines: list[Phrase] = []
    floor = option.under.top if option.under else option.bottom + 8 * sheet.em
    for phrase in sheet.phrases(option.bottom, floor):
        if phrase.x0 > option.x1 or phrase.x1 < option.x0:
            continue
        gap = phrase.top - (lines[-1].bottom if lines else option.bottom)
        if gap > (LINE_GAP if lines else FOOT_REACH) * phrase.size or not (part := _share_of(phrase, option, run)):
            break
        lines.append(part)
    return lines


def _share_of(phrase: Phrase, option: Option, run: list[Option]) -> Phrase | None:
    """The part of a phrase that heads one column of a run. None for running text that happens to pass there."""
    step = max((later.centre - earlier.centre for earlier, later in pairwise(run)), default=10 * phrase.size)
    within = run[0].centre - step <= phrase.x0 and phrase.x1 <= run[-1].centre + step
    covered = [other for other in run if phrase.x0 - other.size / 2 < other.centre < phrase.x1 + other.size / 2]
    if len(covered) < 2:
        return phrase if within and covered in ([], [option]) and phrase.text else None
    if not within and phrase.x1 - phrase.x0 > 2.5 * step * len(run):
        return None
    words = phrase.words
    offsets = [[abs((word.x0 + word.x1) / 2 - other.centre) for other in covered] for word in words]
    columns = [covered[row.index(min(row))] if min(row) < step / 2 else None for row in offsets]
    mine = [at for at, other in enumerate(columns) if other is option]
    if not mine or not set(covered) <= set(columns):
        return None
    cuts = [b.x0 - a.x1 for (a, one), (b, other) in pairwise(zip(words, columns, strict=True)) if one is not other]
    heads = [(word, min(row)) for word, row, column in zip(words, offsets, columns, strict=True) if column]
    word_each = len(heads) == len(covered) and all(
        offset < step / 4 and not word.text.islower() for word, offset in heads
    )
    return phrase.part(mine[0], mine[-1] + 1) if word_each or (within and min(cuts) > 0.4 * phrase.size) else None
