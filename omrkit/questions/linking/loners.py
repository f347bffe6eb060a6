"""Captions for the boxes that are in no grid and have nothing close beside them."""

from omrkit.questions.linking.headings import FOOT_REACH, distance, give_heading, heading_over, heading_under, is_clear
from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import is_answer, is_label
from omrkit.text.phrases import Phrase

TIGHT = 1.3  # em; text this near to a box's side is probably its caption


def link_write_ins(sheet: Sheet) -> None:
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
        if over and over.side == "column" and over.lines and is_clear(sheet, over, option):
            give_heading(sheet, option, over.lines)
            continue
        near = [
            lines for lines in (heading_over(sheet, option, [option]), heading_under(sheet, option, [option])) if lines
        ]
        lines = min(near, key=lambda lines: distance(option, lines), default=[])
        close = bool(lines) and distance(option, lines) < FOOT_REACH * sheet.em and lines[0] not in sheet.owners
        left = (
            option.left if option.left not in sheet.owners and option.left and not is_label(option.left.text) else None
        )
        corner = [] if close or (left and option.x0 - left.reach < 3 * sheet.em) else _at_corner(sheet, option)
        if corner:
            option.side, option.is_whole = "left" if corner[0].x0 < option.x0 else "right", True
            sheet.take(option, corner)
        elif close and (not left or is_answer(lines[-1].text) or not option.under):
            give_heading(sheet, option, lines)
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
