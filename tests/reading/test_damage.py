"""A page from which a decoder has lost something says so, and no other page does."""

import io
import re
import sys
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from omrkit.reading import open_source
from tests.reading.made import add_page, boxed_pdf, saved, written

SPECKLES = Image.fromarray(np.random.default_rng(0).random((60, 80)) > 0.3).resize((320, 240))
JPEG = saved(SPECKLES.convert("L"), "JPEG")
DRAWING = b"".join(b"%d 144 1 %d re f\n" % (x, x % 37) for x in range(300))

needs_libtiff = pytest.mark.skipif(sys.platform == "win32", reason="Pillow's libtiff cannot be called there")


def damages(content, numbers=None):
    with open_source(content) as file:
        return [page.damage for page in file.pages(numbers) if page.render(0.5)]


def overwritten(content, at, new):
    return content[:at] + new + content[at + len(new) :]


def spoiled(content, new=b"\x01\x02\x00\x01" * 8):
    return overwritten(content, len(content) // 2, new)


def image_pdf(data, **keys):
    """A sound page, and then one with a picture and a line, so that PDFium draws it."""
    pdf = boxed_pdf()
    keys = {"Width": 320, "Height": 240, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray} | keys
    image = pdf.make_stream(data, Subtype=Name.Image, **keys)
    resources = pdf.pages[0].Resources = pdf.make_indirect(Dictionary(XObject={"/Scan": image}))
    add_page(pdf, b"q 320 0 0 240 0 0 cm /Scan Do Q 0 0 9 9 re f", Resources=resources)
    return written(pdf, stream_decode_level=pikepdf.StreamDecodeLevel.none, compress_streams=False)


@pytest.mark.parametrize(
    ("kind", "mode", "options", "words"),
    [
        ("JPEG", "L", {}, "JPEG"),
        ("JPEG", "CMYK", {}, "JPEG"),
        ("JPEG", "RGB", {"progressive": True}, "JPEG"),
        ("PDF", "L", {}, "JPEG"),
        ("TIFF", "L", {"compression": "jpeg"}, "JPEG"),
        pytest.param("PDF", "1", {}, "fax", marks=needs_libtiff),
        pytest.param("TIFF", "1", {"compression": "group4"}, "fax", marks=needs_libtiff),
        pytest.param("TIFF", "1", {"compression": "group4", "strip_size": 2000}, "fax", marks=needs_libtiff),
        pytest.param("TIFF", "1", {"compression": "group3", "tiffinfo": {292: 5, 266: 2}}, "fax", marks=needs_libtiff),
    ],
)
def test_spoiled_pixels_are_noticed_and_nothing_is_printed(kind, mode, options, words, capfd):
    content = saved(SPECKLES.convert(mode), kind, **options)
    assert damages(content) == [None]
    # Zeros twice over, since one run of them beside an end of line is valid padding.
    assert words in damages(spoiled(content, b"\xff\xd3" * 8 if words == "JPEG" else b"\0\0\0\x55" * 2))[0]
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "habit",
    [
        pytest.param(JPEG[:-2] + bytes(300) + JPEG[-2:], id="padding before the end"),
        pytest.param(JPEG + b"trailer", id="bytes after the end"),
        pytest.param(JPEG.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1), id="bytes between two headers"),
        pytest.param(JPEG.replace(b"JFIF\0\1", b"JFIF\0\3"), id="an unknown version"),
    ],
)
def test_what_libjpeg_warns_of_but_reads_whole_is_no_damage(habit):
    assert damages(habit) == [None]
    assert damages(image_pdf(habit, Filter=Name.DCTDecode)) == [None, None]


def test_a_png_is_held_to_its_checksum():
    png = saved(SPECKLES, "PNG")
    assert "checksum" in damages(overwritten(png, png.index(b"IEND") - 8, b"oops"))[0]


def test_only_the_page_that_draws_a_damaged_picture_is_damaged():
    assert damages(image_pdf(JPEG[:9000] + JPEG[9500:], Filter=Name.DCTDecode)) == [None, "its JPEG data is corrupt"]


def test_a_picture_is_checked_under_another_filter():
    filters = [Name.ASCIIHexDecode, Name.DCTDecode]
    assert damages(image_pdf(JPEG.hex().encode(), Filter=filters)) == [None, None]
    assert "JPEG" in damages(image_pdf(JPEG[:9000].hex().encode(), Filter=filters))[1]


def test_compressed_data_is_held_to_its_checksum_where_it_has_one():
    stored = zlib.compress(SPECKLES.convert("L").tobytes(), 0)  # so that a changed byte still inflates
    assert damages(image_pdf(stored[:-4], Filter=Name.FlateDecode)) == [None, None]
    assert damages(image_pdf(spoiled(stored), Filter=Name.FlateDecode)) == [None, "its compressed data is corrupt"]


def drawn_pdf(content=DRAWING, **options):
    pdf = boxed_pdf()
    add_page(pdf, content)
    return written(pdf, **options)


def with_wrong_offset(pdf):
    """The table sends PDFium astray for the last object, while qpdf finds it."""
    return overwritten(pdf, list(re.finditer(rb"\d{10} 00000 n", pdf))[-1].start(), b"0000000019")


PLAIN = drawn_pdf(compress_streams=False)
LOSSES = {
    "zeros in a drawing": spoiled(PLAIN, bytes(512)),
    "a letter in a number": PLAIN.replace(b"200 144", b"2p0 144"),
    "bytes lost from a drawing": PLAIN[:2000] + PLAIN[2512:],
    "zeros in a compressed drawing": overwritten(drawn_pdf(), drawn_pdf().rindex(b"endstream") - 200, bytes(64)),
    "an object's head": overwritten(PLAIN, PLAIN.rindex(b" 0 obj"), b"?????"),
    "one wrong offset": with_wrong_offset(PLAIN),
    "a reference to nothing": re.sub(rb"(?s)(.*/Contents )\d", rb"\g<1>9", PLAIN),
    "a picture that is not there": drawn_pdf(b"/Scan Do"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_content_is_noticed_on_its_page_in_whatever_order_pages_are_read(loss):
    assert [bool(damage) for damage in damages(LOSSES[loss])] == [False, True]
    with open_source(LOSSES[loss]) as file:
        assert [bool(file.page(number).damage) for number in (2, 1, 2)] == [True, False, True]


def test_a_drawing_with_no_checksum_is_no_damage():
    pdf = boxed_pdf()
    pdf.pages[0].Contents.write(zlib.compress(DRAWING)[:-4], filter=Name.FlateDecode)
    assert damages(written(pdf, stream_decode_level=pikepdf.StreamDecodeLevel.none)) == [None]


def test_plain_text_with_an_inline_image_is_no_damage():
    content = b"q 9 0 0 9 0 0 cm BI /W 32 /H 1 /BPC 8 /CS /G ID %b EI Q BT T* (a) ' ET" % bytes(32)
    assert damages(drawn_pdf(content, compress_streams=False)) == [None, None]


def test_words_that_look_like_a_picture_s_name_are_no_damage():
    assert damages(drawn_pdf(b"BT (Yes/No Do you smoke? /#x Do /{ Do) Tj ET")) == [None, None]


def test_a_page_that_the_count_leaves_out_is_not_lost_in_silence():
    assert "list of pages" in damages(PLAIN.replace(b"/Count 2", b"/Count 1"))[0]


def test_a_file_cut_within_an_update_is_not_taken_for_its_earlier_self(samples):
    from pypdf import PdfWriter

    blank = (samples / "blank.pdf").read_bytes()
    writer = PdfWriter(io.BytesIO(blank), incremental=True)
    writer.pages[0].rotate(90)
    writer.write(updated := io.BytesIO())
    assert damages(updated.getvalue(), [1]) == [None]
    assert damages(updated.getvalue()[: len(blank) + 200], [1]) == ["the file is cut short"]
