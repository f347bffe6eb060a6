"""The rest of a caption, from the line that stands beside its box."""

from dataclasses import replace
from itertools import pairwise

from omrkit.questions.linking.paragraphs import (
    INDENT,
    LINE_PITCH,
    LONG_LINE,
    MOST_LINES,
    goes_on,
    is_numbered,
    line_above,
    line_below,
    paragraph,
    runs_on,
)
from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import asks, ends_sentence, is_answer, is_label, starts_item, starts_midway
from omrkit.text.phrases import Phrase


def wrap_captions(sheet: Sheet) -> None:
    """Give each caption beside a box the rest of its lines."""
    beside = [option for option in sheet.options if option.side in ("left", "right") and not option.is_whole]
    for option in beside:  # upwards first, since a caption that grows downwards stops only at text that is taken
        if option.side == "left" and not is_answer(option.lines[0].text):
            sheet.take(option, _lines_before(sheet, option))
        elif option.side == "right":
            _cut_off_writing(sheet, option)
            sheet.take(option, _lines_over_centre(sheet, option) + option.lines)
    for option in beside:
        if not option.is_whole and not is_answer(option.lines[0].text):
            _grow(sheet, option)


def _lines_before(sheet: Sheet, option: Option) -> list[Phrase]:
    """A caption on the left, up to the line that its box is on."""
    anchor = option.lines[0]
    lines = paragraph(sheet, anchor, down=False)
    beside_box = lines[0].bottom > option.top + anchor.size / 4
    if len(lines) > 1 and not (beside_box or anchor.text[0] == "(" or starts_midway(anchor.text)):
        lines = lines if lines[-2].x1 - lines[-2].x0 > LONG_LINE * anchor.size / 2 else [anchor]
    letter = sheet.beside(lines[0], lines[0].x0, lines[0].x0 - 3 * anchor.size)
    lettered = (
        letter and letter not in sheet.owners and letter.text[:1].isupper() and letter.text[1:] in (".", ")", "、")
    )
    return [letter, *lines] if letter and lettered else lines


def _cut_off_writing(sheet: Sheet, option: Option) -> None:
    """Part a caption from what has been written on the blank after its colon."""
    line = option.lines[0]
    top, bottom, beyond = line.middle, line.bottom + line.size / 2, line.x1 + line.size
    for at, (word, following) in enumerate(pairwise(line.words), 1):
        on_blank = word.text.endswith((":", "：", ")", "$", "€")) and sheet.rules.level(
            following.x0, top, beyond, bottom
        )
        # Or a sentence ends, and a few words label a blank of their own.
        labels = word.text.endswith(".") and at > 3 and len(line.words) - at < 6 and line.text.endswith(":")
        labels = labels and (line.reach > line.x1 or sheet.rules.level(line.x1 + line.size / 3, top, beyond, bottom))
        if (on_blank and not sheet.rules.level(word.x0, top, beyond, bottom)) or (
            labels and following.text[0].isupper()
        ):
            sheet.take(option, [sheet.cut(line, at)[0]])
            option.is_whole = True
            return


def _lines_over_centre(sheet: Sheet, option: Option) -> list[Phrase]:
    """The earlier lines of a caption whose box stands at its middle instead of at its first line."""
    anchor = option.lines[0]
    upper = line_above(sheet, anchor)
    if not upper or upper in sheet.owners or abs(upper.x0 - anchor.x0) > anchor.size / 2:
        return []
    lines = paragraph(sheet, anchor)
    above = [line for line in lines[: lines.index(anchor)] if line.x0 > option.centre]
    for first, line in enumerate(above):
        balanced = any(
            abs(line.top + last.bottom - 2 * option.middle) < 0.9 * anchor.size for last in lines[lines.index(anchor) :]
        )
        earlier = line_above(sheet, line)
        pitch = lines[lines.index(line) + 1].middle - line.middle
        wrapped = earlier and line.middle - earlier.middle < 1.1 * pitch and goes_on(sheet, earlier, line)
        if (balanced or (starts_midway(anchor.text) and first == 0 and line.text[0].isupper())) and not wrapped:
            return above[first:]
    return []


def _grow(sheet: Sheet, option: Option) -> None:
    start = option.lines[-1]
    while len(option.lines) < MOST_LINES:
        last = option.lines[-1]
        if option.side == "right" and (further := _rest_of_line(sheet, last)):
            start = further if is_label(last.text) else start
            sheet.take(option, [*option.lines, further])
            continue
        whole = last if last is start else replace(last, x0=start.x0, read=last.words.copy)
        lower = line_below(sheet, whole) or _line_at_margin(sheet, option, whole)
        if (
            not lower
            or lower in sheet.owners
            or not _is_own_line(sheet, option, lower)
            or not goes_on(sheet, whole, lower)
        ):
            return
        start = lower
        sheet.take(option, [*option.lines, lower])


def _rest_of_line(sheet: Sheet, last: Phrase) -> Phrase | None:
    """What follows an item's number, or goes on with the sentence after a gap or a blank."""
    ahead = [box.x0 for box in sheet.boxes(last.top, last.bottom) if box.x0 > last.x0]
    further = sheet.beside(last, last.x1, min(ahead, default=1e9))
    if not further or further in sheet.owners or further.x0 - last.reach > 2.5 * last.size or not further.text:
        return None
    if is_label(last.text):
        return further
    if is_label(further.text):
        return None
    if sheet.rules.plumb(last.reach, last.top - last.size / 4, further.x0, last.bottom + last.size / 4):
        return None
    neighbours = (line_above(sheet, further), line_below(sheet, further))
    if (
        any(line and -2 * last.size < further.x0 - line.x0 < last.size / 4 for line in neighbours)
        and last.reach == last.x1
    ):
        return None  # it is in the next column
    if further.text.endswith(":") and last.reach > last.x1:
        return None
    return (
        further if starts_midway(further.text) or (further.text[0] == "(" and not starts_item(further.text)) else None
    )


def _line_at_margin(sheet: Sheet, option: Option, last: Phrase) -> Phrase | None:
    """The next line of a caption that runs on under its box, to the margin of the text around."""
    if option.side != "right" or ends_sentence(last.text):
        return None
    near = sheet.phrases(last.middle + 0.7 * last.size, last.middle + LINE_PITCH * last.size)
    margin = _margin(option, last.size)
    return next((line for line in near if margin < line.x0 < last.x0 and runs_on(last, line)), None)


def _margin(option: Option, size: float) -> float:
    """How far left a caption's lines may start: further if its box is in the middle of a sentence."""
    inline = (
        option.left
        and not option.before
        and option.x0 - option.left.x1 < 2 * size
        and starts_midway(option.lines[0].text)
    )
    return (option.left.x0 if inline and option.left else option.x0) - INDENT * size


def _is_own_line(sheet: Sheet, option: Option, lower: Phrase) -> bool:
    """Whether a line under a caption is not the start of something else."""
    if sheet.has_lost_box(option, lower):
        return False
    if runs_on(option.lines[-1], lower):
        return option.side == "left" or lower.x0 > _margin(option, lower.size)
    if is_numbered(sheet, lower) or (lower.x0 < option.x0 - lower.size and option.side == "right"):
        return False
    level = [box for box in sheet.boxes(lower.top, lower.bottom) if not (box.over and box.over is option.after)]
    if any(
        box is not option and box.left is lower and (asks(lower.text) or box.x0 - lower.reach < 3 * lower.size)
        for box in level
    ):
        return False
    return not (lower.text.endswith(("?", "？")) and lower.x0 < option.centre and option.side == "right")
