"""Whether each box's caption stands to its right or to its left, decided for a whole row at once."""

from itertools import pairwise

from omrkit.questions.linking.sheet import Option, Sheet, Side
from omrkit.questions.linking.wording import asks, is_answer, is_label, points_ahead, starts_midway
from omrkit.text.phrases import Phrase

# A choice's cost is in ems of gap. The rest are worth so many ems, as found on real forms.
NO_CAPTION = 11.0
LEFT_PRIOR = 2.0  # most captions stand on the right
LEFT_QUESTION = 5.0
LABEL = 7.0  # a number before or after a box counts the item
CHANGE_OF_SIDE = 4.0
NEARER_TO_OTHER = 2.5
WHOLE_ANSWER = -4.0
BEYOND_RULE = 2.5
COLUMN_VOTE = 1.2
STACK_STEP = 4  # box heights within which two boxes are items of one list
SPLIT_GAP = 0.45  # em; two spaces

_CHOICES: tuple[Side | None, ...] = ("right", "left", None)


def choose_sides(sheet: Sheet) -> None:
    """Give each box that has no caption yet the first line of the one beside it, if there is one."""
    rows = [row for whole in sheet.rows if (row := [option for option in whole if not option.side])]
    costs = {option: _costs(sheet, option) for row in rows for option in row}
    first = {option: side for row in rows for option, side in zip(row, _cheapest(row, costs), strict=True)}
    for option, cost in costs.items():
        for other in (option.over, option.under):
            if other and first.get(other) and abs(other.middle - option.middle) < STACK_STEP * option.size:
                cost[_CHOICES.index(first[other])] -= COLUMN_VOTE
    for row in rows:
        for option, side in zip(row, _cheapest(row, costs), strict=True):
            option.side = side
        for earlier, later in pairwise(row):
            _cut_off_prompts(sheet, earlier, later)
    claims = [(option, option.right if option.side == "right" else option.left) for option in costs if option.side]
    for option, phrase in sorted(claims, key=lambda claim: abs(claim[0].middle - claim[1].middle) if claim[1] else 0):
        if phrase and phrase not in sheet.owners:
            sheet.take(option, [phrase])
        else:
            option.side = None


def _costs(sheet: Sheet, option: Option) -> list[float]:
    right = left = 1e9
    walled = False
    em = max(sheet.em, option.size * 0.7)
    if (phrase := option.right) and phrase not in sheet.owners and (gap := (phrase.x0 - option.x1) / em) < NO_CAPTION:
        right = max(gap, 0) + _wording_cost(phrase, 0) + _misalignment(option, phrase)
        if (
            phrase.text.endswith(".")
            and is_label(phrase.text)
            and not sheet.beside(phrase, phrase.x1, phrase.x1 + 30 * em)
        ):
            right += LABEL
        if option.after and option.after.left is phrase and 1.5 * (option.after.x0 - phrase.x1) / em + 0.2 < gap:
            right += NEARER_TO_OTHER
        if gap > 0.6 and sheet.rules.plumb(option.x1 + em / 4, option.top, phrase.x0, option.bottom):
            right += BEYOND_RULE
            walled = True
    if (phrase := option.left) and phrase not in sheet.owners and (gap := (option.x0 - phrase.reach) / em) < NO_CAPTION:
        left = max(gap, 0) + LEFT_PRIOR + _misalignment(option, phrase)
        if left + WHOLE_ANSWER < right + CHANGE_OF_SIDE:  # or else it need not be read
            left += _wording_cost(phrase, -1) + LABEL * _only_counts(phrase, option.right)
            if points_ahead(phrase.text) and option.right and starts_midway(option.right.text) and not option.after:
                left -= LEFT_PRIOR + 1
            elif (
                phrase.text.endswith(("?", "？", ":", "：")) and not is_answer(phrase.text) and not (walled and gap < 1)
            ):
                left += LEFT_QUESTION
        if gap > 2 and _hangs_under_caption(sheet, phrase):
            left += NO_CAPTION
        if option.before and option.before.right is phrase and 1.5 * (phrase.x0 - option.before.x1) / em + 0.2 < gap:
            left += NEARER_TO_OTHER
        if gap > 0.6 and sheet.rules.plumb(phrase.reach, option.top, option.x0 - em / 4, option.bottom):
            left += BEYOND_RULE
    return [right, left, NO_CAPTION]


def _hangs_under_caption(sheet: Sheet, phrase: Phrase) -> bool:
    """Whether a phrase is a later line of the text on the right of some other box."""
    above = sheet.boxes(phrase.top - 4 * phrase.size, phrase.top)
    return any(
        box.right and abs(box.right.x0 - phrase.x0) < phrase.size / 2 and 0 < phrase.x0 - box.x1 < 2 * phrase.size
        for box in above
    )


def _only_counts(left: Phrase, right: Phrase | None) -> bool:
    """Whether the text before a box is its item's number, and not a step of a scale."""
    return is_label(left.text) and not (left.text.isalnum() and (not right or is_label(right.text)))


def _wording_cost(phrase: Phrase, nearest: int) -> float:
    if not any(map(str.isalnum, phrase.text)):
        return 1e9
    word = phrase.words[nearest].text
    return WHOLE_ANSWER if is_answer(word) and (len(phrase.words) == 1 or not word.islower()) else 0


def _misalignment(option: Option, phrase: Phrase) -> float:
    return 3 * max(0, abs(option.middle - phrase.middle) / max(option.size, phrase.size) - 0.3)


def _cheapest(row: list[Option], costs: dict[Option, list[float]]) -> list[Side | None]:
    """The cheapest sides for a row, in which no phrase serves two boxes."""
    paths: list[tuple[float, list[Side | None]]] = [
        (cost, [side]) for cost, side in zip(costs[row[0]], _CHOICES, strict=True)
    ]
    for earlier, later in pairwise(row):
        close = earlier.right is later.left
        extended = []
        for cost, side in zip(costs[later], _CHOICES, strict=True):
            totals = [total + _step(path[-1], side, close) for total, path in paths]
            best = totals.index(min(totals))
            extended.append((totals[best] + cost, [*paths[best][1], side]))
        paths = extended
    return min(paths, key=lambda path: path[0])[1]


def _step(first: Side | None, second: Side | None, close: bool) -> float:
    if first == second or not first or not second:
        return 0
    if close and first == "right":
        return 1e9
    return CHANGE_OF_SIDE if close else CHANGE_OF_SIDE / 4


def _cut_off_prompts(sheet: Sheet, earlier: Option, later: Option) -> None:
    """Part a caption from a prompt that is printed hard against it, as in "Married? Yes [ ] No [ ]"."""
    if earlier.side != later.side or not earlier.right or earlier.right is not later.left:
        return
    between = earlier.right
    if earlier.side == "left" and earlier.left and len(words := earlier.left.words) > 1:
        stops = [
            at
            for at, word in enumerate(words[:-1], 1)
            if word.text.endswith(("?", ":", "？", "：")) or word.text in "-–"
        ]
        if is_answer(between.text) and is_answer(words[-1].text):
            sheet.cut(earlier.left, len(words) - 1)
        elif stops:
            sheet.cut(earlier.left, stops[-1])
    if earlier.side == "right" and later.right and len(words := later.right.words) > 1:
        fresh = not starts_midway(words[1].text) and words[1].text[0].isalnum() and words[0].text.isalpha()
        if is_answer(between.text) and is_answer(words[0].text) and fresh:
            sheet.cut(later.right, 1)
    numbered = earlier.left.words if earlier.side == "right" and earlier.left else []
    if numbered and len(between.words) > 1 and _counts_on(numbered[-1].text, between.words[-1].text):
        sheet.cut(between, len(between.words) - 1)
        if earlier.left and len(numbered) > 1:
            sheet.cut(earlier.left, len(numbered) - 1)
    if earlier.side == "right" and between is earlier.right and len(between.words) > 1 and asks(between.text):
        gap, at = max((b.x0 - a.x1, at) for at, (a, b) in enumerate(pairwise(between.words), 1))
        if gap > SPLIT_GAP * between.size and between.words[at].text[0].isupper() and earlier.before:
            sheet.cut(between, at)


def _counts_on(first: str, second: str) -> bool:
    """Whether two texts are labels in sequence, as "(b)" and "(c)" are."""
    return (
        is_label(first)
        and not first.isdigit()
        and len(first) == len(second)
        and sum(map(ord, second)) == sum(map(ord, first)) + 1
    )
