"""The texts that may be a box's prompt, each with a score for how much it looks like one.

Scores are on one scale with those in questions.py: 1 is a faint sign, and 5 leaves little doubt.
"""

from dataclasses import dataclass

from omrkit.questions.linking.paragraphs import WEIGHT_STEP, is_numbered, line_above, paragraph
from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import asks, is_aside, is_conjunction, is_hint, is_label, is_note, starts_midway
from omrkit.text.phrases import Phrase, joined

NEAR, FAR = 3.5, 9.0  # em between things on a row
CLOSE_ABOVE, FAR_ABOVE = 1.4, 3.2  # em of space between a prompt and the first box under it
LONGEST_STATEMENT = 3  # lines; a longer paragraph that asks nothing is seldom a prompt
TITLE_SIZE = 1.5  # em
REMARK_WORDS = 12  # a shorter statement is a heading
ASKS = 2.0
LABELS_A_BLANK = -4.0


@dataclass(frozen=True, eq=False)
class Prompt:
    lines: list[Phrase]
    score: float
    on_row: bool = False
    """Whether it stands on the row of the box that it was found for."""

    is_remark: bool = False
    """Whether it is a note or a plain statement, which may well stand in the middle of a list."""

    @property
    def x0(self) -> float:
        return min(line.x0 for line in self.lines)


def lead(sheet: Sheet, option: Option) -> Prompt | None:
    """The free text before a box on its row."""
    stop = option.before.centre if option.before else -1e9
    start, label = option.start, None
    while (line := sheet.beside(option, start, stop)) and line not in sheet.owners and line.x0 < start:
        if not is_label(line.text) and not is_conjunction(line.text):
            if label and option.side == "column" and option.before:
                break
            return _scored_lead(sheet, option, line, (start - line.reach) / sheet.em)
        label = label or (line if any(map(str.isalnum, line.text)) else None)
        start = line.x0
    return Prompt([label], 3, on_row=True) if label and option.side == "column" else None


def _scored_lead(sheet: Sheet, option: Option, line: Phrase, gap: float) -> Prompt:
    em = sheet.em
    whole = _own_rows(option, paragraph(sheet, line), line)
    gap = min(gap, (option.start - max(other.reach for other in whole)) / em + 1)
    lines = _essence(sheet, whole)
    score = 3.0 if gap < NEAR else 2.0 if gap < FAR or option.side == "column" else 1.0
    score += ASKS * _asks(lines) + LABELS_A_BLANK * (gap > NEAR and _labels_a_blank(sheet, line))
    score -= 2 * (gap > NEAR and max(line.size for line in lines) > TITLE_SIZE * em)
    x0, x1 = line.x1 + em / 4, option.start - em / 4
    middle, top, bottom = (x0 + x1) / 2, option.top - em, option.bottom + em
    if gap > 0.5 and sheet.rules.plumb(x0, top, x1, bottom):  # one rule parts two cells, and two part two frames
        frames = sheet.rules.plumb(x0, top, middle, bottom) and sheet.rules.plumb(middle, top, x1, bottom)
        score -= 2 if (frames or option.over) and not option.after and not _asks(lines) else 0.9
    if len(whole) > 2 and min(abs(end.middle - option.middle) for end in (whole[0], whole[-1], lines[-1])) > em:
        score -= 1.5 if len(whole) <= LONGEST_STATEMENT or _asks(lines) else 3
    elif starts_midway(whole[0].text) and gap > NEAR and option.side != "column":
        score -= 1
    return Prompt(lines, score, on_row=True)


def _own_rows(option: Option, lines: list[Phrase], line: Phrase) -> list[Phrase]:
    """In a grid, a paragraph without the labels of the rows above and below."""
    for other in (option.over, option.under):
        if other and other.caption == option.caption:
            theirs = [
                at for at, near in enumerate(lines) if other.top < near.middle < other.bottom and near is not line
            ]
            if theirs:
                lines = lines[theirs[-1] + 1 :] if other is option.over else lines[: theirs[0]]
    return lines or [line]


def trail(sheet: Sheet, last: Option) -> Prompt | None:
    """The free text after a run of answers, on forms that put the boxes first."""
    line = sheet.beside(last, last.end, last.after.centre if last.after else 1e9)
    if not line or line in sheet.owners or line.x0 - last.end > FAR * sheet.em or is_label(line.text):
        return None
    lines = paragraph(sheet, line)
    follows_up = line.text.casefold().lstrip("(").startswith(("if ", "si ", "se ", "wenn ", "falls "))
    score = 3.3 if line.x0 - last.end < NEAR * sheet.em else 1.5
    return Prompt(_essence(sheet, lines), score + 0.9 * _asks(lines) - 3 * follows_up, on_row=True)


def heading(sheet: Sheet, option: Option, line: Phrase, level: float) -> Prompt:
    """A line above a box, with nothing else between it and `level`."""
    em, start = sheet.em, option.start
    weight = WEIGHT_STEP * option.lines[0].weigh() if option.lines else 0
    whole = paragraph(sheet, line)
    lines = _essence(sheet, whole)
    gap = (level - line.bottom) / max(em, line.size)
    score = 2.5 if gap < CLOSE_ABOVE else 1.5 if gap < FAR_ABOVE else 0
    score += ASKS * (_asks(lines) or _asks(whole) or is_hint(whole[-1].text))
    score += 0.7 * (-NEAR * em < min(other.x0 for other in whole) - start < 1.5 * em)
    score += (
        LABELS_A_BLANK * (line.reach > line.x1 + 3 * em or _labels_a_blank(sheet, line)) * (1 - ("?" in line.text) / 2)
    )
    if max(other.x1 for other in whole) < start - em:
        score -= 1
    if is_note(whole[0].text) and not _asks(lines):
        return Prompt(lines, 0, is_remark=True)
    if len(lines) > LONGEST_STATEMENT and not _asks(lines):
        score -= 2
    if line.size < 0.8 * em and not _asks(lines):
        score -= 1
    middle = (line.bottom + level) / 2
    halves = ((line.bottom - em / 8, middle + em / 8), (middle - em / 8, level - em / 8))
    ruled = sum(sheet.rules.level(start - em / 4, top, start + 3 * em, bottom) for top, bottom in halves)
    is_remark = (
        lines[-1].text.endswith(".")
        and not _asks(whole)
        and not is_numbered(sheet, whole[0])
        and whole[0].weigh() <= weight
    )
    is_remark = is_remark and sum(len(line.words) for line in lines) > REMARK_WORDS
    return Prompt(
        lines, score - (2.5 if ruled == 2 and gap > CLOSE_ABOVE else 0.6 if ruled else 0), is_remark=is_remark
    )


def _essence(sheet: Sheet, lines: list[Phrase]) -> list[Phrase]:
    """A paragraph without the lines that only explain it; or, if it is all explanation, what it explains."""
    first = lines[0]
    if not any("?" in line.text for line in lines) and (earlier := _explained(sheet, lines)):
        lines = paragraph(sheet, earlier, down=earlier.middle > first.top)
    elif starts_midway(first.text) and (earlier := sheet.beside(first, first.x0, first.x0 - 8 * sheet.em)):
        joins = earlier not in sheet.owners and first.x0 - earlier.x1 < 1.5 * sheet.em and not is_label(earlier.text)
        lines = [earlier, *lines] if joins else lines
    ends = [at for at, line in enumerate(lines, 1) if line.text.endswith(("?", "？"))]
    lines = lines[: ends[-1]] if ends else lines
    return lines[:-1] if len(lines) > 1 and is_hint(lines[-1].text) else lines


def _explained(sheet: Sheet, lines: list[Phrase]) -> Phrase | None:
    first = lines[0]
    is_remark = is_hint(first.text) or is_aside(joined(line.text for line in lines))
    before = sheet.beside(first, first.x0, first.x0 - FAR * sheet.em) if is_remark else None
    earlier = before if before and not is_label(before.text) else line_above(sheet, first)
    if not earlier or earlier in sheet.owners or is_label(earlier.text):
        return None
    if earlier is before:
        return earlier
    if any(box.left is earlier for box in sheet.boxes(earlier.top, earlier.bottom)):
        return None
    if first.top - earlier.bottom > first.size or _labels_a_blank(sheet, earlier):
        return None
    explains = lines[-1].text.endswith((".", ".)")) and earlier.text.endswith(("?", "？"))
    return earlier if is_remark or explains else None


def _asks(lines: list[Phrase]) -> bool:
    return asks(joined(line.text for line in lines))


def _labels_a_blank(sheet: Sheet, line: Phrase) -> bool:
    """Whether a line or a frame to write in follows it. A table's rule would run under the words too."""
    size = line.size
    for top, bottom in ((line.middle, line.bottom + size / 3), (line.bottom + size / 4, line.bottom + 0.8 * size)):
        if sheet.rules.level(line.x1 + 2 * size, top, line.x1 + 4 * size, bottom):
            return not sheet.rules.level(max(line.x0, line.x1 - 3 * size), top, line.x1 + 4 * size, bottom)
    return False
