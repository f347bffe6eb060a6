"""The bundled model on one small page for each kind that has gone wrong."""

import numpy as np
import pytest
from PIL import Image

from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.datasets.synth import answer_sheets, choices, fields, figures, handling, look_alikes, patterns, prose
from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.fonts import Font
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.marks import Habit, draw_mark, mark_boxes
from omrkit.datasets.synth.pen import Pen, smooth
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.printed_marks import BY_PROGRAM, BY_TYPEWRITER, print_mark
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.evaluation.errors import compare_boxes
from omrkit.geometry import Transform, as_boxes, overlaps
from omrkit.inference.contract import MAX_CANDIDATES
from omrkit.inference.skew import skew_of_print

LETTER = (1700, 2200)
SQUARE = BoxStyle("square", 28, 28, 2, 0)
PEN = Pen(2.5, 40)


def new_press(style=SQUARE, em=26, size=LETTER):
    """In Pillow's own font, so that the page is the same on every machine."""
    sheet, font = Sheet.blank(*size), Font(None, em)
    return Press(sheet, Rng(1), Hand(PEN, 0.1, 0.7, 0.04, 0), "english", font, 0, False, 2, 0, style)


def options(style=SQUARE, mark="tick", mark_size=1.0, pen=PEN, em=26, size=LETTER):
    """Six options in a list, two of them marked."""
    press = new_press(style, em, size)
    pitch = 1.9 * max(style.height, em)
    for row, caption in enumerate(["Single", "Married", "Divorced", "Widowed", "Separated", "Other"]):
        y = (2 + row) * pitch
        press.text(caption, press.box(2 * pitch, y) + em / 2, y, size[0])
    for spot in press.sheet.spots[1::3]:
        spot.state = CHECKED
        if mark in (*BY_PROGRAM, *BY_TYPEWRITER):
            print_mark(press.sheet, spot, mark, Rng(1), press.rng)
        else:
            draw_mark(press.sheet, spot, Habit(mark, pen, mark_size, 0.05, 0, 1), 1.9, press.rng)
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
    "wide typed parentheses": {"style": BoxStyle("parentheses", 60, 26, 2, 0), "mark": "typed"},
    "an x struck by a typewriter": {"mark": "struck"},
    "a solid square for chosen": {"mark": "solid"},
    "a smaller square inside": {"mark": "inner outline"},
    "a white tick on a filled box": {"style": BoxStyle("rounded", 28, 28, 2, 110), "mark": "reversed"},
    "radio buttons": {"style": BoxStyle("circle", 26, 26, 2, 110), "mark": "pip"},
    "flat cells": {"style": BoxStyle("oblong", 52, 15, 1.5, 0), "mark": "bar"},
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
    "layout",
    [choices.ruled, answer_sheets.bubbles, choices.ballot, choices.grid, choices.checklist, choices.tabled],
    ids=lambda f: f.__name__,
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
        figures.icons,
        figures.sketches,
        look_alikes.circuit,
        look_alikes.outline,
        look_alikes.scatter,
        look_alikes.squared_paper,
        look_alikes.window_bar,
        *patterns.LAYOUTS,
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
    mishap(press.sheet, press.rng, press.hand)
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_columns_of_small_circles_with_no_captions(detector):
    press = new_press(BoxStyle("circle", 16, 16, 1.4, 0))
    for column, row in np.ndindex(3, 13):
        x, y = 120 + 520 * column, 300 + 39 * row
        press.rule(press.box(x, y) + 6, y + 10, x + 460, y + 10)
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_a_box_filled_with_highlighter_is_checked(detector):
    assert errors(detector, options(mark="highlight").sheet) == (0, 0, 0)


def test_touching_cells_with_a_mark_in_each_row(detector):
    press = new_press()
    answer_sheets.cells(press, 150, 200, 1500)
    mark_boxes(press.sheet, Rng(3), PEN, 0.3)
    assert errors(detector, press.sheet) == (0, 0, 0)


@pytest.mark.parametrize(
    ("style", "letters", "mark", "allowed"),
    [
        (BoxStyle("brackets", 50, 16, 1.5, 60), "ABCDE", "bar", 8),  # of 400: see [D] in the model card
        (BoxStyle("circle", 32, 32, 2, 0), "KMWXB", "blot", 0),
    ],
    ids=["a bracket card", "letters that look like marks"],
)
def test_an_answer_sheet_beside_its_timing_marks(detector, style, letters, mark, allowed):
    press = new_press()
    for row in range(10):
        y = 300 + 50 * row
        press.sheet.fill((100, y + 6, 140, y + 22), 0)
        press.text(str(row + 1), 200, y + style.height / 2, 260)
        for column, letter in enumerate(letters):
            spot = style.draw(press.sheet, 270 + 70 * column, y, press.rng, letter, Font(None, 22))
            if column == row * 3 % 5:
                spot.state = CHECKED
                draw_mark(press.sheet, spot, Habit(mark, PEN, 1, 0.05, 0, 1), 1.5, press.rng)
    parts = [press.sheet.part(shift, shift, 1690, 2190) for shift in range(8)]
    assert sum(sum(errors(detector, part)) for part in parts) <= allowed


def test_a_cross_that_is_scribbled_out_is_unchecked_or_flagged(detector):
    press = options(mark="cross")
    spot = press.sheet.spots[2]
    for kind in ("cross", "shading", "scribble", "shading"):
        draw_mark(press.sheet, spot, Habit(kind, PEN, 1, 0.05, 0, 1), 1.9, press.rng)
    boxes = detector.detect(press.sheet.pixels).checkboxes
    assert len(boxes) == 6 and boxes[1].checked and (boxes[2].needs_review or not boxes[2].checked)


@pytest.mark.parametrize(("black", "white"), [(217, 255), (0, 30), (230, 25)], ids=["faint", "dark", "dark mode"])
def test_any_contrast(detector, black, white):
    sheet = options().sheet
    assert errors(detector, sheet, np.linspace(black, white, 256).astype(np.uint8)[sheet.pixels]) == (0, 0, 0)


@pytest.mark.parametrize("size", [(4032, 3024), (3840, 2160)], ids=["a photo", "a screenshot"])
def test_a_page_that_fills_a_tenth_of_its_picture(detector, size):
    ground, scale = Image.new("L", size, 110), (size[0] * size[1] / 10 / np.prod(LETTER)) ** 0.5
    ground.paste(Image.fromarray(options().sheet.pixels).resize([round(side * scale) for side in LETTER]), (900, 500))
    assert [box.checked for box in detector.detect(ground).checkboxes] == [False, True, False] * 2


@pytest.mark.parametrize(
    ("dpi", "size"), [(600, LETTER), (1200, LETTER), (200, (6620, 9360))], ids=["600", "1200", "A0"]
)
def test_a_pdf_of_any_stated_size(detector, tmp_path, dpi, size):
    Image.fromarray(options(size=size).sheet.pixels).save(tmp_path / "scan.pdf", resolution=dpi)
    assert [box.checked for box in detector.detect(tmp_path / "scan.pdf").checkboxes] == [False, True, False] * 2


@pytest.mark.parametrize("side", [30, 100, 300])
def test_a_tight_crop_of_one_box(detector, side):
    sheet = options().sheet
    for spot in sheet.spots[:2]:
        crop = Image.fromarray(sheet.view(np.add(spot.box, [-5, -5, 5, 5]))).resize((side, side))
        assert [box.checked for box in detector.detect(crop).checkboxes] == [spot.state == CHECKED]


def test_a_tight_crop_of_a_solid_square_is_a_chosen_box(detector):
    assert [
        box.checked for box in detector.detect(np.pad(np.zeros((18, 18), np.uint8), 4, constant_values=255)).checkboxes
    ] == [True]


@pytest.mark.slow
def test_more_boxes_than_one_run_of_the_graph_takes(detector):
    press = new_press(BoxStyle("circle", 20, 20, 2, 0))
    for x in range(60, 1640, 28):
        for y in range(60, 2140, 28):
            press.box(x, y)
    assert len(press.sheet.spots) > MAX_CANDIDATES
    assert sum(errors(detector, press.sheet)) < len(press.sheet.spots) / 200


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
        draw_mark(press.sheet, spot, Habit("cross", PEN, 1.0, 0.05, 0, 1), 1.9, press.rng)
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
        press.sheet, [smooth(np.array([[-1.7, 0], [-1.3, 1], [-0.9, 0.7], [1.8, -1.4]]) * 28 + spot.centre)], press.rng
    )
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_a_column_of_slashed_zeros_holds_no_box(detector):
    press = options()
    hand = Hand(PEN, 0.1, 0.7, 0.04, slashed_zeros=1)
    for top in range(800, 1200, 50):
        press.frame(600, top, 800, top + 50)
        press.text("$", 610, top + 25, 800)
        hand.write(press.sheet, "0", 680, top + 12, 28, press.rng)
    assert errors(detector, press.sheet) == (0, 0, 0)


def test_a_column_of_wide_round_zeros_holds_no_box(detector):
    press = options()
    hand = Hand(Pen(1.8, 90, 0.2), 0, 0.85, 0.04, slashed_zeros=0)
    for top in range(800, 1700, 50):
        press.frame(600, top, 850, top + 50)
        press.text("$", 610, top + 25, 850)
        hand.write(press.sheet, "0", 700, top + 8, 34, press.rng)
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
