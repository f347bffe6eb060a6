import io
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from omrkit.errors import ReadError
from omrkit.reading import open_source
from tests.reading.made import BOX, SIZE, ink, ink_in, picture, saved, saved_turned

GREY = picture()
CLEAR = Image.merge("RGBA", (*Image.new("RGB", SIZE).split(), GREY.point(lambda value: 255 - value)))
DEEP = Image.fromarray(np.where(np.asarray(GREY), 60000, 5000).astype(np.uint16))  # even its ink is above 255


def with_clear_palette():
    image = Image.frombytes("P", SIZE, GREY.point(lambda value: value // 255).tobytes())
    image.putpalette([0] * 6)
    return saved(image, "PNG", transparency=1)


def colour_tiff(deep):
    """With 16 bits a channel, which Pillow cannot write."""
    data = np.dstack([deep] * 3).astype("<u2").tobytes()
    tags = {256: SIZE[0], 257: SIZE[1], 258: 16, 262: 2, 273: 8, 277: 3, 279: len(data)}
    entries = b"".join(struct.pack("<HHLL", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<L", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)


FILES = {
    **{kind: saved(GREY, kind) for kind in ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000", "AVIF", "PPM")},
    "progressive JPEG": saved(GREY.convert("RGB"), "JPEG", progressive=True),
    "CMYK JPEG": saved(GREY.convert("CMYK"), "JPEG"),
    "a phone's JPEG with a second picture": saved(GREY, "MPO", save_all=True, append_images=[GREY.rotate(180)]),
    "CMYK TIFF": saved(GREY.convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "JPEG in TIFF": saved(GREY.convert("YCbCr"), "TIFF", compression="jpeg"),
    "BigTIFF": saved(GREY, "TIFF", big_tiff=True),
    "Group 3": saved(GREY.convert("1"), "TIFF", compression="group3"),
    "Group 4": saved(GREY.convert("1"), "TIFF", compression="group4"),
    "Group 4, min-is-white": saved(GREY.convert("1"), "TIFF", compression="group4", tiffinfo={262: 0}),
    "16-bit PNG": saved(DEEP, "PNG"),
    "16-bit TIFF": saved(DEEP, "TIFF"),
    "16-bit TIFF, min-is-white": saved(Image.fromarray(~np.asarray(DEEP)), "TIFF", tiffinfo={262: 0}),
    "12 bits in a 16-bit TIFF": saved(Image.fromarray(np.asarray(DEEP) >> 4), "TIFF"),
    "12 bits, min-is-white": saved(Image.fromarray(~np.asarray(DEEP) >> 4), "TIFF", tiffinfo={262: 0}),
    "12 bits in a 48-bit TIFF": colour_tiff(np.asarray(DEEP) >> 4),
    "10 bits in a 16-bit PNG": saved(Image.fromarray(np.asarray(DEEP) >> 6), "PNG"),
    "16-bit PGM": saved(DEEP, "PPM"),
    "float TIFF": saved(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"),
    "Lab TIFF": saved(Image.merge("LAB", (GREY, *[Image.new("L", SIZE, 128)] * 2)), "TIFF"),
    "palette": saved(GREY.quantize(4), "PNG"),
    "transparent black": saved(CLEAR, "PNG"),
    "transparent grey": saved(CLEAR.convert("LA"), "PNG"),
    "transparent palette": with_clear_palette(),
    "transparent WebP": saved(CLEAR, "WEBP"),
    "damaged EXIF": saved(GREY, "JPEG", exif=b"Exif\0\0nonsense"),
    # Made by pillow-heif from picture() saved with orientation 6.
    "HEIC stored on its side": Path(__file__).with_name("turned.heic").read_bytes(),
}


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_image_shows_the_same_page(kind, colour):
    with open_source(FILES[kind]) as file, file.page(1) as page:
        raster = page.render(0.5, colour=colour)
        assert (file.page_count, page.width, page.height, page.unit) == (1, *SIZE, "px")
        assert raster.pixels.shape == ((120, 160, 3) if colour else (120, 160))
        assert (ink(raster), page.damage) == (approx(BOX), None)


def test_a_blank_deep_page_that_counts_from_white_stays_blank():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 60, SIZE, np.uint16))
    with open_source(saved(noise, "TIFF", tiffinfo={262: 0})) as file:
        assert file.page(1).render(1).pixels.min() > 250


def test_without_pillow_heif_only_a_heic_fails(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert ink_in(FILES["AVIF"]) == approx(BOX)
    with pytest.raises(ReadError, match="pip install pillow_heif"):
        open_source(FILES["HEIC stored on its side"])


@settings(max_examples=120)
@given(
    orientation=st.integers(1, 8),
    kind=st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "held"]),
    size=st.tuples(st.integers(200, 500), st.integers(200, 500)),
    place=st.tuples(st.integers(0, 150), st.integers(0, 150)),
    scale=st.floats(0.12, 2),
)
def test_ink_is_where_a_viewer_shows_it_under_every_orientation(orientation, kind, size, place, scale):
    box = (*place, place[0] + 50, place[1] + 34)
    source = saved_turned(picture(size, box), orientation, kind.replace("held", "JPEG"))
    with open_source(Image.open(io.BytesIO(source)) if kind == "held" else source) as file, file.page(1) as page:
        assert (page.width, page.height) == size
        assert ink(page.render(scale)) == approx(box, abs=0.85 / scale)
        assert ink(page.render(2 * scale, np.add(box, (-20, -20, 20, 20)))) == approx(box, abs=0.85 / scale)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG"])
@pytest.mark.parametrize(("orientation", "dpi", "rotation"), [(1, (204, 98), 0), (6, (98, 204), 90)])
def test_fax_pixels_are_drawn_square_and_reported_as_stored(kind, orientation, dpi, rotation):
    with open_source(saved_turned(GREY, orientation, kind, dpi=dpi)) as file, file.page(1) as page:
        raster = page.render(1)
        assert (page.width, page.height, page.rotation, round(page.dpi)) == (*SIZE, rotation, 204)
        assert raster.pixels.shape == (500, 320)
        assert ink(raster) == approx(BOX, abs=0.5)


@pytest.mark.parametrize("scale", [0.18, 0.3, 0.42, 0.64, 0.9])
def test_every_hairline_keeps_its_ink_when_a_page_shrinks(scale):
    lines = np.ones((200, 2000), bool)
    lines[:, 25::50] = False
    with open_source(Image.fromarray(lines)) as file, file.page(1) as page:
        darkness = 1 - page.render(scale).pixels[5] / 255
    assert [part.sum() for part in np.array_split(darkness, 40)] == approx([scale] * 40, rel=0.25)


def many_pages(count=3):
    pages = [picture((320 + 10 * index, 240), (index, 60, 104, 96)).convert("1") for index in range(count)]
    return saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="group4")


def test_a_tiff_has_pages_of_their_own_sizes_in_any_order():
    with open_source(many_pages()) as file, file.page(3) as third, file.page(1) as first:
        assert (file.page_count, first.width, third.width) == (3, 320, 340)
        assert (ink(first.render(1))[0], ink(third.render(1))[0]) == approx((0, 2))


def test_a_tiff_thumbnail_is_no_page():
    thumbnail = GREY.reduce(4)
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    tiff = saved(GREY, "TIFF", save_all=True, append_images=[thumbnail, GREY])
    with open_source(tiff) as file:
        assert [(page.number, page.width) for page in file.pages()] == [(1, 320), (2, 320)]


def test_a_tiff_cut_anywhere_loses_no_page_silently(capfd):
    tiff = many_pages()
    for length in range(8, len(tiff.rstrip(b"\0")), 7):
        with pytest.raises(ReadError, match="cut short"), open_source(tiff[:length]) as file:
            for page in file.pages():
                page.render(1)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "WEBP", "JPEG2000", "HEIC stored on its side"])
def test_half_an_image_is_an_error_that_names_it(kind):
    with pytest.raises(ReadError, match=r"half is not a readable .*(cut short|damaged)"):
        ink_in(FILES[kind][: len(FILES[kind]) * 2 // 3], name="half")
