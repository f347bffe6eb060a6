"""Captions that are not beside their boxes: column headings, text above or below, and letters in bubbles."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from omrkit.answers.linking.sheet import Option, Sheet
from omrkit.answers.linking.wording import caption_text, is_answer, is_label
from omrkit.answers.text.phrases import Phrase

HEADING_REACH = 5.0  # em from a column's first box up to its heading
FOOT_REACH = 1.3  # em from a box to a caption of its own above or below
LINE_GAP = 0.55  # em between the lines of a heading
TIGHT = 1.3  # em; text this near to a box's side is probably its caption
WIDEST_STEP = 16  # em between the columns of a grid
BUBBLE_VOTES = 3  # empty bubbles that are read to learn a column's letter


def link_grids(sheet: Sheet) -> None:
    """Caption the runs of boxes that have no text between them."""
    inside = cache(sheet.text.inside)
    for run in (run for row in sheet.rows for run in _bare_runs(sheet, row) if len(run) > 1):
        if _link_letters(run, inside):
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
        elif len(run) > 3:  # the text before a scale is its question, not the caption of its first box
            for option in run[: -1 if tight_right else None]:
                option.side = "column"
    _link_upright_letters(sheet, inside)


def link_loners(sheet: Sheet) -> None:
    """Caption the boxes that have nothing close beside them."""
    for option in sheet.options:
        if option.side:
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
        if close and (not left or is_answer(lines[-1].text) or not option.under):
            _set(sheet, option, lines)
        elif left and not (option.after and option.after.left is None):
            option.side = "left"
            sheet.take(option, [left])
        elif (right := option.right) and right not in sheet.owners and _lists_far_right(option, right):
            option.side = "right"
            sheet.take(option, [right])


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
    nearest = next(sheet.upwards(lower.top, lower.x0, lower.x1), None)
    return not nearest or nearest.middle < upper.bottom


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
        if lines and lines[0].top - phrase.bottom > LINE_GAP * phrase.size:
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


def _link_letters(run: list[Option], inside: Callable[[int], str]) -> bool:
    """Caption a row of bubbles by their letters. A mark hides a letter, which its column then tells."""
    above = [
        option.over.caption if option.over and option.over.side == "column" and not option.over.lines else None
        for option in run
    ]
    empty = [at for at, option in enumerate(run) if not option.checked]
    if all(above) and len(set(above)) > 1 and any(inside(run[at].index) == above[at] for at in empty[:2]):
        letters = above
    elif not any(inside(run[at].index) for at in empty[:2]):
        return False
    else:
        letters = [_voted(option, "under", inside) for option in run]
        if len(set(letters) - {None}) < 2:  # the letters may change down the page instead, as the digits of a number do
            letters = [_voted(run[0], "after", inside)] * len(run)
            below = run[0].under or run[0].over
            if not letters[0] or not below or _voted(below, "after", inside) in (None, letters[0]):
                return False
    for option, letter in zip(run, letters, strict=True):
        option.side, option.caption = "column", letter
    return True


def _voted(first: Option, direction: str, inside: Callable[[int], str]) -> str | None:
    """The letter that most of the first few empty bubbles show, going one way from a box."""
    votes: list[str] = []
    option: Option | None = first
    while option and len(votes) < BUBBLE_VOTES:
        if not option.checked:
            votes.append(inside(option.index))
        following = getattr(option, direction)
        option = following if following and abs(following.middle - option.middle) < 4 * option.size else None
    ranked = Counter(filter(None, votes)).most_common(2)
    if not ranked:
        return inside(first.index) or None if first.checked and not votes else None
    return ranked[0][0] if len(ranked) == 1 or ranked[0][1] > ranked[1][1] else None


def _link_upright_letters(sheet: Sheet, inside: Callable[[int], str]) -> None:
    """Caption lettered bubbles that have no text beside them and are not in a row."""
    for option in sheet.options:
        beside = option.right and option.right.x0 - option.x1 < 3 * sheet.em
        if not option.side and not beside and not option.checked and (letter := inside(option.index)):
            option.side, option.caption = "column", letter
