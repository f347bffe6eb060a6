"""A page's boxes and phrases, with who stands beside whom and which text has been taken."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from omrkit.geometry import Floats
from omrkit.text.phrases import PageText, Phrase

Side = Literal["left", "right", "column"]
"""Where a caption stands. A column's caption is above, below or inside its box."""


@dataclass(eq=False, slots=True)
class Option:
    """One box in upright space, and what has been linked to it."""

    index: int
    x0: float
    top: float
    x1: float
    bottom: float
    checked: bool
    before: "Option | None" = None
    after: "Option | None" = None
    over: "Option | None" = None
    """The nearest box straight above."""
    under: "Option | None" = None
    left: Phrase | None = None
    right: Phrase | None = None
    side: Side | None = None
    lines: list[Phrase] = field(default_factory=list)
    is_whole: bool = False
    """Whether its caption is known to have no more lines."""
    caption: str | None = None

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def start(self) -> float:
        """Where the box and its caption begin."""
        return min(line.x0 for line in self.lines) if self.side == "left" else self.x0

    @property
    def end(self) -> float:
        return max(line.x1 for line in self.lines) if self.side == "right" else self.x1

    @property
    def floor(self) -> float:
        """How far down the box and its caption reach."""
        return max(self.bottom, self.lines[-1].bottom) if self.lines else self.bottom

    def lines_up_with(self, other: "Option") -> bool:
        return abs(self.centre - other.centre) < 0.6 * max(self.x1 - self.x0, other.x1 - other.x0)


class Sheet:
    def __init__(self, text: PageText, boxes: Floats, checked: list[bool]) -> None:
        self.text = text
        self.rules = text.rules
        self.owners: dict[Phrase, Option] = {}
        """The box whose caption each phrase is part of."""
        self.turned = [phrase for phrase in text.phrases if phrase.turned]
        self._phrases = sorted((phrase for phrase in text.phrases if not phrase.turned), key=_middle)
        self._levels = [phrase.middle for phrase in self._phrases]
        options = (
            Option(index, x0, top, x1, bottom, checked[index])
            for index, (x0, top, x1, bottom) in enumerate(boxes.tolist())
        )
        self.options = sorted(options, key=_middle)
        self._option_levels = [option.middle for option in self.options]
        sizes = sorted(phrase.size for phrase in self._phrases) or [self.options[0].size]
        self.em = sizes[len(sizes) // 2]
        """The size of the page's usual type."""
        self.rows = self._link_rows()
        self._link_columns()
        for option in self.options:
            option.left = self.beside(
                option, option.x0 + option.size / 3, option.before.centre if option.before else -1e9
            )
            option.right = self.beside(
                option, option.x1 - option.size / 3, option.after.centre if option.after else 1e9
            )

    def phrases(self, top: float, bottom: float) -> list[Phrase]:
        """The level phrases whose middles lie between two heights, from the top."""
        return self._phrases[bisect_left(self._levels, top) : bisect_right(self._levels, bottom)]

    def boxes(self, top: float, bottom: float) -> list[Option]:
        return self.options[bisect_left(self._option_levels, top) : bisect_right(self._option_levels, bottom)]

    def upwards(self, level: float, x0: float, x1: float) -> Iterator[Phrase]:
        """The phrases above a height that reach into a strip of the page, nearest first."""
        for index in range(bisect_left(self._levels, level) - 1, -1, -1):
            if (phrase := self._phrases[index]).x1 > x0 and phrase.x0 < x1:
                yield phrase

    def beside(self, line: Option | Phrase, start: float, stop: float) -> Phrase | None:
        """The first phrase on a box's or a phrase's line, going left or right from `start` as far as `stop`."""
        reach = line.size / 2 + self.em
        best, least = None, 1e18
        for phrase in self.phrases(line.middle - reach, line.middle + reach):
            near, far = (phrase.x0, phrase.x1) if stop > start else (phrase.x1, phrase.x0)
            gap = near - start if stop > start else start - near
            overhang = max(phrase.size / 2, min(3 * phrase.size, abs(far - near) / 3) * isinstance(line, Option))
            if not -min(overhang, abs(far - near) / 2) < gap < abs(stop - start) or phrase is line:
                continue
            shared = (min(phrase.bottom, line.bottom) - max(phrase.top, line.top)) / min(phrase.size, line.size)
            if shared < (0.15 if isinstance(line, Option) else 0.6):
                continue
            if stop < start:
                gap = max(0.0, min(gap, start - phrase.reach) + gap / 100)
            cost = gap + (1 - min(shared, 1)) * (4 * phrase.size + gap) + (phrase.middle - line.middle) / 2
            if cost < least:
                best, least = phrase, cost
        return None if best and self._is_screened(line, best) else best

    def _is_screened(self, line: Option | Phrase, phrase: Phrase) -> bool:
        """Whether another box stands between the two, though a little out of line."""
        x0, x1 = min(line.x1, phrase.x1), max(line.x0, phrase.x0)
        return any(box is not line and x0 < box.centre < x1 for box in self.boxes(phrase.top, phrase.bottom))

    def has_lost_box(self, option: Option, line: Phrase) -> bool:
        """Whether a line in a box's list has a box of its own, which was not detected."""
        if option.side != "right" or abs(line.x0 - option.lines[0].x0) > line.size / 2:
            return False
        top, bottom = line.middle - option.size / 2, line.middle + option.size / 2
        beside_box = any(
            box.lines_up_with(option) for box in self.boxes(top - option.size / 2, bottom + option.size / 2)
        )
        return not beside_box and self.rules.inked(option.x0, top, option.x1, bottom)

    def take(self, option: Option, lines: list[Phrase]) -> None:
        option.lines = lines
        self.owners.update(dict.fromkeys(lines, option))

    def cut(self, phrase: Phrase, at: int) -> tuple[Phrase, Phrase]:
        """Part a phrase in two before one of its words."""
        head, tail = phrase.part(0, at), phrase.part(at)
        index = self._phrases.index(phrase, bisect_left(self._levels, phrase.middle))
        self._phrases[index : index + 1] = head, tail
        insort(self._levels, phrase.middle)
        for option in self.boxes(phrase.top - 3 * self.em, phrase.bottom + 3 * self.em):
            option.left = tail if option.left is phrase else option.left
            option.right = head if option.right is phrase else option.right
        return head, tail

    def _link_rows(self) -> list[list[Option]]:
        for option in sorted(self.options, key=lambda option: option.x0):
            reach = 0.55 * option.size
            earlier = [
                other for other in self.boxes(option.middle - reach, option.middle + reach) if other.centre < option.x0
            ]
            nearest = max(earlier, key=lambda other: other.x0, default=None)
            if nearest and not nearest.after:
                nearest.after, option.before = option, nearest
        rows = [[option] for option in self.options if not option.before]
        for row in rows:
            while row[-1].after:
                row.append(row[-1].after)
        return rows

    def _link_columns(self) -> None:
        lowest: dict[int, Option] = {}  # the last box seen in each narrow strip of the page
        strip = max(min(option.x1 - option.x0 for option in self.options), self.em) * 0.6
        for option in self.options:
            place = round(option.centre / strip)
            near = (lowest.get(place + step) for step in (-2, -1, 0, 1, 2))
            above = [other for other in near if other and other.middle < option.top and option.lines_up_with(other)]
            if above:
                option.over = max(above, key=_middle)
                option.over.under = option.over.under or option
            lowest[place] = option


def _middle(item: Option | Phrase) -> float:
    return item.middle
