"""A generated page as words, boxes and rules at known places. Lengths are in em."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from words import Words

from omrkit.geometry import Box, Pixels, Transform
from omrkit.text.phrases import PHRASE_GAP, PageText, Phrase, Word, is_unspaced
from omrkit.text.rules import Rules

PIXELS_PER_EM = 15
SPACE = 0.28  # em
FONT = ImageFont.load_default(PIXELS_PER_EM)


@dataclass
class Printed:
    text: str
    x0: float
    x1: float
    y: float
    """The middle of its line."""
    size: float
    bold: bool
    paragraph: int
    reach: float = 0.0
    confidence: float = 1.0
    turned: bool = False


@dataclass(eq=False)
class TrueBox:
    place: tuple[float, float, float, float]
    caption: int | None = None
    group: int = -1
    letter: str = ""


@dataclass
class Canvas:
    rng: Random
    words: list[Printed] = field(default_factory=list)
    boxes: list[TrueBox] = field(default_factory=list)
    rules: list[tuple[float, float, float, float]] = field(default_factory=list)
    prompts: list[int | None] = field(default_factory=list)
    headings: dict[int, int | None] = field(default_factory=dict)
    paragraphs: int = 0
    missed: list[TrueBox] = field(default_factory=list)
    """Boxes that are printed but were not detected."""

    def __post_init__(self) -> None:
        rng = self.rng
        self.say = Words(rng)
        self.scanned = rng.random() < 0.5
        self.slope = rng.gauss(0, 0.004) * self.scanned  # what deskewing leaves
        self.letter_width = rng.uniform(0.4, 0.56)
        self.box_height = rng.choice((rng.uniform(0.65, 1.2), rng.uniform(0.65, 1.2), rng.uniform(1, 2.1)))
        self.box_width = self.box_height * rng.choice((1, 1, 1, 1, 1, rng.uniform(1, 2.2)))
        self.box_lift = rng.uniform(-0.12, 0.12) + rng.choice((0, 0, 0, rng.uniform(-0.4, 0.4) * self.box_height))
        self.pitch = rng.choice((rng.uniform(1.05, 1.3), rng.uniform(1.1, 1.3), rng.uniform(1.2, 1.7)))
        self.row = max(self.pitch, self.box_height + 0.1) + rng.choice((0, 0.2, 0.5, 1.2)) * rng.uniform(0, 1.3)
        self.pad = rng.choice((rng.uniform(0.1, 0.6), rng.uniform(0.2, 1), rng.uniform(0.5, 2.2)))
        self.bold_prompts, self.ruled, self.numbered = (rng.random() < chance for chance in (0.4, 0.4, 0.4))
        self.centred_boxes = rng.random() < 0.15  # against a caption of several lines
        self.number_style = rng.choice(("{}.", "{}.", "{}", "{})", "{}a", "1.{}", "({})", "K", "b", "{}.b.", "A{}."))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def width(self, text: str, size: float = 1) -> float:
        letter = 1 if is_unspaced(text[:1]) else self.letter_width * (1.25 if text.isupper() else 1)
        return size * (letter * (len(text) - text.count(" ")) + SPACE * text.count(" "))

    def box(self, x: float, y: float, caption: int | None = None, letter: str = "") -> TrueBox:
        top = y - self.box_lift - self.box_height / 2
        self.boxes.append(TrueBox((x, top, x + self.box_width, top + self.box_height), caption, letter=letter))
        return self.boxes[-1]

    def ask(self, prompt: int | None, boxes: list[TrueBox]) -> int:
        for box in boxes:
            box.group = len(self.prompts)
        self.prompts.append(prompt)
        return len(self.prompts) - 1

    def write(
        self, text: str, x: float, y: float, right: float = 1e9, margin: float | None = None,
        size: float = 1, bold: bool = False, centred: bool = False,
    ) -> tuple[int, float, float]:  # fmt: skip
        """Write a paragraph that wraps at `right` to `margin`. Gives its number, and the x and y at which it ends."""
        self.paragraphs += 1
        margin, first = x if margin is None else margin, len(self.words)
        tokens, space = text.split(), SPACE * size
        if is_unspaced(text[0]):
            tokens, space = [token[at : at + 4] for token in tokens for at in range(0, len(token), 4)], 0
        for at, token in enumerate(tokens):
            width = self.width(token, size)
            if at and x + width > right:
                x, y = margin, y + self.pitch * size
            self.words.append(Printed(token, x, x + width, y, size, bold, self.paragraphs))
            x += width + space
        for _, line in groupby(self.words[first:] if centred else [], key=lambda word: word.y):
            own = list(line)
            shift = (right - own[-1].x1) / 2
            for word in own:
                word.x0, word.x1 = word.x0 + shift, word.x1 + shift
        return self.paragraphs, x - space, y

    def move(self, paragraph: int | None, down: float) -> None:
        for word in self.words:
            word.y += down * (word.paragraph == paragraph)

    def blank(self, x0: float, x1: float, y: float) -> None:
        """A line to write on after the last word, and perhaps some writing."""
        if x1 - x0 < 2:
            return
        for word in self.words[-1:]:
            word.reach = x1 if self.chance(0.5) else 0
        self.rules.append((x0, y + 0.5, x1, y + 0.5))
        if self.chance(0.45):
            self.scribble(x0 + self.rng.uniform(0.2, 2), y, x1)

    def scribble(self, x: float, y: float, right: float) -> None:
        rng, first = self.rng, len(self.words)
        by_hand = self.scanned and self.chance(0.7)
        text = rng.choice((self.say.label(2), self.say.label(2).upper(), str(rng.randint(1, 99999))))
        size = rng.uniform(1, 1.9) if by_hand else rng.uniform(0.9, 1.2)
        if x + self.width(text, size) < right:
            self.write(text, x, y - rng.uniform(0, 0.4) * by_hand, size=size, bold=self.chance(0.4))
        for word in self.words[first:] if by_hand else []:
            word.confidence = rng.uniform(0.3, 0.99)

    def page_text(self, pixels: Pixels) -> tuple[PageText, dict[int, list[Box]]]:
        """The phrases that a reader would give, and for each paragraph the middles of its lines."""
        rng, phrases, lines = self.rng, [], defaultdict(list)
        walls = [(x, top, bottom) for x, top, x1, bottom in self.rules if x == x1]
        walls += [((box.place[0] + box.place[2]) / 2, box.place[1], box.place[3]) for box in self.boxes]
        wall_x, wall_top, wall_bottom = np.array(walls).reshape(-1, 3).T
        runs: list[list[Printed]] = []
        for word in sorted(self.words, key=lambda word: (word.turned, round(word.y * 2), word.x0)):
            last = runs[-1][-1] if runs else word
            gap = word.x0 - last.x1
            joins = runs and not word.turned and abs(last.y - word.y) < 0.3 and -0.1 < gap < PHRASE_GAP * last.size
            if joins and last.paragraph != word.paragraph:
                between = (wall_x > last.x1) & (wall_x < word.x0) & (wall_top < word.y) & (wall_bottom > word.y)
                joins = not between.any() and not last.reach
            runs[-1].append(word) if joins else runs.append([word])
        noise = rng.uniform(0.02, 0.1) * self.scanned
        doubt, lost = (rng.choice(levels) * self.scanned for levels in ((0.01, 0.05, 0.2), (0, 0.01, 0.06)))
        filed = "" if self.scanned else rng.choices(("as written", "by rows", "shuffled"), (6, 3, 1))[0]
        for row, run in enumerate(runs):
            if self.chance(lost * (3 if len(run[0].text) < 3 and len(run) == 1 else 1)):
                continue
            words = []
            for word in run:
                read = rng.uniform(0.4, 0.95) if self.chance(doubt) else 1 - self.scanned * rng.uniform(0.001, 0.03)
                words.append(
                    Word(
                        word.text,
                        word.x0 + rng.gauss(0, noise),
                        word.x1 + rng.gauss(0, noise),
                        min(read, word.confidence),
                    )
                )
            main = max(run, key=lambda word: word.x1 - word.x0)
            size = main.size * (rng.uniform(0.75, 1.3) if self.chance(2 * noise) else 1)
            weight = (
                (1 + main.bold * (0.3 if self.scanned else 0.5))
                * (1 + rng.gauss(0, noise))
                * (main.size if self.scanned else 1)
            )
            top = main.y - size / 2 + rng.gauss(0, noise) + self.slope * (main.x0 - 30)
            place = (words[0].x0, top, max(words[-1].x1, words[0].x0 + 0.1), top + size)
            if main.turned:
                place = (main.x0, main.y - self.width(main.text), main.x0 + 1, main.y)
            order = {"": 0, "as written": main.paragraph, "by rows": row, "shuffled": main.paragraph * 37 % 101}[filed]
            phrases.append(Phrase(*place, words.copy, weight, run[-1].reach, main.turned, order))
            for paragraph, own in groupby(zip(run, words, strict=True), key=lambda pair: pair[0].paragraph):
                read, y = [word for _, word in own], (place[1] + place[3]) / 2
                lines[paragraph].append((read[0].x0, y, read[-1].x1, y))
        letters = [
            box.letter if not self.chance(3 * doubt) else rng.choice(("", "", "8", "O")) * bool(box.letter)
            for box in self.boxes
        ]
        read_at = (lambda _: "") if self.scanned else None
        rules = Rules(pixels, Transform.scaling(PIXELS_PER_EM))
        return PageText(Transform.scaling(1), phrases, letters.__getitem__, rules, read_at), lines

    def drawn(self) -> Pixels:
        """The page, level, at PIXELS_PER_EM."""
        outlines = [*self.rules, *(box.place for box in self.boxes + self.missed)]
        words = [(word.x0, word.y - word.size / 2, word.x1, word.y + word.size / 2) for word in self.words]
        shapes = np.maximum(np.array([*outlines, *words]).reshape(-1, 4) * PIXELS_PER_EM, 0).astype(int)
        shapes[:, 2:] = np.maximum(shapes[:, :2], shapes[:, 2:])
        page = Image.new("L", tuple(shapes[:, 2:].max(0, initial=0) + 60), 255)
        draw, ink = ImageDraw.Draw(page), self.rng.randint(0, 130)
        for place in shapes[: len(outlines)].tolist():
            draw.rectangle(place, outline=ink)
        for x0, top, x1, bottom in shapes[len(self.rules) : len(outlines)].tolist():
            if self.scanned and self.chance(0.2):  # a tick that runs out of its box
                reach = self.rng.uniform(0.2, 1.5) * (bottom - top)
                draw.line(((x0 + x1) / 2, bottom, x1 + reach * self.rng.random(), top - reach), ink, 2)
        for word, (x0, top, x1, bottom) in zip(self.words, shapes[len(outlines) :].tolist(), strict=True):
            size = x1 - x0 + 1, bottom - top + 1
            page.paste(ink, (x0, top), _glyphs(word.text).resize(size, Image.Resampling.NEAREST))
        return np.asarray(page)


@cache
def _glyphs(word: str) -> Image.Image:
    mask = Image.new("L", (max(1, round(FONT.getlength(word))), PIXELS_PER_EM))
    ImageDraw.Draw(mask).text((0, 0.8 * PIXELS_PER_EM), word, 255, FONT, "ls")
    return mask
