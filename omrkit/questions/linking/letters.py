"""Letters that are printed inside their boxes. A few are read, and the rest follow from their rows and columns."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from omrkit.questions.linking.spatial import Direction, Indices

MAX_READ = 16  # boxes of one block
MAX_BLANK = 4  # boxes that show nothing, after which a block is taken to have no letters
STRIDE = 0.618  # of a block between two boxes that are read, which spreads them over its rows and columns
MIN_AGREEMENT = 0.5  # the share of readings that must fit a series
_MOVES: dict[Direction, tuple[int, int]] = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

Letter = tuple[str, float]
"""A letter or a number, and the share of readings that bear it out."""
Block = dict[int, tuple[int, int]]
"""Boxes, with their columns and rows."""


def letters_inside(
    steps: Mapping[Direction, Indices], checked: list[bool], inside: Callable[[int], str]
) -> list[Letter]:
    letters = [("", 0.0)] * len(checked)
    for block in _blocks({way: links.tolist() for way, links in steps.items()}):
        empty = [box for box in sorted(block, key=block.__getitem__) if not checked[box]]
        read: dict[int, str] = {}
        for turn, at in enumerate(sorted(range(len(empty)), key=lambda at: at * STRIDE % 1)[:MAX_READ]):
            if turn >= MAX_BLANK and not read:
                break
            if letter := inside(empty[at]):
                read[empty[at]] = letter
        if read:
            for box, found in max((_along(block, read, axis) for axis in (0, 1)), key=_support).items():
                letters[box] = found
    return letters


def series(readings: list[tuple[int, str]]) -> tuple[Callable[[int], str], float] | None:
    """The run of letters or numbers that most (place, text) readings fit, as A B ? D does, and the share that do."""
    fits = [
        (text.isdecimal(), (int(text) if text.isdecimal() else ord(text.upper()[0])) - place, place, text)
        for place, text in readings
        if (text.isdecimal() and len(text) < 4) or (len(text) == 1 and text.isalpha())
    ]
    [(origin, count)] = Counter(fit[:2] for fit in fits).most_common(1) or [((False, 0), 0)]
    agreeing = {place: text for *own, place, text in fits if tuple(own) == origin}
    if len(agreeing) < 2 or count < MIN_AGREEMENT * len(readings):
        return None
    is_number, start = origin
    small = sum(text.islower() for text in agreeing.values()) > len(agreeing) / 2
    ends_in_zero = any(text == "0" and start + place == 10 for place, text in readings)

    def at(place: int) -> str:
        value = max(start + place, 0)
        text = str(value % 10 if ends_in_zero else value) if is_number else chr(value)
        return (text.lower() if small else text) if text.isalnum() else ""

    return at, count / (len(readings) + 0.5)


def _along(block: Block, read: dict[int, str], axis: int) -> dict[int, Letter]:
    """Each box's letter, if letters change along this axis only."""
    readings = [(block[box][axis], text) for box, text in read.items()]
    if found := series(readings):
        return {box: (found[0](place[axis]), found[1]) for box, place in block.items()}
    readings = [(place, text) for place, text in readings if text not in "Oo0"]  # an empty bubble's own outline
    counts = Counter(place for place, _ in readings)
    shares = ((place, text, votes / (counts[place] + 1)) for (place, text), votes in Counter(readings).items())
    voted = {place: (text, share) for place, text, share in shares if share >= MIN_AGREEMENT}
    varied = len(block) == 1 or len({text for text, _ in voted.values()}) > 1
    return {box: voted[place[axis]] for box, place in block.items() if varied and place[axis] in voted}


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
        yield block
