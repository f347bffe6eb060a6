"""Which lines go on from which: captions and prompts that are wrapped."""

from dataclasses import replace
from itertools import pairwise

from omrkit.answers.linking.sheet import Option, Sheet
from omrkit.answers.linking.wording import (
    NUMBER_GAP,
    asks,
    ends_sentence,
    is_answer,
    is_label,
    starts_item,
    starts_midway,
)
from omrkit.answers.text.phrases import Phrase, is_unspaced

LINE_PITCH = 1.5  # em between the lines of a paragraph, at most
LOOSE_PITCH = 2.1  # the same, where the words show that a sentence goes on
INDENT = 2.6  # em by which a paragraph's first line may differ from the rest
LONG_LINE = 18  # em; a shorter line that ends a sentence ends its paragraph too
WEIGHT_STEP = 1.25  # the ratio of stroke widths that tells bold from regular
MOST_LINES = 12


def goes_on(sheet: Sheet, upper: Phrase, lower: Phrase) -> bool:
    """Whether `lower` is the next line of the paragraph that `upper` is in."""
    size = max(upper.size, lower.size)
    pitch = (lower.middle - upper.middle) / size
    ratio = size / min(upper.size, lower.size)
    if not 0.7 < pitch < LOOSE_PITCH or ratio > 1.25 * sheet.text.size_tolerance or not upper.text or not lower.text:
        return False
    midway = _runs_on(upper, lower) and not upper.text.endswith((":", "?"))
    aside = lower.text[0] == "(" and not starts_item(lower.text)
    if (pitch > LINE_PITCH and not midway) or starts_item(lower.text) or is_answer(upper.text):
        return False
    x0, x1 = max(upper.x0, lower.x0), min(upper.x1, lower.x1)
    top, bottom = upper.bottom - size / 10, lower.top + size / 5
    # An underline ends where its words do, and a table's rule does not.
    if sheet.rules.level(x0, top, max(x1, x0 + 2 * size), bottom) and (
        sheet.rules.level(x0 - size / 3, top, x1, bottom) or sheet.rules.level(x0, top, upper.x1 + size, bottom)
    ):
        return False
    if upper.reach > upper.x1 + 2 * size and (lower.size < 0.9 * upper.size or not midway):
        return False  # what stands under a blank says what to write on it
    if midway and pitch <= LINE_PITCH and not ends_sentence(upper.text):
        return True
    if aside:
        return lower.x0 < upper.x0 + INDENT * size
    if ratio > sheet.text.size_tolerance or not _is_full(sheet, upper, lower):
        return False
    if midway:
        return True
    long = upper.x1 - upper.x0 > LONG_LINE * size
    if ends_sentence(upper.text) and (not long or upper.text.endswith(("?", "？"))):
        return False
    if lower.text.endswith(":") and lower.reach > lower.x1:
        return False
    weights = upper.weigh(), lower.weigh()
    return max(weights) < WEIGHT_STEP * min(weights) or (long and weights[0] > weights[1])


def _runs_on(upper: Phrase, lower: Phrase) -> bool:
    """Whether the words show that a sentence goes on. Chinese has no capitals, but its long lines break anywhere."""
    if starts_midway(lower.text):
        return True
    long = upper.x1 - upper.x0 > LONG_LINE * upper.size
    return long and is_unspaced(upper.text[-1:]) and is_unspaced(lower.text[:1]) and not ends_sentence(upper.text)


def _is_full(sheet: Sheet, upper: Phrase, lower: Phrase) -> bool:
    """Whether the first word of `lower` had no room on the line above, judging by the lines around."""
    size = upper.size
    around = sheet.phrases(upper.middle - 4 * size, lower.middle + 3 * size)
    wall = min(
        (
            other.x0
            for other in around
            if other.x0 > max(upper.x1, lower.x1) and abs(other.middle - upper.middle) < 1.5 * size
        ),
        default=1e9,
    )
    margin = max(other.x1 for other in [upper, lower, *around] if abs(other.x0 - lower.x0) < size and other.x1 < wall)
    word = lower.words[0]
    needed = size if is_unspaced(word.text[0]) else word.x1 - word.x0
    return upper.x1 + needed + 1.5 * size > margin


def line_above(sheet: Sheet, line: Phrase) -> Phrase | None:
    size = line.size
    near = sheet.phrases(line.middle - LOOSE_PITCH * size, line.middle - 0.7 * size)
    return _nearest_in_line([other for other in near if _share_margin(other, line)], line)


def line_below(sheet: Sheet, line: Phrase) -> Phrase | None:
    size = line.size
    near = sheet.phrases(line.middle + 0.7 * size, line.middle + LOOSE_PITCH * size)
    return _nearest_in_line([other for other in near if _share_margin(other, line)], line)


def _share_margin(one: Phrase, other: Phrase) -> bool:
    if min(one.x1, other.x1) <= max(one.x0, other.x0):
        return False
    size = one.size
    centred = abs(one.x0 + one.x1 - other.x0 - other.x1) < size
    return abs(one.x0 - other.x0) < INDENT * size or abs(one.x1 - other.x1) < size / 4 or centred


def _nearest_in_line(candidates: list[Phrase], line: Phrase) -> Phrase | None:
    return min(
        candidates, key=lambda other: abs(other.middle - line.middle) + abs(other.x0 - line.x0) / 10, default=None
    )


def paragraph(sheet: Sheet, line: Phrase, *, down: bool = True) -> list[Phrase]:
    """The lines around one, from the top, short of those that are a caption's."""
    lines = [line]
    while len(lines) < MOST_LINES and (upper := line_above(sheet, lines[0])) and upper not in sheet.owners:
        if is_numbered(sheet, lines[0]) or not goes_on(sheet, upper, lines[0]):
            break
        lines.insert(0, upper)
    while down and len(lines) < MOST_LINES and (lower := line_below(sheet, lines[-1])) and lower not in sheet.owners:
        if is_numbered(sheet, lower) or not goes_on(sheet, lines[-1], lower):
            break
        lines.append(lower)
    return lines


def is_numbered(sheet: Sheet, line: Phrase) -> bool:
    """Whether an item's number hangs in the margin before it."""
    if starts_item(line.text):
        return True
    if len(words := line.words) > 1 and words[0].text.isdigit() and words[1].x0 - words[0].x1 > NUMBER_GAP * line.size:
        return words[1].text[0].isupper()
    label = sheet.beside(line, line.x0, line.x0 - 3.5 * line.size)
    return (
        label is not None
        and not starts_midway(line.text)
        and label.x1 - label.x0 < 3 * line.size
        and is_label(label.text)
    )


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
    return next((line for line in near if margin < line.x0 < last.x0 and _runs_on(last, line)), None)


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
    if _runs_on(option.lines[-1], lower):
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
