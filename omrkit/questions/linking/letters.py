"""Letters that are printed inside or over a block of boxes. A few are read, and the rest follow from their places."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from omrkit.questions.linking.spatial import Direction, Indices

MAX_READ = 16  # boxes of one block
ENOUGH_READ = 7  # boxes, if all of them fit one series
MAX_BLANK = 4  # boxes that show nothing, after which a block is taken to have no letters
STRIDE = 0.618  # of a block between two boxes that are read, which spreads them over its rows and columns
MIN_HEADED = 3  # rows and columns of a block over which letters are looked for
FROM_A = 2.5  # the weight of a reading that fits a series which starts at A, as most do
MIN_AGREEMENT = 0.5  # the share of readings that must fit a series
NO_SERIES = 0.5  # the weight of readings that fit none, as those of another alphabet do
_MOVES: dict[Direction, tuple[int, int]] = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

Letter = tuple[str, float]
"""A letter or a number, and the share of readings that bear it out."""
Block = dict[int, tuple[int, int]]
"""Boxes, with their columns and rows."""


def letters_inside(
    steps: Mapping[Direction, Indices],
    checked: list[bool],
    inside: Callable[[int], str],
    over: Callable[[int], str],
    is_exact: bool,
) -> list[Letter]:
    """`inside` and `over` read the text of a box at those places. If it `is_exact`, a box's own beats the series."""
    letters = [("", 0.0)] * len(checked)
    for block in _blocks({way: links.tolist() for way, links in steps.items()}):
        empty = [box for box in sorted(block, key=block.__getitem__) if not checked[box]]
        read: dict[int, str] = {}
        for turn, at in enumerate(sorted(range(len(empty)), key=lambda at: at * STRIDE % 1)[:MAX_READ]):
            is_plain = turn == ENOUGH_READ == len(read) and any(_is_unanimous(block, read, axis) for axis in (0, 1))
            if is_plain or (turn >= MAX_BLANK and not read):
                break
            if letter := inside(empty[at]):
                read[empty[at]] = letter
        found = max((_along(block, read, axis) for axis in (0, 1)), key=_support)
        for box, (letter, share) in (found or _from_headings(block, over)).items():
            own = inside(box) if is_exact and len(found) > 1 else ""
            is_mark = checked[box] and "x" in own.lower()
            letters[box] = (own, 1.0) if own and not is_mark else (letter, share)
    return letters


def _series(readings: list[tuple[int, str]]) -> tuple[Callable[[int], str], float] | None:
    """The run of letters or numbers that most (place, text) readings fit, as A B ? D does, and the share that do."""
    fits = [
        (text.isdecimal(), (int(text) if text.isdecimal() else ord(text.upper()[0])) - place, place, text)
        for place, text in readings
        if (text.isdecimal() and len(text) < 4) or (len(text) == 1 and text.isalpha())
    ]
    votes = Counter(fit[:2] for fit in fits)
    weights = {**votes, (False, ord("A")): FROM_A * votes[False, ord("A")]}
    origin = max(weights, key=weights.__getitem__)
    agreeing = {place: text for *own, place, text in fits if tuple(own) == origin}
    if len(agreeing) < 2 or weights[origin] < MIN_AGREEMENT * len(readings):
        return None
    is_number, start = origin
    small = sum(text.islower() for text in agreeing.values()) > len(agreeing) / 2
    ends_in_zero = any(text == "0" and start + place == 10 for place, text in readings)

    def at(place: int) -> str:
        value = max(start + place, 0)
        text = str(value % 10 if ends_in_zero else value) if is_number else chr(value)
        return (text.lower() if small else text) if text.isalnum() else ""

    return at, votes[origin] / (len(readings) + 0.5)


def _is_unanimous(block: Block, read: dict[int, str], axis: int) -> bool:
    readings = [(block[box][axis], text) for box, text in read.items()]
    found = _series(readings)
    return found is not None and all(found[0](place) == text for place, text in readings)


def _along(block: Block, read: dict[int, str], axis: int) -> dict[int, Letter]:
    """Each box's letter, if letters change along this axis only."""
    readings = [(block[box][axis], text) for box, text in read.items()]
    if found := _series(readings):
        at, share = found
        # A B C D F looks just like an E that is always misread.
        repeated = (reading for reading, votes in Counter(readings).items() if votes > 1)
        skipping = {place for place, text in repeated if text > at(place) and text.isupper() == at(place).isupper()}
        skipping -= {place for place, text in readings if text == at(place)}
        return {
            box: (at(place[axis]), share * (NO_SERIES if place[axis] in skipping else 1))
            for box, place in block.items()
        }
    readings = [(place, text) for place, text in readings if text not in "Oo0"]  # an empty bubble's own outline
    counts = Counter(place for place, _ in readings)
    shares = ((place, text, votes / (counts[place] + 1)) for (place, text), votes in Counter(readings).items())
    voted = {place: (text, NO_SERIES * share) for place, text, share in shares if share >= MIN_AGREEMENT}
    varied = len(block) == 1 or len({text for text, _ in voted.values()}) > 1
    return {box: voted[place[axis]] for box, place in block.items() if varied and place[axis] in voted}


def _from_headings(block: Block, over: Callable[[int], str]) -> dict[int, Letter]:
    """Single letters are often not found as lines of text."""
    heads = {column: box for box, (column, _) in sorted(block.items(), key=lambda pair: -pair[1][1])}
    is_grid = MIN_HEADED <= len(heads) <= min(MAX_READ, len(block) / MIN_HEADED)
    found = is_grid and _series([(column, over(box)) for column, box in heads.items()])
    return {box: (found[0](column), found[1]) for box, (column, _) in block.items()} if found else {}


def _support(letters: dict[int, Letter]) -> float:
    return sum(share for _, share in letters.values())


def _blocks(steps: Mapping[Direction, list[int]]) -> Iterator[Block]:
    seen: set[int] = set()
    for first in range(len(steps["left"])):
        if first in seen:
            continue
        block, waiting = {first: (0, 0)}, [first]
        seen.add(first)
        for box in waiting:
            for way, (across, down) in _MOVES.items():
                if (other := steps[way][box]) >= 0 and other not in seen:
                    block[other] = (block[box][0] + across, block[box][1] + down)
                    seen.add(other)
                    waiting.append(other)
        left, top = map(min, zip(*block.values(), strict=True))
        yield {box: (column - left, row - top) for box, (column, row) in block.items()}
