import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

import omrkit
from omrkit.errors import ReadError, UsageError
from omrkit.reading import open_source
from tests.reading.made import Layout, layouts, saved_turned, written

LETTER = Layout(612, 792, 0, (0, 0), (0, 0, 0, 0), 1)


def question(pdf, layout, x, y):
    """Add a page with three captioned 11 pt boxes, the second crossed, and give their places."""
    boxes = [(x, y + 22 * row, x + 11, y + 22 * row + 11) for row in range(3)]
    left, upper, right, lower = x + 1, y + 23, x + 10, y + 32
    content = f"0.8 w {left} {upper} m {right} {lower} l {left} {lower} m {right} {upper} l S ".encode()
    for (x0, top, x1, bottom), caption in zip(boxes, (b"Single", b"Married", b"Widowed"), strict=True):
        content += b"%f %f 10.2 10.2 re S " % (x0 + 0.4, top + 0.4)
        content += b"BT /F 10 Tf 1 0 0 -1 %d %d Tm (%b) Tj ET " % (x1 + 6, bottom - 2, caption)
    layout.add_to(pdf, content)
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    pdf.pages[-1].Resources = pikepdf.Dictionary(Font={"/F": font})
    return boxes


def check(page, boxes, within):
    assert [box.checked for box in page.checkboxes] == [False, True, False]
    assert np.array([box.bbox for box in page.checkboxes]) == approx(np.array(boxes), abs=within)


places = st.tuples(st.integers(10, 220), st.integers(10, 220))


@settings(max_examples=25)
@given(st.lists(st.tuples(layouts, places), min_size=1, max_size=3))
def test_boxes_come_back_within_a_point_on_any_pdf_page(detector, pages):
    pdf = pikepdf.new()
    drawn = [question(pdf, layout, *place) for layout, place in pages]
    for page, boxes, (layout, _) in zip(detector.detect(written(pdf)).pages, drawn, pages, strict=True):
        assert (page.width, page.height, page.unit) == (layout.width, layout.height, "pt")
        check(page, boxes, within=1)
        rectangles = np.array([layout.rect(box) for box in boxes])
        assert np.array([box.pdf_rect for box in page.checkboxes]) == approx(rectangles, abs=1 / layout.unit)


@pytest.mark.parametrize("orientation", range(1, 9))
@settings(max_examples=3)
@given(place=places, scale=st.floats(1.5, 4.2))
def test_boxes_come_back_within_a_point_under_every_exif_orientation(detector, orientation, place, scale):
    boxes = question(pdf := pikepdf.new(), LETTER, *place)
    with open_source(written(pdf)) as file, file.page(1) as source:
        raster = source.render(scale)
    (page,) = detector.detect(saved_turned(Image.fromarray(raster.pixels), orientation, "JPEG")).pages
    assert (page.height, page.width, page.unit) == (*raster.pixels.shape, "px")
    check(page, raster.to_page.inverse().boxes(boxes), within=scale)
    assert page.checkboxes[0].pdf_rect is None


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not installed")
def test_poppler_gives_the_same_boxes_as_the_renderer_or_through_the_callers_own_pages(detector, tmp_path):
    from pdf2image import convert_from_path

    boxes = question(pdf := pikepdf.new(), Layout(612, 792, 90, (40, -70), (0, 0, 0, 0), 1), 100, 150)
    pdf.save(path := tmp_path / "form.pdf")
    check(omrkit.Detector(renderer="poppler").detect(path).pages[0], boxes, within=1)
    check(detector.detect(convert_from_path(path)).pages[0], np.multiply(boxes, 200 / 72), within=200 / 72)


def test_a_blank_page_is_a_page_with_no_box(detector):
    (page,) = detector.detect(np.full((1100, 850), 255, np.uint8)).pages
    assert (page.checkboxes, page.needs_review) == ((), False)


def test_chosen_pages_keep_their_numbers_and_their_results(detector, samples):
    whole = detector.detect(samples / "scan.pdf")
    assert detector.detect(samples / "scan.pdf", pages=[3, 2]).pages == whole.pages[1:]
    assert (whole.source, {box.page for box in whole.checkboxes}) == (str(samples / "scan.pdf"), {1, 2, 3})


def test_threads_that_share_a_detector_get_what_one_alone_does(detector, samples):
    paths = [samples / name for name in ("scan.pdf", "filled.pdf", "photo.jpg")]
    alone = [detector.detect(path) for path in paths]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(detector.detect, paths * 4)) == alone * 4


def test_a_detector_pickles_small_and_with_its_settings(samples):
    detector = omrkit.Detector(threshold=0.6, threads=1)
    pickled = pickle.dumps(detector)
    assert len(pickled) < 500
    document = pickle.loads(pickled).detect(samples / "photo.jpg")
    assert document.model.threshold == 0.6
    assert document == detector.detect(samples / "photo.jpg")


def test_a_page_is_drawn_after_its_stream_is_closed(detector, samples):
    with (samples / "photo.jpg").open("rb") as file:
        (page,) = detector.detect(file).pages
    assert page.draw().size == (page.width, page.height) == (1800, 2400)


def test_one_bad_page_fails_the_call_and_the_detector_goes_on(detector, samples):
    pages = [Image.new("L", (99, 99), 255)] * 9
    with pytest.raises(ReadError, match="page 3 has no pixels"):
        detector.detect([*pages[:2], Image.new("L", (0, 0)), *pages])
    assert len(detector.detect(pages).pages) == 9


@pytest.mark.parametrize(
    "wrong", [{"threshold": 70}, {"threshold": float("nan")}, {"threshold": "0.5"}, {"threads": 0}, {"renderer": "x"}]
)
def test_a_wrong_setting_is_refused_by_name(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        omrkit.Detector(**wrong)


def modules_after(code):
    done = subprocess.run(
        [sys.executable, "-c", f"import sys, omrkit; {code}; print(*sys.modules)"], capture_output=True, check=True
    )
    return set(done.stdout.decode().split())


def test_a_job_imports_only_what_it_uses(samples):
    assert not modules_after("pass") & {"numpy", "PIL", "onnxruntime"}
    never = {"torch", "cv2", "pillow_heif", "pdf2image", "tqdm"}
    for name, unused in (("photo.jpg", {"pypdfium2", "pikepdf"}), ("scan.pdf", {"PIL.TiffImagePlugin"})):
        assert not modules_after(f"omrkit.Detector().detect({str(samples / name)!r})") & (never | unused)
