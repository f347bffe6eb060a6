"""The pair classifier, on what a look at the copy alone gets wrong."""

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw
from reportlab.lib.colors import black, white

import omrkit
from omrkit.geometry import Transform, as_boxes
from omrkit.reading import open_source
from omrkit.template.pair_crops import blanks, pairs
from tests.questions.paper import HEIGHT, Paper

OPTIONS = ("Cash at the desk", "Card by telephone", "Cheque in the post", "Standing order", "Employer pays")


@pytest.fixture(scope="module")
def form(detector):
    paper = Paper().lines(72, 90, *["Please answer every question, and send this page back to the office."] * 6)
    paper.lines(150, 260, "How will you pay?", *(f"[] {option}" for option in OPTIONS), pitch=30)
    paper.lines(72, 520, *["We keep your answers for one year and show them to nobody else."] * 9, pitch=22)
    return omrkit.Reference.load(paper.pdf(), detector), *paper.scanned()


def stroke(*points, tone=30, width=3):
    """The points are in box sides from the box's middle."""

    def draw(pen, middle, side):
        pen.line([tuple(middle + side * np.array(point)) for point in points], tone, width, "curve")

    return draw


def stamp(pen, middle, side):
    pen.rectangle([*(middle - side * np.array([0, 2.2])), *(middle + side * np.array([9, 1.8]))], outline=70, width=5)
    pen.text(middle + side * np.array([0.8, -1.5]), "RECEIVED", 70, font_size=42)


INK = {
    "a tick": (stroke((-0.3, 0), (0, 0.35), (0.6, -0.7)), True),
    "a tick in hard pencil": (stroke((-0.3, 0), (0, 0.35), (0.6, -0.7), tone=205, width=2), True),
    "a line across the page": (stroke((-14, -2), (30, 4.3)), False),
    "the edge of a stamp": (stamp, False),
}


@pytest.mark.parametrize("kind", INK)
@pytest.mark.parametrize("degrees", [0, 160])
def test_only_a_mark_checks_a_box(detector, form, kind, degrees):
    (reference, picture, boxes), (draw, is_mark) = form, INK[kind]
    x0, top, x1, bottom = boxes[2]
    draw(ImageDraw.Draw(marked := picture.copy()), np.array([x0 + x1, top + bottom]) / 2, x1 - x0)
    (copy,) = reference.read(marked.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255), detector)
    assert list(copy.answers.values()) == [False, False, is_mark, False, False]


def blot(pen, middle, side):
    pen.ellipse([*(middle - 0.62 * side), *(middle + 0.62 * side)], 30)


def highlight(pen, middle, side):
    pen.rounded_rectangle([*(middle - 0.6 * side), *(middle + 0.6 * side)], 5, 190)


TICK = INK["a tick"][0]
HABITS = {
    "a box that is blacked out among ticks": ([TICK, None, TICK, blot, TICK], [True, False, True, False, True]),
    "boxes that are all blacked out": ([blot, None, blot, blot, None], [True, False, True, True, False]),
    "highlighter": ([None, highlight, None, highlight, None], [False, True, False, True, False]),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_filled_box_is_read_by_the_other_marks_of_its_page(detector, form, habit):
    (reference, picture, boxes), (marks, answers) = form, HABITS[habit]
    pen = ImageDraw.Draw(ink := Image.new("L", picture.size, 255))
    for draw, (x0, top, x1, bottom) in zip(marks, boxes, strict=True):
        if draw:
            draw(pen, np.array([x0 + x1, top + bottom]) / 2, x1 - x0)
    (copy,) = reference.read(ImageChops.multiply(picture, ink), detector)
    assert list(copy.answers.values()) == answers


def test_a_reference_whose_boxes_are_drawn_otherwise_does_not_check_them_all(detector, form):
    _, picture, boxes = form
    pen = ImageDraw.Draw(covered := picture.copy())
    for box in boxes:  # as a field with a white ground hides the printed box
        pen.rectangle((np.array(box) + np.array([-10, -10, 6, 10])).tolist(), 255, 0, 2)
    (copy,) = omrkit.Reference.load(covered, detector).read(picture, detector)
    assert list(copy.answers.values()) == [False] * 5


def fillable(printed_boxes, fields):
    """A form whose fields are larger than its printed boxes, and hide them."""
    paper = Paper().lines(72, 90, *["Please answer every question, and send this page back to the office."] * 6)
    paper.lines(72, 520, *["We keep your answers for one year and show them to nobody else."] * 9, pitch=22)
    for y, option in zip(range(290, 440, 30), OPTIONS, strict=True):
        paper.write(167, y, option)
        if printed_boxes:
            paper.box(150, y, side=8)
        if fields:
            paper.canvas.acroForm.checkbox(x=147, y=HEIGHT - y - 4, size=14, borderColor=black, fillColor=white)
    return paper


@pytest.mark.parametrize(
    ("printed_boxes", "fields"),
    [(True, False), (True, True), (False, True)],
    ids=["printed without its fields", "printed with them", "only the fields draw boxes"],
)
def test_a_fillable_reference_reads_paper_however_it_was_printed(detector, printed_boxes, fields):
    reference = omrkit.Reference.load(fillable(printed_boxes, fields=True).pdf(), detector)
    picture, _ = fillable(printed_boxes, fields).scanned()
    TICK(ImageDraw.Draw(picture), np.array([154, 317]) * 200 / 72, 26)
    (copy,) = reference.read(picture, detector)
    assert (list(copy.answers.values()), copy.needs_review) == ([False, True, False, False, False], False)


@pytest.mark.parametrize("error", [(0, 0), (0.15, -0.2), (-0.2, 0.1)])
def test_a_copy_that_is_placed_a_little_out_is_shown_in_register(form, error):
    _, picture, boxes = form
    boxes = as_boxes(boxes)
    way = Transform.shift(*np.multiply(error, boxes[0, 2] - boxes[0, 0]))
    with open_source(picture) as file, file.page(1) as page:
        views = pairs(page, boxes, [blanks(page, boxes, [False] * 5)], way.points).reshape(5, 2, -1)
    assert min(np.corrcoef(pair)[0, 1] for pair in views) > 0.9
