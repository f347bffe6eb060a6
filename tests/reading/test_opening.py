import io
import os
import struct
import threading

import numpy as np
import pikepdf
import pytest
from PIL import Image
from pytest import approx

from omrkit.errors import ReadError, UsageError
from omrkit.reading import open_source
from tests.reading.made import BOX, add_page, boxed_pdf, ink_in, picture, saved, written

PDF, PNG = written(boxed_pdf()), saved(picture(), "PNG")


def at_its_end(content):
    file = io.BytesIO()
    file.write(content)
    return file


SOURCES = {
    "bytes": lambda: PDF,
    "bytearray": lambda: bytearray(PNG),
    "a binary file": lambda: io.BytesIO(PDF),
    "a file just written": lambda: at_its_end(PNG),
    "an image": picture,
    "a list of images": lambda: [picture(), picture().rotate(180)],
    "a grey array": lambda: np.asarray(picture()),
    "an array of one channel": lambda: np.asarray(picture())[..., None],
    "an RGB array that is a view": lambda: np.asarray(picture().convert("RGB"))[..., ::-1],
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_kind_of_source_is_read(kind):
    assert ink_in(SOURCES[kind]()) == approx(BOX)


@pytest.mark.parametrize(("name", "content"), [("a.jpg", PDF), ("A.PDF", PNG), ("Déjà (2)", PDF), ("~", PNG)])
def test_the_content_decides_and_not_the_name(tmp_path, monkeypatch, name, content):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert ink_in(name) == approx(BOX)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(PDF,), daemon=True).start()
    assert ink_in(pipe) == approx(BOX)


def test_the_callers_image_is_left_as_it_was():
    image = Image.open(io.BytesIO(saved(picture().convert("RGB"), "JPEG")))
    assert ink_in(image, scale=0.25) == approx(BOX)
    assert (image.size, image.mode, image.getpixel((0, 0))) == ((320, 240), "RGB", (255, 255, 255))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b"Dear Sam,\n", "not a PDF or an image: omrkit reads PDF, JPEG"),
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b"PK\x03\x04" + PDF, "ZIP"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not a PDF or an image"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "claim.pdf").write_bytes(content)
    with pytest.raises(ReadError, match=rf"claim\.pdf .*{cause}"):
        open_source(tmp_path / "claim.pdf")


def test_a_folder_is_not_a_file(tmp_path):
    with pytest.raises(ReadError, match="is a folder"):
        open_source(tmp_path)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (np.zeros((9, 9), float), "uint8"),
        (np.zeros((3, 9, 9), np.uint8), r"\[height, width, 3\]"),
        (["a.pdf", "b.pdf"], "detect_many"),
        ([], "empty"),
        (io.StringIO("%PDF-"), "'rb'"),
        (None, "not NoneType"),
    ],
)
def test_a_wrong_kind_of_source_gets_advice(source, advice):
    with pytest.raises(UsageError, match=advice):
        open_source(source)


def test_pages_are_chosen_once_each_and_in_order():
    with open_source(written(boxed_pdf(4)), name="claim.pdf") as file:
        assert file.select(np.array([4, 2, 4])) == [2, 4]
        with pytest.raises(ReadError, match=r"claim\.pdf has no page 5: its last page is 4"):
            file.select(range(1, 10**12))
        for wrong in ([0], [1.5], "1-3", 2, []):
            with pytest.raises(UsageError):
                file.select(wrong)


def huge_bmp():
    bmp = saved(picture(), "BMP")
    return bmp[:18] + struct.pack("<ii", 20_000, 10_000) + bmp[26:]


def huge_jpeg():
    return saved(picture(), "JPEG").replace(struct.pack(">HH", 240, 320), struct.pack(">HH", 10_000, 20_000))


def huge_scan():
    pdf = pikepdf.new()
    scan = pdf.make_stream(b"", Subtype=pikepdf.Name.Image, Width=20_000, Height=10_000, ImageMask=True)
    add_page(pdf, b"320 0 0 240 0 0 cm /Scan Do", Resources=pikepdf.Dictionary(XObject={"/Scan": scan}))
    return written(pdf)


@pytest.mark.parametrize("make", [huge_bmp, huge_jpeg, huge_scan])
def test_too_many_pixels_are_refused_from_the_header_alone(make):
    with pytest.raises(ReadError, match=r"(20,000 x 10,000 pixels on page 1|a picture), past the limit of 170,000,000"):
        ink_in(make())


def test_too_many_pages_are_refused():
    pdf = written(boxed_pdf()).replace(b"/Count 1 ", b"/Count 100001 ")
    for source in (pdf, [picture()] * 100_001):
        with pytest.raises(ReadError, match="limit of 100,000 pages"):
            open_source(source)
