"""Letters that are printed inside their boxes. A mark hides one, which its row or column then tells."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from omrkit.questions.linking.sheet import Option, Sheet

VOTES = 3  # empty bubbles that are read to learn a column's letter
COLUMN_STEP = 4  # box heights between the rows of one block


def link_letters(run: list[Option], inside: Callable[[int], str]) -> bool:
    """Caption a row of bubbles, if it is one."""
    above = [_letter_of(option.over) for option in run]
    samples = [at for at, option in enumerate(run) if not option.checked][:VOTES]
    if all(above) and len(set(above)) > 1 and any(inside(run[at].index) == above[at] for at in samples):
        letters = above
    elif not any(inside(run[at].index) for at in samples):
        return False
    else:
        letters = [_voted(_column(option), inside) for option in run]
        own = [inside(run[at].index) for at in samples]
        if len(set(own) - {""}) == 1 and own.count("") < len(own) - 1:  # the digits of a number change down the page
            letters = [_voted(iter(run), inside)] * len(run)
            other = run[0].under or run[0].over
            if not other or letters[0] in (inside(other.index), _letter_of(other)):
                return False
        elif len(set(letters) - {None}) < 2:
            return False
    for option, letter in zip(run, _in_sequence(letters), strict=True):
        option.side, option.caption = "column", letter
    return True


def link_lone_letters(sheet: Sheet, inside: Callable[[int], str]) -> None:
    """Caption the lettered bubbles that are in no row and have no text beside them."""
    for option in sheet.options:
        beside = option.right and option.right.x0 - option.x1 < 3 * sheet.em
        if not option.side and not beside and not option.checked and (letter := inside(option.index)):
            option.side, option.caption = "column", letter


def _letter_of(option: Option | None) -> str | None:
    return option.caption if option and option.side == "column" and not option.lines else None


def _column(option: Option) -> Iterator[Option]:
    yield option
    while option.under and option.under.middle - option.middle < COLUMN_STEP * option.size:
        yield (option := option.under)


def _voted(options: Iterator[Option], inside: Callable[[int], str]) -> str | None:
    """The letter that most of the first few empty bubbles show."""
    votes = (inside(option.index) for option in islice((option for option in options if not option.checked), VOTES))
    ranked = Counter(filter(None, votes)).most_common(2)
    return ranked[0][0] if len(ranked) == 1 or (ranked and ranked[0][1] > ranked[1][1]) else None


def _in_sequence(letters: list[str | None]) -> list[str | None]:
    """A row that mostly counts up, as A B ? D does, made to do so throughout."""
    starts = Counter(ord(letter.upper()) - at for at, letter in enumerate(letters) if letter and len(letter) == 1)
    for start, count in starts.most_common(1):
        series = [chr(max(0, start + at)) for at in range(len(letters))]
        if count >= max(2, 0.6 * len(letters)) and all(letter.isalnum() for letter in series):
            small = sum(letter.islower() for letter in letters if letter) > count / 2
            return [letter.lower() if small else letter for letter in series]
    return letters
