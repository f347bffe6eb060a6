"""However a JPEG is placed on a page, it must look as PDFium itself draws it."""

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from omrkit.errors import ReadError
from omrkit.reading import open_source
from tests.reading.made import add_page, ink_in, picture, saved, saved_turned, written

SCAN = picture((1280, 960), (160, 240, 416, 384))
WHOLE = b"q 320 0 0 240 0 0 cm /Scan Do Q "
WORDS = b"BT /F 60 Tf %d Tr 100 30 Td (WWW) Tj ET "
NEGATIVE = {"/FunctionType": 2, "/Domain": [0, 1], "/C0": [1], "/C1": [0], "/N": 1}


def scan_pdf(content=WHOLE, jpeg=None, page=None, extra=None, **keys):
    pdf = pikepdf.new()
    keys = {"Width": 1280, "Height": 960, "ColorSpace": Name.DeviceGray, "Filter": Name.DCTDecode} | keys
    scan = pdf.make_stream(jpeg or saved(SCAN, "JPEG"), Subtype=Name.Image, BitsPerComponent=8, **keys)
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    resources = Dictionary(XObject={"/Scan": scan}, Font={"/F": font}, ExtGState={"/Pale": {"/ca": 0.2}})
    resources.ExtGState.Negative = Dictionary(TR=pdf.make_indirect(Dictionary(NEGATIVE)))
    resources.ExtGState.Plain = Dictionary(TR=Name.Identity, SMask=Name("/None"))
    add_page(pdf, content, Resources=resources, **(page or {}))
    if extra:
        extra(pdf, scan)
    return written(pdf, compress_streams=False)


def masked(pdf, scan):
    scan.SMask = pdf.make_stream(
        b"\x00\xff", Subtype=Name.Image, Width=2, Height=1, BitsPerComponent=8, ColorSpace=Name.DeviceGray
    )


def on_hidden_layer(pdf, scan):
    scan.OC = layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Scan"))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D={"/OFF": [layer]})


def in_hidden_section(pdf, scan):
    on_hidden_layer(pdf, scan)
    pdf.pages[0].Resources.Properties = Dictionary(Layer=scan.OC)
    del scan.OC


def with_group(mode):
    def add(pdf, scan):
        resources = pdf.pages[0].Resources
        group = pdf.make_stream(WORDS % mode, Subtype=Name.Form, BBox=[0, 0, 320, 240])
        group.Resources, resources.XObject.Words = Dictionary(Font=resources.Font), group

    return {"content": WHOLE + b"/Words Do", "extra": add}


def stamped(pdf, scan):
    look = pdf.make_stream(b"0 0 50 50 re f", BBox=[0, 0, 50, 50], Subtype=Name.Form)
    pdf.pages[0].Annots = [Dictionary(Subtype=Name.Stamp, Rect=[200, 20, 250, 70], AP={"/N": look})]


PLAIN = {
    "the whole page": {},
    "colour": {
        "jpeg": saved(Image.merge("RGB", (SCAN, SCAN.point(lambda _: 90), SCAN)), "JPEG"),
        "ColorSpace": Name.DeviceRGB,
    },
    "with margins": {"content": b"200 0 0 150 30 50 cm /Scan Do"},
    "over the edge": {"content": b"400 0 0 300 -20 -10 cm /Scan Do"},
    "turned left": {"content": b"0 240 -320 0 320 0 cm /Scan Do"},
    "turned right": {"content": b"0 -240 320 0 0 240 cm /Scan Do"},
    "mirrored": {"content": b"-320 0 0 240 320 0 cm /Scan Do"},
    "on a turned and cropped page": {"page": {"Rotate": 270, "CropBox": [20, 30, 300, 200]}},
    "under invisible text": {"content": WHOLE + WORDS % 3},
    "under a group of invisible text": with_group(3),
    "hiding text": {"content": WORDS % 0 + WHOLE},
    "with an EXIF turn, which PDFs ignore": {"jpeg": saved_turned(SCAN, 3, "JPEG")},
    "with bytes that look like a key": {"jpeg": saved(SCAN, "JPEG", comment=b"/OC \xfe")},
    "through the identity function": {"content": b"/Plain gs " + WHOLE},
    "with the default Decode": {"Decode": [0, 1]},
}
NOT_PLAIN = {
    "skewed": {"content": b"320 20 -15 240 0 0 cm /Scan Do"},
    "under visible text": {"content": WHOLE + WORDS % 0},
    "under a group of visible text": with_group(0),
    "beside text": {"content": WORDS % 0 + b"160 0 0 120 0 120 cm /Scan Do"},
    "clipped": {"content": b"0 0 70 240 re W n " + WHOLE},
    "pale": {"content": b"/Pale gs " + WHOLE},
    "inverted": {"Decode": [1, 0]},
    "through a transfer function": {"content": b"/Negative gs " + WHOLE},
    "masked": {"extra": masked},
    "on a hidden layer": {"extra": on_hidden_layer},
    "in a hidden section": {"content": b"/OC /Layer BDC " + WHOLE + b"EMC", "extra": in_hidden_section},
    "stamped": {"extra": stamped},
    "CMYK": {"jpeg": saved(SCAN.convert("CMYK"), "JPEG"), "ColorSpace": Name.DeviceCMYK},
    "cut short": {"jpeg": saved(SCAN, "JPEG")[:9000]},
}


@pytest.mark.parametrize("case", PLAIN | NOT_PLAIN)
def test_a_scan_looks_as_pdfium_draws_it(case):
    pdf = scan_pdf(**(PLAIN | NOT_PLAIN)[case])
    with pypdfium2.PdfDocument(pdf) as document:
        expected = np.array(document[0].render(1).to_pil().convert("RGB"))
    with open_source(pdf) as file, file.page(1) as page:
        wrong = np.abs(page.render(1, colour=True).pixels.astype(int) - expected).max(2) > 100
        assert wrong.sum() < 100  # pixels: the two may round the box's edge differently
        assert (page.picture is not None) == (case in PLAIN)


@pytest.mark.parametrize("codec", [Name.DCTDecode, Name.JPXDecode])
def test_a_scan_that_nothing_can_decode_is_not_read_as_blank(codec):
    with pytest.raises(ReadError, match="the scan on page 1 is damaged"):
        ink_in(scan_pdf(jpeg=saved(SCAN, "JPEG").replace(b"\xff\xda", b"\0\0"), Filter=codec))


def test_a_scan_of_blank_paper_is_no_error():
    with open_source(scan_pdf(jpeg=saved(SCAN.point(lambda _: 255), "JPEG2000"), Filter=Name.JPXDecode)) as file:
        assert file.page(1).render(1).pixels.min() == 255
