"""Sets the sample form as a PDF: filled in by pen, or with form fields."""

import io
import random
import re
from dataclasses import dataclass
from typing import Literal

from reportlab.lib.colors import black, transparent
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from omrkit.geometry import Box
from samples.making.questions import PAGES, SUBTITLE, TITLE, Blanks, Choice, Grid, Heading, Part, YesNo

WIDTH, HEIGHT, MARGIN = 612, 792, 54  # pt, as is every length here
SIDE, LINE = 10, 20  # of a box, and from one line to the next
INK = (0.08, 0.12, 0.45)

Filling = Literal["pen", "fields", "blank"]


@dataclass(frozen=True)
class Truth:
    page: int
    bbox: Box
    checked: bool
    caption: str
    question: str


def print_form(filling: Filling, seed: int) -> tuple[bytes, list[Truth]]:
    """The PDF, and its boxes. The seed chooses the answers."""
    form = _Form(filling, random.Random(seed))
    for parts in PAGES:
        form.page(parts)
    form.canvas.save()
    return form.file.getvalue(), form.boxes


class _Form:
    def __init__(self, filling: Filling, chance: random.Random) -> None:
        self.filling, self.chance = filling, chance
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, (WIDTH, HEIGHT), invariant=True)
        self.canvas.setTitle(SUBTITLE)
        self.boxes: list[Truth] = []
        self.y = 0.0  # the baseline, from the bottom

    def page(self, parts: tuple[Part, ...]) -> None:
        self.canvas.setLineWidth(0.8)
        self.y = 36
        self.text(MARGIN, f"Form AC-100 (rev. 08/2025)      Page {self.canvas.getPageNumber()} of {len(PAGES)}", size=8)
        self.y = HEIGHT - 62
        self.text(MARGIN, TITLE, "Helvetica-Bold", 18)
        self.text(410, SUBTITLE, size=13)
        self.canvas.line(MARGIN, self.y - 10, WIDTH - MARGIN, self.y - 10)
        self.y -= 32
        for part in parts:
            getattr(self, "paragraph" if isinstance(part, str) else type(part).__name__.lower())(part)
            self.y -= 8
        self.canvas.showPage()

    def text(self, x: float, words: str, font: str = "Helvetica", size: float = 10) -> None:
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, self.y, words)

    def paragraph(self, words: str) -> None:
        for line in simpleSplit(words, "Helvetica", 9, WIDTH - 2 * MARGIN):
            self.text(MARGIN, line, size=9)
            self.y -= 12

    def heading(self, part: Heading) -> None:
        self.y -= 8
        self.canvas.setFillGray(0.88)
        self.canvas.rect(MARGIN, self.y - 5, WIDTH - 2 * MARGIN, 18, stroke=0, fill=1)
        self.canvas.setFillGray(0)
        self.text(MARGIN + 4, part.text, "Helvetica-Bold", 11)
        self.y -= LINE

    def blanks(self, part: Blanks) -> None:
        step = (WIDTH - 2 * MARGIN) / len(part.entries)
        for index, (label, answer) in enumerate(part.entries.items()):
            self.text(x := MARGIN + index * step, f"{label}:")
            start = x + self.canvas.stringWidth(f"{label}: ")
            self.canvas.line(start, self.y - 3, x + step - 8, self.y - 3)
            if self.filling != "blank":
                self.canvas.setFillColorRGB(*INK)
                self.text(start + 6, answer, "Courier", 11)
                self.canvas.setFillGray(0)
        self.y -= LINE

    def choice(self, part: Choice) -> None:
        self.text(MARGIN, part.question, "Helvetica-Bold")
        picked = self.chance.sample(part.options, part.picks)
        for index, option in enumerate(part.options):
            self.y -= 0 if index % part.columns else LINE - 2
            x = MARGIN + 6 + index % part.columns * (WIDTH - 2 * MARGIN) / part.columns
            self.box(x, part.question, option, option in picked, part.round)
            self.text(x + SIDE + 6, option)
        self.y -= LINE - 2

    def yesno(self, part: YesNo) -> None:
        for question in part.questions:
            self.text(MARGIN, question)
            picked = self.chance.choice(("Yes", "No"))
            for x, option in ((340, "Yes"), (400, "No")):
                self.box(x, question, option, option == picked)
                self.text(x + SIDE + 6, option)
            self.y -= LINE

    def grid(self, part: Grid) -> None:
        edges = [WIDTH - MARGIN - 80 * count for count in range(len(part.options), -1, -1)]
        self.canvas.grid([MARGIN, *edges], [self.y + 11 - 24 * row for row in range(len(part.questions) + 2)])
        self.y -= 4
        for x, option in zip(edges, part.options, strict=False):
            self.text(x + 40 - self.canvas.stringWidth(option, "Helvetica-Bold", 10) / 2, option, "Helvetica-Bold")
        for question in part.questions:
            self.y -= 24
            self.text(MARGIN + 6, question)
            picked = self.chance.choice(part.options)
            for x, option in zip(edges, part.options, strict=False):
                self.box(x + 40 - SIDE / 2, question, option, option == picked)
        self.y -= LINE

    def box(self, x: float, question: str, caption: str, checked: bool, rounded: bool = False) -> None:
        y, checked = self.y - 1.5, checked and self.filling != "blank"
        bbox = (x, HEIGHT - y - SIDE, x + SIDE, HEIGHT - y)
        self.boxes.append(Truth(self.canvas.getPageNumber(), bbox, checked, caption, question))
        self.canvas.roundRect(x + 0.4, y + 0.4, SIDE - 0.8, SIDE - 0.8, SIDE / 2 - 0.4 if rounded else 0)
        if self.filling == "pen":
            if checked:
                self.mark(x + SIDE / 2, y + SIDE / 2)
            return
        look = {"x": x, "y": y, "size": SIDE, "shape": "square", "borderWidth": 0, "textColor": black}
        look |= {"fillColor": transparent, "borderColor": transparent}  # the box is printed, and the field is its mark
        group, option = (re.sub(r"\W+", "_", words.lower()).strip("_") for words in (question, caption))
        if rounded:
            self.canvas.acroForm.radio(name=group, value=option, selected=checked, buttonStyle="circle", **look)
        else:
            self.canvas.acroForm.checkbox(name=f"{group}_{option}", checked=checked, fieldFlags="", **look)

    def mark(self, x: float, y: float) -> None:
        """A tick or a cross, of two slightly bent strokes."""
        tick = (((-4, 1), (-1, -3)), ((-1, -3), (7, 7)))
        cross = (((-4.5, 4.5), (4.5, -4.5)), ((4.5, 5), (-4.5, -4.5)))
        self.canvas.saveState()
        self.canvas.translate(x + self.chance.gauss(0, 0.7), y + self.chance.gauss(0, 0.7))
        self.canvas.rotate(self.chance.gauss(0, 8))
        self.canvas.scale(self.chance.uniform(0.85, 1.3), self.chance.uniform(0.85, 1.3))
        self.canvas.setStrokeColorRGB(*INK)
        self.canvas.setLineWidth(1.1)
        self.canvas.setLineCap(1)
        for (x0, y0), (x1, y1) in tick if self.chance.random() < 0.65 else cross:
            bend = ((x0 + x1) / 2 + self.chance.gauss(0, 0.6), (y0 + y1) / 2 + self.chance.gauss(0, 0.6))
            self.canvas.bezier(x0, y0, *bend, *bend, x1, y1)
        self.canvas.restoreState()
