import shutil

import numpy as np
import pikepdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from omrkit.reading import open_source
from tests.reading.made import BOX, add_page, boxed_pdf, ink, ink_in, layouts, written

needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not installed")
places = st.tuples(st.integers(0, 280), st.integers(0, 280))


def check_places(pages, packed, renderer):
    pdf = pikepdf.new()
    for layout, (x, y) in pages:
        layout.add_to(pdf, b"%d %d 18 12 re f" % (x, y))
    mode = pikepdf.ObjectStreamMode.generate if packed else pikepdf.ObjectStreamMode.disable
    with open_source(written(pdf, object_stream_mode=mode), renderer=renderer) as file:
        for page, (layout, (x, y)) in zip(file.pages(), pages, strict=True):
            box = (x, y, x + 18, y + 12)
            assert (page.width, page.height) == approx((layout.width, layout.height), abs=0.01)
            assert page.rotation == layout.rotate % 360
            assert page.to_pdf.box(box) == approx(layout.rect(box), abs=0.01)
            assert ink(page.render(1.7)) == approx(box, abs=1)
            assert ink(page.render(3.4, (x - 9, y - 7, x + 30, y + 20), colour=True)) == approx(box, abs=1)


@settings(max_examples=60)
@given(st.lists(st.tuples(layouts, places), min_size=1, max_size=3), st.booleans())
def test_ink_is_where_it_was_drawn_on_any_page(pages, packed):
    check_places(pages, packed, "pdfium")


@needs_poppler
@settings(max_examples=12)
@given(st.lists(st.tuples(layouts, places), min_size=1, max_size=2))
def test_poppler_gives_the_same_coordinates(pages):
    check_places(pages, False, "poppler")


@needs_poppler
@pytest.mark.parametrize("user", ["sésame", ""])
def test_poppler_reads_an_encrypted_file_by_path_with_the_batchs_password(tmp_path, user):
    boxed_pdf().save(path := tmp_path / "-a b.pdf", encryption=pikepdf.Encryption(user=user, owner="boss"))
    assert ink_in(path, password="sésame", renderer="poppler") == approx(BOX, abs=1)


def test_boxes_and_rotation_are_inherited_from_the_page_tree():
    pdf = boxed_pdf()
    del pdf.pages[0].MediaBox
    pdf.Root.Pages.MediaBox, pdf.Root.Pages.CropBox, pdf.Root.Pages.Rotate = [0, 0, 320, 240], [10, 20, 300, 200], 90
    assert ink_in(written(pdf)) == approx((124, 30, 160, 94))


def test_a_cropbox_is_cut_to_the_mediabox_and_corners_come_in_any_order():
    pdf = pikepdf.new()
    add_page(pdf, b"40 144 64 36 re f", MediaBox=[320, 240, 0, 0], CropBox=[-50, -50, 900, 900])
    assert ink_in(written(pdf)) == approx(BOX)


def test_a_user_unit_may_be_an_indirect_object_in_an_encrypted_file():
    pdf = boxed_pdf(2)
    pdf.pages[1].UserUnit = pdf.make_indirect(pikepdf.Object.parse(b"2.5"))
    with open_source(written(pdf, encryption=pikepdf.Encryption(owner="boss"))) as file:
        assert [(page.width, page.height) for page in file.pages()] == [(320, 240), (800, 600)]


def test_a_wrong_user_unit_counts_as_one():
    for unit in (0, -2, pikepdf.Name.Big):
        pdf = boxed_pdf()
        pdf.pages[0].UserUnit = unit
        assert ink_in(written(pdf)) == approx(BOX)


@pytest.mark.parametrize("subtype", ["Stamp", "Widget"])
def test_annotations_and_fields_are_drawn(subtype):
    pdf = pikepdf.new()
    look = pdf.make_stream(b"0 0 64 36 re f", BBox=[0, 0, 64, 36], Subtype=pikepdf.Name.Form)
    note = pikepdf.Dictionary(Subtype=pikepdf.Name(f"/{subtype}"), Rect=[40, 144, 104, 180], AP={"/N": look}, F=4)
    note = pdf.make_indirect(note)
    if subtype == "Widget":
        note.FT, note.T = pikepdf.Name.Tx, "name"
        pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[note])
    add_page(pdf, Annots=[note])
    assert ink_in(written(pdf)) == approx(BOX)


def test_colour_is_rgb_and_grey_is_luma():
    pdf = pikepdf.new()
    add_page(pdf, b"1 0 0 rg 0 0 320 240 re f")
    with open_source(written(pdf)) as file, file.page(1) as page:
        assert page.render(1, colour=True).pixels[100, 100].tolist() == [255, 0, 0]
        assert page.render(1).pixels[100, 100] == approx(76, abs=1)


def test_a_region_is_those_pixels_of_the_whole_page_and_is_cut_to_it():
    with open_source(written(boxed_pdf())) as file, file.page(1) as page:
        assert np.array_equal(page.render(2, (-20, 50, 80, 999)).pixels, page.render(2).pixels[100:, :160])
        assert page.render(2, (900, 900, 950, 950)).pixels.shape == (1, 1)
