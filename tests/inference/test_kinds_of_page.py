"""The bundled model and the looks round it, on one small page for each kind that has gone wrong."""

import numpy as np
import pytest
from PIL import Image

from omrkit.datasets.generated import choices, fields, figures, handling, prose
from omrkit.datasets.generated.boxes import BoxStyle
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.fonts import Font
from omrkit.datasets.generated.handwriting import Hand
from omrkit.datasets.generated.marks import Habit, draw_mark
from omrkit.datasets.generated.pen import Pen, smooth
from omrkit.datasets.generated.press import Press
from omrkit.datasets.generated.sheet import Sheet
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.evaluation.errors import compare_boxes
from omrkit.geometry import Transform, as_boxes, overlaps
from omrkit.inference.skew import skew_of_print

LETTER = (1700, 2200)
SQUARE = BoxStyle("square", 28, 28, 2, 0)
PEN = Pen(2.5, 40)


def new_press(style=SQUARE, em=26, size=LETTER):
    """In Pillow's own font, so that the page is the same on every machine."""
    sheet, font = Sheet.blank(*size), Font(None, em)
    return Press(sheet, Dice(1), Hand(PEN, 0.1, 0.7, 0.04, 0), "english", font, 0, False, 2, 0, style)


def options(style=SQUARE, mark="tick", mark_size=1.0, pen=PEN, em=26, size=LETTER):
    """Six options in a list, two of them marked."""
    press = new_press(style, em, size)
    pitch = 1.9 * max(style.height, em)
    for row, caption in enumerate(["Single", "Married", "Divorced", "Widowed", "Separated", "Other"]):
        y = (2 + row) * pitch
        press.text(caption, press.box(2 * pitch, y) + em / 2, y, size[0])
    for spot in press.sheet.spots[1::3]:
        spot.state = CHECKED
        draw_mark(press.sheet, spot, Habit(mark, pen, mark_size, 0.05, 0, 1), 1.9, press.dice)
    return press


def errors(detector, sheet, source=None):
    page = sheet.labelled()
    found = detector.detect(page.pixels if source is None else source).checkboxes
    states = [CHECKED if box.checked else UNCHECKED for box in found]
    counts = compare_boxes(page.boxes, page.states, [box.bbox for box in found], states).counts
    return counts.missed, counts.spurious, counts.wrong_state


PAGES = {
    "a tick far larger than its box": {"mark_size": 2.6},
    "a faint pencil cross": {"mark": "cross", "pen": Pen(3, 170, 0.2)},
    "a felt pen": {"pen": Pen(7, 30)},
    "a ring round the box": {"mark": "ring"},
    "shaded ovals": {"style": BoxStyle("oval", 40, 24, 1.5, 0), "mark": "shading"},
    "loosely scribbled ovals": {"style": BoxStyle("oval", 44, 26, 2, 0), "mark": "scribble"},
    "filled circles": {"style": BoxStyle("circle", 30, 30, 2, 0), "mark": "blot"},
    "brackets": {"style": BoxStyle("brackets", 32, 28, 2, 0), "mark": "cross"},
    "shadowed boxes": {"style": BoxStyle("shadowed", 28, 28, 1.5, 0)},
    "a drop-out colour": {"style": BoxStyle("square", 30, 30, 2, 180)},
    "broken edges": {"style": BoxStyle("square", 28, 28, 2, 0, wear=1)},
    "boxes of 5 pt": {"style": BoxStyle("square", 14, 14, 1.2, 0), "em": 18, "pen": Pen(1.8, 0)},
    "boxes of 25 pt": {"style": BoxStyle("square", 70, 70, 3, 0), "em": 36},
    "a crop at 200 dpi": {"size": (400, 450)},
    "a crop at 600 dpi": {"style": BoxStyle("square", 84, 84, 6, 0), "em": 78, "pen": Pen(8, 40), "size": (900, 1250)},
    "a close photo": {
        "style": BoxStyle("square", 170, 170, 11, 0),
        "em": 150,
        "pen": Pen(14, 40),
        "size": (1800, 2500),
    },
}


@pytest.mark.parametrize("kind", PAGES)
def test_boxes_and_marks(detector, kind):
    assert errors(detector, options(**PAGES[kind]).sheet) == (0, 0, 0)


@pytest.mark.parametrize(
    "layout", [choices.ruled, choices.bubbles, choices.ballot, choices.grid], ids=lambda f: f.__name__
)
def test_layouts_of_boxes(detector, layout):
    press = new_press()
    layout(press, 150, 200, 1500)
    assert len(press.sheet.spots) > 3
    assert errors(detector, press.sheet) == (0, 0, 0)


@pytest.mark.parametrize(
    "layout",
    [
        fields.amounts,
        fields.combs,
        fields.controls,
        fields.table,
        prose.numbered_sections,
        prose.heading,
        figures.codes,
        figures.sketches,
    ],
    ids=lambda layout: layout.__name__,
)
def test_look_alikes_are_not_boxes(detector, layout):
    press = options()
    layout(press, 150, 700, 1500)
    assert errors(detector, press.sheet) == (0, 0, 0)


@pytest.mark.parametrize(
    "mishap", [handling.highlighter, handling.speckle, handling.fold, handling.edge_marks], ids=lambda f: f.__name__
)
def test_handling_chooses_no_box(detector, mishap):
    press = options()
    mishap(press.sheet, press.dice, press.hand)
    assert errors(detector, press.sheet) == (0, 0, 0)


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_page_that_is_not_upright(detector, quarter_turns):
    found = detector.detect(np.rot90(options().sheet.pixels, quarter_turns).copy()).checkboxes
    assert sorted(box.checked for box in found) == [False] * 4 + [True] * 2


@pytest.mark.parametrize("degrees", [-40, -17, 25, 33, 120])
def test_a_page_photographed_askew_is_read_in_its_own_order(detector, degrees):
    press = new_press(size=(1300, 1300))
    for y in (500, 560, 620):
        for x, caption in zip((350, 580, 810), ("Always", "Sometimes", "Never"), strict=True):
            press.text(caption, press.box(x, y) + 13, y, 1300)
    for spot in press.sheet.spots[:5:2]:
        draw_mark(press.sheet, spot, Habit("cross", PEN, 1.0, 0.05, 0, 1), 1.9, press.dice)
    picture = Image.fromarray(press.sheet.pixels).rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=255)
    turn = Transform.shift(-650, -650).then(Transform.rotation(degrees)).then(Transform.shift(650, 650))
    found = detector.detect(picture).checkboxes
    fit = overlaps(as_boxes([box.bbox for box in found]), turn.boxes([spot.box for spot in press.sheet.spots]))
    assert len(found) == 9 and fit.max(1).min() > 0.75
    assert sorted(fit.argmax(1)[[box.checked for box in found]]) == [0, 2, 4]
    assert abs(degrees) > 45 or fit.argmax(1).tolist() == list(range(9))


def test_hatching_is_not_taken_for_the_angle_of_the_print(detector):
    press = options()
    rows, columns = np.indices((1200, 1500))
    press.sheet.pixels[900:2100, 100:1600][(2 * rows + columns) % 80 < 14] = 0
    assert abs(skew_of_print(press.sheet.pixels)) > 20
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_a_long_tick_that_turns_beside_its_box_checks_it(detector):
    press = options(em=34)
    spot = press.sheet.spots[3]
    spot.state = CHECKED
    PEN.draw(
        press.sheet, [smooth(np.array([[-1.7, 0], [-1.3, 1], [-0.9, 0.7], [1.8, -1.4]]) * 28 + spot.centre)], press.dice
    )
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_a_column_of_slashed_zeros_holds_no_box(detector):
    press = options()
    hand = Hand(PEN, 0.1, 0.7, 0.04, slashed_zeros=1)
    for top in range(800, 1200, 50):
        press.frame(600, top, 800, top + 50)
        press.text("$", 610, top + 25, 800)
        hand.write(press.sheet, "0", 680, top + 12, 28, press.dice)
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_every_box_of_an_a2_sheet_is_found_once_across_its_tiles(detector, tmp_path):
    press = new_press(size=(3307, 4677))
    for x in range(60, 3200, 211):
        for y in range(60, 4600, 97):
            press.text("Yes", press.box(x, y) + 12, y, 3300)
    Image.fromarray(press.sheet.pixels).save(tmp_path / "large.png", dpi=(200, 200))
    assert len(press.sheet.spots) > 700
    assert errors(detector, press.sheet, tmp_path / "large.png") == (0, 0, 0)


def test_a_clear_page_needs_no_review(detector):
    page = detector.detect(options().sheet.pixels).pages[0]
    assert not page.needs_review
    assert min(box.confidence for box in page.checkboxes) > 0.9
