"""The numbers of an answer sheet's questions, which count on where one was misread or not found."""

import re
from collections import Counter

import numpy as np

from omrkit.geometry import Floats, sizes
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.spatial import Direction, bounds, follow, owners

VOTERS = 12  # the nearest readings, which vote for a number
MIN_VOTES = 3
MAX_STEP = 6  # between the numbers of two neighbours, where a sheet counts across its columns
MAX_PROMPT = 10  # letters; a longer prompt is no misread number
MAX_READ = 12  # rows of a stack whose numbers are read where no line was found
NUMBER_WIDTH = 3.0  # row heights before a row, in which its number stands
_NUMBER = re.compile(r"[\W一]*([^\W\d]{0,8}\.? ?)(\d{1,3})[\W一]{0,3}")  # a timing mark reads as 一
_LETTER = re.compile(r"[a-h][.)]")  # of a question's parts

Stack = dict[int, int]
"""Groups, by their places in a run of rows one under another, or of columns side by side."""


def counted_on(layout: Layout, groups: list[list[int]], prompts: list[str | None]) -> dict[int, tuple[str, float]]:
    """For each group in a numbered stack, its number and the share of the readings around it that agree."""
    numbers, places = {}, bounds(layout.boxes, groups)
    for stack in _stacks(layout, groups, places):
        seen = {at: match for at, group in stack.items() if (match := _NUMBER.fullmatch(prompts[group] or ""))}
        if (
            len(stack) >= MIN_VOTES
            and len(seen) < len(stack) / 2
            and layout.steps["right"][groups[stack[0]]].max() >= 0
        ):
            unread = [at for at in stack if at not in seen][:: len(stack) // MAX_READ + 1]
            seen |= {at: match for at in unread if (match := _read_before(layout, groups[stack[at]]))}
        read = np.array(sorted(seen), np.intp)
        values = np.array([int(seen[at][2]) for at in read.tolist()], np.intp)
        step = max(range(1, MAX_STEP + 1), key=lambda step: np.count_nonzero(np.diff(values - step * read) == 0))
        starts = dict(zip(read.tolist(), (values - step * read).tolist(), strict=True))
        for at, group in stack.items() if len(seen) >= MIN_VOTES else ():
            first = max(0, min(int(np.searchsorted(read, at)) - VOTERS // 2, len(read) - VOTERS))
            near = read[first : first + VOTERS].tolist()
            votes = Counter(starts[other] for other in near)
            start = max(votes, key=votes.__getitem__)
            if votes[own := starts.get(at, start)] >= MIN_VOTES and own in (starts.get(at - 1), starts.get(at + 1)):
                start = own  # a row was missed, or the count starts afresh
            voters = [seen[other] for other in near if starts[other] == start]
            is_named = sum(map(str.isalpha, prompts[group] or "")) >= MAX_PROMPT or _LETTER.fullmatch(
                prompts[group] or ""
            )
            if len(voters) >= MIN_VOTES and start + step * at > 0 and not is_named:
                [(prefix, _)] = Counter(match[1] for match in voters).most_common(1)
                digits = max((len(match[2]) for match in voters if match[2][0] == "0"), default=1)
                numbers[group] = f"{prefix}{start + step * at:0{digits}}", len(voters) / (len(near) + 0.5)
    return numbers


def _read_before(layout: Layout, row: list[int]) -> re.Match[str] | None:
    first = min(row, key=lambda box: layout.boxes[box, 0])
    x0, top, x1, bottom = layout.boxes[first].tolist()
    height = max(bottom - top, min(1.3, bottom - top + layout.box_gap["up"][first]))
    start = x0 - min(NUMBER_WIDTH * max(height, (x1 - x0) / 2), layout.box_gap["left"][first])
    place = np.array([start, (top + bottom - height) / 2, x0, (top + bottom + height) / 2]) * layout.em
    return _NUMBER.fullmatch(layout.read_at(tuple(place))) if layout.read_at else None


def _stacks(layout: Layout, groups: list[list[int]], places: Floats) -> list[Stack]:
    group_of = [*owners(groups).tolist(), -1]
    is_row = np.greater(*sizes(places).T).tolist()
    earlier = np.full(len(groups), -1)
    for index, group in enumerate(groups):
        way: Direction = "up" if is_row[index] else "left"
        other = group_of[layout.next_box[way][min(group, key=layout.box_gap[way].__getitem__)]]
        if (
            other not in (index, -1)
            and is_row[other] == is_row[index]
            and abs(len(groups[other]) - len(group)) <= 1 < len(group)
        ):
            earlier[index] = other
    stacks: dict[int, Stack] = {}
    for index, (top, at) in enumerate(zip(*(column.tolist() for column in follow(earlier)), strict=True)):
        stacks.setdefault(top, {}).setdefault(at, index)
    return [stack for stack in stacks.values() if 0 in stack]
