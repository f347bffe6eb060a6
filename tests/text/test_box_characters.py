"""A PDF's own text, against what the model is said to have seen."""

import io
import zlib
from contextlib import closing
from functools import cache

import pikepdf
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name
from pytest import approx

from omrkit.reading import open_source
from omrkit.reading.pdfium import PDFIUM_LOCK
from omrkit.results import Checkbox
from omrkit.text.box_characters import with_box_characters
from omrkit.text.pdf_characters import Characters
from tests.reading.made import add_page, ink_in, picture, saved, written

BOX = (101, 130, 111, 140)  # of a glyph of `box_font` in `line`
STAND_IN = (101.05, 130.96, 110.09, 140)  # of Wingdings' box there
TICK = b"1.2 w 103 105 m 105 102 l 112 112 l S "
EDGE_TICK = b"1.2 w 110 102 m 111 100 l 116 112 l S "
SCAN = b"q 320 0 0 240 0 0 cm /Scan Do Q "


@cache
def box_font():
    """A TrueType font in which each code from "o" on is a square outline of 0.8 em."""
    pen = TTGlyphPen(None)
    for corners in (((80, 0), (80, 800), (880, 800), (880, 0)), ((140, 60), (820, 60), (820, 740), (140, 740))):
        pen.moveTo(corners[0])
        for corner in corners[1:]:
            pen.lineTo(corner)
        pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "box"])
    builder.setupCharacterMap(dict.fromkeys(range(ord("o"), 256), "box"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "box": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (960, 0), "box": (960, 80)})
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.save(file := io.BytesIO())
    return file.getvalue()


def line(text=b"o", font=b"Boxes", before=b""):
    return b"q BT %b /%b 12.5 Tf 100 100 Td (%b) Tj ET Q " % (before, font, text)


def form(content, means="☐", name="Symbols", embedded=True, **page):
    """`means` is what the font says that "o" and "p" are, or None."""
    pdf = pikepdf.new()
    described = Dictionary(FontName=Name(f"/{name}"), Flags=32 if embedded else 4)
    if embedded:
        described.FontFile2 = pdf.make_stream(box_font())
    font = Dictionary(Type=Name.Font, Subtype=Name.TrueType, BaseFont=described.FontName, FontDescriptor=described)
    font.FirstChar, font.LastChar, font.Widths = 32, 255, [960] * 224
    if embedded:
        font.Encoding = Name.WinAnsiEncoding
    if means:
        pairs = " ".join(f"<{0x6F + at:x}> <{shape.encode('utf-16-be').hex()}>" for at, shape in enumerate(means))
        font.ToUnicode = pdf.make_stream(f"begincmap {len(means)} beginbfchar {pairs} endbfchar endcmap".encode())
    outlined = picture(box=BOX)
    outlined.paste(255, (102, 131, 110, 139))
    scan = {"Subtype": Name.Image, "Width": 320, "Height": 240, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
    pictures = {
        "/Scan": pdf.make_stream(zlib.compress(outlined.tobytes()), Filter=Name.FlateDecode, **scan),
        "/Jpeg": pdf.make_stream(saved(outlined, "JPEG"), Filter=Name.DCTDecode, **scan),
    }
    fonts = {"/Boxes": font, "/Words": Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)}
    pictures["/Group"] = pdf.make_stream(line(), Subtype=Name.Form, BBox=[0, 0, 320, 240], Resources={"/Font": fonts})
    resources = Dictionary(Font=fonts, XObject=pictures, ExtGState={"/Clear": {"/ca": 0}})
    add_page(pdf, content, Resources=resources, **page)
    return written(pdf)


def read(pdf, *seen):
    with open_source(pdf) as file, file.page(1) as page, PDFIUM_LOCK, closing(Characters(page.pdfium)) as characters:
        before = page.render(1).pixels
        boxes = with_box_characters(page, characters, list(seen))
        assert (page.render(1).pixels == before).all()
        return boxes


def states(boxes):
    return [(box.checked, box.needs_review) for box in boxes]


def seen(checked, confidence=0.97, bbox=BOX):
    return Checkbox(1, bbox, checked, confidence, needs_review=confidence < 0.85)


@pytest.mark.parametrize(("shape", "checked"), [("☐", False), ("☒", True), ("☑", True), ("🗹", True)])
def test_a_box_character_that_the_model_missed_is_a_box(shape, checked):
    (box,) = read(form(line(), shape))
    assert (box.bbox, box.checked, box.needs_review) == (approx(BOX, abs=0.1), checked, False)


@pytest.mark.parametrize("shape", "□❑⊠")
@pytest.mark.parametrize("model", [[], [seen(False, 0.55)]], ids=["refused", "doubted"])
def test_a_plain_square_as_at_the_end_of_a_proof_is_left_to_the_model(shape, model):
    assert read(form(line(), shape), *model) == model


def test_plain_squares_all_count_where_one_is_surely_a_box():
    assert states(read(form(line(b"o o"), "□"), seen(False))) == [(False, False)] * 2
    assert states(read(form(line(b"o p"), "□☒"))) == [(False, False), (True, False)]
    assert states(read(form(line(), "□", "MS-Gothic", embedded=False))) == [(False, False)]


@pytest.mark.parametrize("embedded", [True, False])
@pytest.mark.parametrize(
    ("name", "code", "means", "checked"),
    [
        ("Wingdings", b"o", None, False),
        ("Wingdings", b"\xa8", None, False),
        ("Wingdings", b"\xfe", None, True),
        ("ABCDEF+Wingdings-Regular", b"o", "\uf0fd", True),
        ("Wingdings", b"o", "☑", True),
        ("Wingdings2", b"\xa3", None, False),
        ("MS-Gothic", b"o", "☒", True),
    ],
)
def test_fonts_of_pictures_embedded_or_not(name, code, means, checked, embedded):
    (box,) = read(form(line(code), means, name, embedded))
    assert (box.bbox, box.checked, box.needs_review) == (approx(BOX if embedded else STAND_IN, abs=0.1), checked, False)


def test_zapf_dingbats_needs_no_embedding():
    pdf = pikepdf.new()
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.ZapfDingbats)
    add_page(pdf, line(b"q"), Resources=Dictionary(Font={"/Boxes": font}))
    place = ink_in(written(pdf), scale=4)
    (box,) = read(written(pdf), seen(True, bbox=place))
    assert (box.checked, box.needs_review) == (False, True)

    pdf.pages[0].contents_add(line(b"q", before=b"1 0 0 1 50 0 cm"))
    box, _ = read(written(pdf), seen(False, bbox=(place[0] + 50, place[1], place[2] + 50, place[3])))
    assert (box.bbox, box.checked) == (approx(place, abs=0.5), False)


def test_a_missing_font_s_box_turns_with_its_page():
    (box,) = read(form(line(), None, "Wingdings", False, Rotate=90))
    assert box.bbox == approx((100, 101.05, 109.04, 110.09), abs=0.1)


@pytest.mark.parametrize(
    "pdf",
    [
        pytest.param(lambda: form(line(), None), id="an o in another font"),
        pytest.param(lambda: form(line(), None, "Wingdings3"), id="an arrow of Wingdings 3"),
        pytest.param(lambda: form(line(b"ooo"), "□"), id="cells for digits"),
        pytest.param(lambda: form(line(), "○"), id="a hollow bullet"),
        pytest.param(lambda: form(line().replace(b"12.5", b"3")), id="a tiny square"),
        pytest.param(lambda: form(line(before=b"1 g")), id="white"),
        pytest.param(lambda: form(line(before=b"3 Tr"), "☐", "MS-Gothic", False), id="invisible"),
        pytest.param(lambda: form(line() + b"1 g 90 90 40 40 re f"), id="painted over"),
        pytest.param(lambda: form(line(), CropBox=[200, 0, 320, 240]), id="cropped off"),
    ],
)
def test_what_is_no_box(pdf):
    assert read(pdf()) == []


def test_circles_count_where_one_is_chosen():
    assert states(read(form(line(b"o p"), "○◉"))) == [(False, False), (True, False)]


def test_a_box_in_a_group_and_one_typed_over_another_are_found_once():
    assert states(read(form(b"/Group Do"), seen(False))) == [(False, False)]
    assert states(read(form(line(b"p") + line(), "☐☒"))) == [(True, False)]


@pytest.mark.parametrize(
    ("shape", "pen", "model", "expected"),
    [
        pytest.param("☐", b"", [seen(True, 0.6)], (False, False), id="the text settles a doubt"),
        pytest.param("☒", b"", [seen(False, 0.6)], (True, False), id="either way"),
        pytest.param("☐", b"", [seen(True)], (False, True), id="a sure disagreement is flagged"),
        pytest.param("☐", TICK, [seen(True)], (True, False), id="a pen has marked it since"),
        pytest.param("☐", EDGE_TICK, [seen(True)], (True, False), id="at its edge"),
        pytest.param("☐", TICK, [], (True, True), id="a mark that the model missed"),
        pytest.param("☒", TICK, [seen(True)], (True, True), id="a mark that may cancel"),
    ],
)
def test_a_pen_overrules_the_text(shape, pen, model, expected):
    assert states(read(form(line() + pen, shape), *model)) == [expected]


def test_a_pen_is_seen_past_what_stands_in_for_a_missing_font():
    assert states(read(form(line() + TICK, None, "Wingdings", False), seen(False))) == [(True, True)]


LETTER = seen(False, bbox=(100.5, 130.8, 109.3, 140.2))  # the O of "OSingle"
WORD = line(b"OSingle", b"Words")


def test_a_letter_of_a_word_is_no_box():
    assert read(form(WORD), LETTER) == []


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(WORD + SCAN, id="under the scan"),
        pytest.param(WORD + SCAN.replace(b"Scan", b"Jpeg"), id="under a JPEG"),
        pytest.param(SCAN + line(b"OSingle", b"Words", b"3 Tr"), id="invisible"),
        pytest.param(SCAN + line(b"OSingle", b"Words", b"/Clear gs"), id="transparent"),
        pytest.param(line() + SCAN, id="a box character under the scan"),
    ],
)
def test_ocr_text_changes_nothing(content):
    assert read(form(content, "☒"), LETTER) == [LETTER]
