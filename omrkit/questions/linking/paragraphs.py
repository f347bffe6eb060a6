"""Which lines go on from which."""

from omrkit.questions.linking.sheet import Sheet
from omrkit.questions.linking.wording import NUMBER_GAP, ends_sentence, is_answer, is_label, starts_item, starts_midway
from omrkit.text.phrases import Phrase, is_unspaced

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
    midway = runs_on(upper, lower) and not upper.text.endswith((":", "?"))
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


def runs_on(upper: Phrase, lower: Phrase) -> bool:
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
