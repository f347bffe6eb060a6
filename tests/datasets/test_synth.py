import json
import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import omrkit
from omrkit.datasets.augmentation import rippled
from omrkit.datasets.coco import read_dataset
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.crops import CropSettings, crop_stream
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED, LabelledImage
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.boxes import SHAPES, BoxStyle
from omrkit.datasets.synth.capture import KINDS, capture
from omrkit.datasets.synth.fonts import Font
from omrkit.datasets.synth.insertion import insert_boxes
from omrkit.datasets.synth.marks import Habit, draw_graze, mark_boxes
from omrkit.datasets.synth.pages import filled_in, generated_page, new_form
from omrkit.datasets.synth.pen import Pen
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import POINT, Sheet, Spot
from omrkit.errors import DatasetError, UsageError
from omrkit.geometry import as_boxes, overlaps

seeds = st.integers(0, 2**32)


def ink_bounds(pixels, below=200):
    rows, columns = np.nonzero(pixels < below)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize("shape", SHAPES)
def test_a_label_is_the_printed_box_s_outer_edge(shape):
    sheet = Sheet.blank(100, 100)
    spot = BoxStyle(shape, 30, 26, 2, 0, 180 if shape == "tint" else None, detail=1).draw(sheet, 20, 40, Rng(0))
    assert spot.box == (20, 40, 50, 66)
    assert ink_bounds(sheet.pixels) == pytest.approx(spot.box, abs=1)


@settings(max_examples=30)
@given(seeds, st.sampled_from(["digital", "scan"]), st.sampled_from(["square", "circle"]))
def test_labels_follow_the_ink_through_a_capture(seed, kind, shape):
    sheet = Sheet.blank(400, 400)
    BoxStyle(shape, 40, 40, 5, 0).draw(sheet, 150, 200, Rng(0))
    captured, scale = capture(sheet, Rng(seed), kind)
    x0, top, x1, bottom = np.round(captured.spots[0].box).astype(int)
    around = captured.view((x0 - 10, top - 10, x1 + 10, bottom + 10))
    middle_tone = (int(around.min()) + int(np.median(around))) / 2
    assert ink_bounds(around, middle_tone) == pytest.approx((10, 10, 10 + x1 - x0, 10 + bottom - top), abs=2)
    assert x1 - x0 == pytest.approx(40 * scale, rel=0.3)


@settings(max_examples=60)
@given(seeds)
def test_a_checked_box_has_new_ink_at_it(seed):
    sheet, rng = Sheet.blank(300, 300), Rng(seed)
    spot = BoxStyle("square", 30, 30, 2, 0).draw(sheet, 130, 130, rng)
    before = sheet.pixels.copy()
    mark_boxes(sheet, rng, Pen(3, 0), 1.0)
    assert spot.state == CHECKED
    assert (sheet.pixels != before)[110:180, 110:180].sum() > 10


def test_a_mark_whose_box_the_capture_loses_is_no_box():
    sheet = Sheet.blank(400, 100)
    spots = [BoxStyle("square", 30, 30, 1, 250).draw(sheet, x, 30, Rng(0)) for x in (30, 130, 230)]
    spots[0].state = CHECKED
    Pen(4, 0).draw(sheet, [np.array([[32.0, 32], [58, 58]])], Rng(0))
    assert [spot.state for spot in capture(sheet, Rng(0), "bilevel")[0].spots] == [IGNORED] * 3


@pytest.mark.parametrize("seed", range(12))
def test_a_box_that_was_printed_off_the_paper_is_not_labelled_on_the_desk(seed):
    sheet = Sheet.blank(300, 300)
    for y in (290, 302, 330):
        BoxStyle("square", 24, 24, 2, 0).draw(sheet, 140, y, Rng(0))
    assert (capture(sheet, Rng(seed), "photo")[0].labelled().states == IGNORED).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_typewriter_strikes_its_own_box_and_not_the_next(seed):
    sheet, rng = Sheet.blank(300, 300), Rng(seed)
    spot = BoxStyle("square", 20, 20, 2, 0).draw(sheet, 140, 140, rng)
    before = sheet.pixels.copy()
    mark_boxes(sheet, rng, Pen(3, 0), 1.0, typewritten=True)
    assert np.argwhere(sheet.pixels != before).mean(0) == pytest.approx(spot.centre, abs=15)


@pytest.mark.parametrize("kind", KINDS)
def test_a_mark_that_the_capture_loses_is_not_called_checked(kind):
    sheet = Sheet.blank(200, 200)
    spot = BoxStyle("square", 40, 40, 3, 0).draw(sheet, 80, 80, Rng(0))
    spot.state, spot.mark = CHECKED, np.linspace((92, 92), (108, 108), 10)  # a mark with no ink at all
    assert capture(sheet, Rng(1), kind)[0].spots[0].state == IGNORED


@settings(max_examples=40)
@given(seeds)
def test_any_seed_gives_a_page_whose_boxes_lie_on_it(seed):
    rng = Rng(seed)
    page = filled_in(new_form(rng, 900, 700, 30), rng)[0].labelled()
    assert page.pixels.dtype == np.uint8
    assert ((page.boxes >= 0) & (page.boxes <= page.pixels.shape[::-1] * 2)).all()


@settings(max_examples=40)
@given(seeds, st.floats(0.4, 3))
def test_boxes_of_another_style_take_the_places_of_the_empty_ones(seed, scale):
    sheet, rng = Sheet.blank(400, 200), Rng(seed)
    marked, empty = (BoxStyle("square", 30, 30, 2, 0).draw(sheet, x, 80, rng) for x in (100, 260))
    marked.state = CHECKED
    sheet = sheet.resized(scale)
    places = sheet.rub_out_empty_boxes()
    assert places == [pytest.approx(np.multiply(empty.box, scale))] and sheet.view(places[0]).min() == 255
    BoxStyle.random(rng, 24).draw_into(sheet, places, rng)
    assert [spot.state for spot in sheet.spots] == [CHECKED, UNCHECKED]
    assert overlaps(as_boxes(places), as_boxes(sheet.spots[1].box)) > 0.25


def page_of_text():
    sheet = Sheet.blank(900, 600)
    for y in range(40, 540, 40):
        sheet.ink(Font(None, 26).mask("Please return the signed copy to the office by Monday"), 100, y)
    return sheet


@settings(max_examples=30)
@given(seeds)
def test_boxes_are_inserted_on_lines_of_text_and_never_on_another_box(seed):
    sheet = page_of_text()
    own = BoxStyle("square", 24, 24, 2, 0).draw(sheet, 100, 248, Rng(0))
    before = sheet.view(own.box).copy()
    insert_boxes(sheet, Rng(seed))
    boxes = as_boxes([spot.box for spot in sheet.spots])
    assert (sheet.view(own.box) == before).all()
    assert (overlaps(boxes, boxes) > 0.05).sum() == len(boxes)
    assert [spot.centre[1] % 40 for spot in sheet.spots] == pytest.approx([20] * len(boxes), abs=8)


def test_boxes_are_inserted_only_where_there_is_text():
    written, blank = page_of_text(), Sheet.blank(900, 600)
    for sheet in (written, blank):
        insert_boxes(sheet, Rng(0))
    assert written.spots and not blank.spots


def test_a_hasty_tick_never_turns_in_another_box():
    spot, others = Spot((188, 188, 212, 212)), np.array([[200.0, 170], [200, 230]])
    for seed in range(200):
        sheet = Sheet.blank(400, 400)
        draw_graze(sheet, spot, Habit("graze", Pen(2, 0), 1, 0.05, 0, seed), others, Rng(seed))
        y, x = np.argwhere(sheet.pixels < 128)[-1]  # its lowest point
        assert np.abs(others - [x, y]).max(1).min() > 12


def test_a_seed_gives_the_same_page_again():
    one, again, other = generated_page(5), generated_page(5), generated_page(6)
    assert np.array_equal(one.pixels, again.pixels) and np.array_equal(one.boxes, again.boxes)
    assert not np.array_equal(one.boxes, other.boxes)


def test_pages_are_made_on_a_machine_with_no_fonts():
    script = (
        "from omrkit.datasets.synth import fonts, pages; fonts.FOLDERS = ();"
        "print(sum(len(pages.generated_page(seed).boxes) for seed in range(8)))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script], env=os.environ)) > 50


def test_a_blank_form_s_widgets_are_snapped_to_its_printed_boxes(samples, tmp_path):
    (tmp_path / "Form.PDF").write_bytes((samples / "blank.pdf").read_bytes())
    (tmp_path / "broken.pdf").write_bytes(b"not a PDF")
    truth = json.loads((samples / "expected.json").read_bytes())["filled.pdf"]
    found = as_boxes([spot.box for spot in BlankForms(tmp_path).sheet(Rng(0)).spots if spot.state == UNCHECKED])
    assert len(found) > 5
    assert overlaps(found, as_boxes([box["bbox"] for box in truth]) * POINT).max(1).min() > 0.75


def test_synth_writes_a_dataset_that_training_reads(tmp_path):
    dataset = read_dataset(omrkit.synth(tmp_path / "set", pages=5, seed=3))
    assert (len(dataset.train), len(dataset.val)) == (4, 1)
    assert {CHECKED, UNCHECKED} <= {state for page in dataset.train for state in page.states}


def test_synth_refuses_before_it_writes(tmp_path):
    with pytest.raises(DatasetError, match="no readable PDF"):
        omrkit.synth(tmp_path / "set", forms=tmp_path / "missing")
    with pytest.raises(UsageError, match="at least 2 pages"):
        omrkit.synth(tmp_path / "set", pages=0)
    assert list(tmp_path.iterdir()) == []
    with CocoWriter(tmp_path):
        pass
    with pytest.raises(UsageError, match="already holds a dataset"):
        omrkit.synth(tmp_path, pages=2)


def test_a_ripple_leaves_a_box_on_its_label():
    sheet, box = Sheet.blank(100, 100), (30, 40, 70, 60)
    sheet.fill(box, 0)
    image, rng = LabelledImage(sheet.pixels, np.array([box]), np.array([CHECKED])), Rng(0)
    shifts = [np.abs(np.subtract(ink_bounds(rippled(image, rng).pixels, 128), box)).max() for _ in range(1000)]
    assert 0 < max(shifts) <= 2


def test_crops_keep_their_labels_on_the_ink(tmp_path):
    sheet = Sheet.blank(1100, 1400)
    sheet.fill((500, 600, 540, 620), 0)
    with CocoWriter(tmp_path) as writer:
        writer.add("page.png", Image.fromarray(sheet.pixels), [(500, 600, 540, 620)], [CHECKED])
    crops = islice(crop_stream(read_dataset(tmp_path).train, CropSettings(generated_share=0), 0), 120)
    whole = [crop for crop in crops if crop.states.tolist() == [CHECKED]]
    assert len(whole) > 30
    for crop in whole:
        assert crop.pixels.shape == (256, 256)
        x0, top, x1, bottom = crop.boxes[0].round().astype(int)
        pixels = (
            crop.pixels if crop.pixels[(top + bottom) // 2, (x0 + x1) // 2] < np.median(crop.pixels) else ~crop.pixels
        )
        middle_tone = (int(pixels.min()) + int(np.median(pixels))) / 2
        assert ink_bounds(pixels, middle_tone) == pytest.approx(crop.boxes[0], abs=3)
