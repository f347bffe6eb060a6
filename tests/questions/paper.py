"""Small forms whose boxes are at known places, so that what is attached to them is tested apart from the model."""

import io

import numpy as np
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from omrkit.geometry import Transform
from omrkit.inference.findings import Finding, PageFindings
from omrkit.questions.attach import build_page
from omrkit.reading import open_source

WIDTH, HEIGHT = 612, 792
BOX = 9


class Paper:
    """Heights are those of baselines, from the top of the page."""

    def __init__(self):
        self._file = io.BytesIO()
        self.canvas = Canvas(self._file, (WIDTH, HEIGHT))
        self.canvas.setLineWidth(0.7)
        self.boxes = []

    def write(self, x, y, text, font="Helvetica", size=10):
        """Write a line, with a box for each "[]" in it. Gives where it ends."""
        self.canvas.setFont(font, size)
        for at, piece in enumerate(text.split("[]")):
            if at:
                x = self.box(x, y)
            self.canvas.drawString(x, HEIGHT - y, piece)
            x += self.canvas.stringWidth(piece)
        return x

    def lines(self, x, y, *texts, pitch=13):
        for at, text in enumerate(texts):
            indent = len(text) - len(text.lstrip())
            self.write(x + 3 * indent, y + at * pitch, text.lstrip())
        return self

    def box(self, x, y, side=BOX):
        self.canvas.rect(x, HEIGHT - y - 1, side, side)
        self.boxes.append((x, y + 1 - side, x + side, y + 1))
        return x + side

    def rule(self, x0, y0, x1, y1):
        self.canvas.line(x0, HEIGHT - y0, x1, HEIGHT - y1)

    def pdf(self):
        if not self._file.tell():
            self.canvas.save()
        return self._file.getvalue()

    def names(self):
        """Each box's question and caption, in reading order."""
        return names_of(attached(self.pdf(), self.boxes))

    def questions(self, checked=()):
        return built(self.pdf(), self.boxes, checked).questions

    def slanted(self, x, y, text, degrees):
        self.canvas.saveState()
        self.canvas.translate(x, HEIGHT - y)
        self.canvas.rotate(degrees)
        self.canvas.drawString(0, 0, text)
        self.canvas.restoreState()

    def scanned(self, degrees=0):
        """The page at 200 dpi, turned clockwise, and its boxes there."""
        with open_source(self.pdf()) as file, file.page(1) as page:
            raster = page.render(200 / 72)
        upright = Image.fromarray(raster.pixels)
        picture = upright.rotate(-degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
        centred = Transform.shift(*-np.array(upright.size) / 2).then(Transform.rotation(degrees))
        to_picture = raster.to_page.inverse().then(centred).then(Transform.shift(*np.array(picture.size) / 2))
        return picture, to_picture.boxes(self.boxes).tolist()


def attached(*arguments, **options):
    return built(*arguments, **options).checkboxes


def built(source, boxes, checked=(), ocr=None, confidence=0.99, password=None):
    findings = [Finding(tuple(box), at in checked, confidence, confidence < 0.8) for at, box in enumerate(boxes)]
    with open_source(source, password) as file, file.page(1) as page:
        return build_page(page, PageFindings(findings, []), ocr)


def names_of(boxes):
    return [(box.question, box.caption) for box in boxes]


def asked(question, *captions):
    return [(question, caption) for caption in captions]
