"""The text over or under a box that may head its column."""

from itertools import pairwise, takewhile

from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import caption_text, is_answer
from omrkit.text.phrases import Phrase

HEADING_REACH = 5.0  # em from a column's first box up to its heading
FOOT_REACH = 1.3  # em from a box to a caption of its own above or below
LINE_GAP = 0.65  # em between the lines of a heading


def give_heading(sheet: Sheet, option: Option, lines: list[Phrase]) -> None:
    option.side = "column"
    sheet.take(option, lines)
    option.caption = caption_text(lines)


def distance(option: Option, lines: list[Phrase]) -> float:
    return max(option.top - lines[-1].bottom, lines[0].top - option.bottom)


def is_clear(sheet: Sheet, upper: Option, lower: Option) -> bool:
    between = takewhile(lambda line: line.middle > upper.bottom, sheet.upwards(lower.top, lower.x0, lower.x1))
    return all(line.x1 - line.x0 < 1.5 * lower.size and len(line.text) < 2 for line in between)  # stray marks


def heading_over(sheet: Sheet, option: Option, run: list[Option]) -> list[Phrase]:
    over = option.over
    inherited = over.lines if over and over.side == "column" and over.lines and over.lines[0].middle < over.top else []
    if inherited and over and is_clear(sheet, over, option):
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


def heading_under(sheet: Sheet, option: Option, run: list[Option]) -> list[Phrase]:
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
