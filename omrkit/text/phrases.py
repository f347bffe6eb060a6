"""What both sources of text give: phrases on a page that has been turned upright."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from omrkit.geometry import Box, Transform
from omrkit.text.rules import Rules

ASCENT = 0.8  # em above the baseline
PHRASE_GAP = 0.95  # em; justified text stays under it, and a tab is wider

_FILLER = r"_+|[.·]{3,}|…[….]*|-{3,}"
FILLER = re.compile(rf"{_FILLER}|[.·▶►]")
"""A dot leader, one dot of a spaced leader, an arrow to a box, or a blank to write on."""
TOKEN = re.compile(rf"{_FILLER}|(?:[^\s_.·…：？\x02\ufffe-]|[.·](?![.·]{{2}})|-(?!--))+[：？\x02\ufffe]?|\S")
"""A word or a filler. PDFium writes a hyphen that ends a line as U+0002 or U+FFFE."""
# Control codes, private-use glyphs, shapes, arrows and dingbats: what stands for a box or has no known meaning.
NO_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2190-\u21ff\u2500-\u27bf\u2b00-\u2bff\ud800-\uf8ff\ufffd\uffff]")
_UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")  # Chinese and Japanese


class Word(NamedTuple):
    text: str
    x0: float
    x1: float
    confidence: float = 1.0
    """How surely its worst letter was read."""


@dataclass(eq=False, slots=True)
class Phrase:
    """Words on one line with no wide gap, box or rule between them. They are read only when asked for."""

    x0: float
    top: float
    x1: float
    bottom: float
    read: Callable[[], list[Word]]
    weight: float
    """The thickness of its strokes, in any unit that is the same for the whole page."""
    reach: float = -math.inf
    """Where a leader or blank that follows it ends."""
    turned: bool = False
    """Whether it slants or stands on end, as a column's heading may. It is then placed upright on its foot."""
    order: int = 0
    """Where it comes in a PDF's own text, which mostly follows the order of reading. 0 for OCR."""
    skim: Callable[[], list[Word]] | None = None
    """A quicker and slightly less sure `read`, where reading is costly."""
    _words: list[Word] | None = field(default=None, init=False)
    _text: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.reach = max(self.reach, self.x1)

    @property
    def size(self) -> float:
        """One em."""
        return self.x1 - self.x0 if self.turned else self.bottom - self.top

    @property
    def words(self) -> list[Word]:
        if self._words is None:
            self._words = self.read()
        return self._words

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = joined((word.text for word in self.words), hyphens=False)
        return self._text

    @property
    def confidence(self) -> float:
        return min(word.confidence for word in self.words)

    def part(self, start: int, stop: int | None = None) -> "Phrase":
        """Some of its words, as a phrase of their own."""
        words = self.words[start:stop]
        reach = self.reach if words[-1] is self.words[-1] else words[-1].x1
        return Phrase(
            words[0].x0, self.top, words[-1].x1, self.bottom, lambda: words, self.weight, reach, order=self.order
        )


@dataclass(frozen=True, eq=False)
class PageText:
    """A page's phrases in upright space, where lines run left to right and level."""

    to_upright: Transform
    phrases: list[Phrase]
    inside: Callable[[int], str]
    """The letters printed within a box, by the box's index."""
    rules: Rules
    read_at: Callable[[Box], str] | None = None
    """For text in a picture, what is printed at a place where no line was found. None for a PDF's own text."""
    is_exact: bool = False
    """Whether no OCR has read it, ours or a scanner's."""


def is_unspaced(character: str) -> bool:
    """Whether it is of a script that puts no space between words."""
    return character > "\u2e7f" and bool(_UNSPACED.match(character))


def joined(pieces: Iterable[str], hyphens: bool = True) -> str:
    """Pieces as running text: spaced, but not between Chinese characters or, with `hyphens`, after a hyphen."""
    text = ""
    for piece in filter(None, pieces):
        tight = not text or (hyphens and text[-1] == "-" and text[-2:-1].isalpha() and piece[0].isalpha())
        tight = tight or (is_unspaced(text[-1]) and is_unspaced(piece[0]))
        text += piece if tight else " " + piece
    return text
