"""The review page, in a real Chromium."""

import json
import shutil
import zipfile

import numpy as np
import pytest

import omrkit
from omrkit.datasets.coco import read_scored_pages
from omrkit.errors import UsageError
from omrkit.output.pictures import save_picture
from omrkit.output.review import Review
from omrkit.reading import open_source
from omrkit.results import Checkbox, Document, Failure, ModelInfo, Page, result_from_dict
from tests.commands import detect_forms

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
MARKUP = "</script><img src=x onerror=\"document.title='run'\"> $style <!--"
PIXELS_A_POINT = 200 / 72


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def tab(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 768}, has_touch=True)
    tab, problems = context.new_page(), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield tab
    context.close()
    assert not problems


def box_at(page, index, flagged):
    top = 100 + 20 * index
    return Checkbox(page, (60, top, 70, top + 10), False, 0.6, (60, 782 - top, 70, 792 - top), flagged, caption=MARKUP)


@pytest.fixture
def review(samples, tmp_path):
    """Twenty flagged boxes and a place where one may be on page 1, two sure boxes on page 2, and a failed file."""
    pages = (
        Page(1, 612, 792, "pt", 0, True, tuple(box_at(1, index, True) for index in range(20)), ((200, 100, 210, 110),)),
        Page(2, 612, 792, "pt", 0, False, (box_at(2, 0, False), box_at(2, 5, False))),
    )
    with open_source(samples / "blank.pdf") as file:
        pictures = [save_picture(page, tmp_path) for page in file.pages([1, 2])]
    review = Review(tmp_path / "review.html")
    review.add(Document(f"{MARKUP}.pdf", ModelInfo("m", "0", 0.5), pages), pictures)
    review.add(Failure("b.pdf", MARKUP), [])
    review.write()
    return review


def save(tab, what, folder):
    with tab.expect_download() as download:
        tab.get_by_role("button", name=f"Save {what}").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def saved_pages(tab, folder):
    return result_from_dict(json.loads(save(tab, "results", folder).read_text(encoding="utf-8"))[0]).pages


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def on_screen(tab, page, x, y):
    """Where a point of a Letter page is in the window, once the page's top is in view."""
    sheet = tab.locator(".sheet").nth(page - 1)
    sheet.evaluate("sheet => sheet.scrollIntoView()")
    sheet.locator(".box").first.wait_for()
    frame = sheet.bounding_box()
    return frame["x"] + x / 612 * frame["width"], frame["y"] + y / 792 * frame["height"]


def test_each_flagged_box_takes_one_key_press(tab, review, tmp_path):
    tab.goto(review.path.as_uri())
    press(tab, *["c", "u", "Delete", "Space", "Enter"] * 4, "c")
    assert tab.inner_text("#progress") == "21 of 21 flagged boxes done, 1 of 2 pages reviewed"
    first, second = saved_pages(tab, tmp_path)
    missed = first.checkboxes[1]
    assert (missed.bbox, missed.pdf_rect, missed.checked) == ((200, 100, 210, 110), (200, 682, 210, 692), True)
    kept = [box for box in first.checkboxes if box is not missed]
    assert [box.checked for box in kept] == [True, False, True, False] * 4
    assert [box.bbox for box in kept] == [box_at(1, index, True).bbox for index in range(20) if index % 5 != 2]
    assert {(box.state_from, box.confidence, box.needs_review) for box in first.checkboxes} == {("review", 1, False)}
    assert not first.needs_review
    assert second.checkboxes == (box_at(2, 0, False), box_at(2, 5, False))


def test_work_and_its_undo_survive_a_reload(tab, review, tmp_path):
    tab.goto(review.path.as_uri())
    press(tab, "c", "c", "Delete")
    tab.reload()
    assert tab.inner_text("#progress").startswith("3 of 21")
    press(tab, "z", "Control+z", "u")
    tab.reload()
    boxes = saved_pages(tab, tmp_path)[0].checkboxes
    assert [(box.checked, box.needs_review) for box in boxes[:3]] == [(True, False), (False, False), (False, True)]
    assert len(boxes) == 20


def test_the_mouse_toggles_deletes_and_draws(tab, review, tmp_path):
    tab.goto(review.path.as_uri())
    tab.locator(".card").nth(1).get_by_text("☒ Checked").click()
    tab.mouse.click(*on_screen(tab, 2, 65, 105))
    tab.mouse.click(*on_screen(tab, 2, 65, 205), button="right")
    start, end = on_screen(tab, 2, 72, 162), on_screen(tab, 2, 60, 150)
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()
    press(tab, "Space")
    first, second = saved_pages(tab, tmp_path)
    assert [box.checked for box in first.checkboxes[:3]] == [False, True, False]
    toggled, drawn = second.checkboxes
    assert (toggled.checked, drawn.checked) == (True, True)
    np.testing.assert_allclose([drawn.bbox, drawn.pdf_rect], [(60, 150, 72, 162), (60, 630, 72, 642)], atol=0.6)


def test_the_keyboard_alone_adds_and_places_a_box(tab, review, tmp_path):
    tab.goto(review.path.as_uri())
    press(tab, "]", "]", "ArrowRight", "n", *["Shift+ArrowRight"] * 4, "c")
    boxes = saved_pages(tab, tmp_path)[1].checkboxes
    assert [(box.bbox, box.checked) for box in boxes[:2]] == [((60, 100, 70, 110), False), ((70, 115, 80, 125), True)]


def test_a_narrow_screen_needs_no_sideways_scroll_and_a_tap_adds_a_box(tab, review, tmp_path):
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(review.path.as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("button", name="Add box").nth(1).tap()
    tab.touchscreen.tap(*on_screen(tab, 2, 300, 400))
    np.testing.assert_allclose(saved_pages(tab, tmp_path)[1].checkboxes[-1].bbox, (295, 395, 305, 405), atol=2)


def test_the_dataset_holds_reviewed_pages_and_leaves_open_doubts_uncounted(tab, review, tmp_path):
    tab.goto(review.path.as_uri())
    assert tab.get_by_role("button", name="Save dataset").is_disabled()
    press(tab, "c", "Delete")
    path = save(tab, "dataset", tmp_path)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        labels = json.loads(archive.read("annotations.json"))
    assert [(box["category_id"], box["iscrowd"]) for box in labels["annotations"]] == [(1, 0)] + [(2, 1)] * 19
    (page,) = read_scored_pages(path)
    np.testing.assert_allclose(page.boxes[0], np.multiply((60, 100, 70, 110), PIXELS_A_POINT), atol=0.02)


def test_captions_names_and_errors_stay_text(tab, review):
    tab.goto(review.path.as_uri())
    tab.locator(".card.drawn").first.wait_for()
    assert tab.locator(".caption").first.text_content() == MARKUP
    assert tab.locator("h3").first.text_content() == f"{MARKUP}.pdf, page 1"
    assert tab.locator("#failures").text_content() == MARKUP
    assert tab.title() == "Review checkboxes"


def test_of_two_hundred_pages_only_those_in_view_are_drawn(tab, samples, tmp_path):
    with open_source(samples / "blank.pdf") as file, file.page(1) as page:
        picture = save_picture(page, tmp_path)
    boxes = tuple(box_at(1, index, index < 3) for index in range(30))
    review = Review(tmp_path / "long.html")
    pages = tuple(Page(number, 612, 792, "pt", 0, True, boxes) for number in range(1, 201))
    review.add(Document("long.pdf", ModelInfo("m", "0", 0.5), pages), [picture] * 200)
    review.write()
    tab.goto(review.path.as_uri())
    press(tab, *["c"] * 49)
    assert tab.inner_text("#run span") == "49 to 96 of 600"
    press(tab, "z", "z")
    assert tab.inner_text("#run span") == "1 to 48 of 600"
    tab.get_by_role("button", name="Later").click()
    assert tab.locator(".card.selected a").text_content() == "long.pdf, page 17"
    on_screen(tab, 150, 0, 0)
    assert tab.locator(".card").count() == 48
    assert 1 <= tab.locator(".sheet img[src]").count() <= 4
    with pytest.raises(UsageError, match="limited to 1,000 pages"):
        review.check_room(801)


def test_the_whole_way_from_detecting_to_a_new_model(tab, samples, tmp_path):
    pytest.importorskip("lightning")
    detect_forms(samples / "scan.pdf", "--review", tmp_path / "review.html")
    tab.goto((tmp_path / "review.html").as_uri())
    press(tab, *["Enter"] * int(tab.inner_text("#progress").split()[2]))
    for tick in tab.get_by_label("Reviewed").all():
        tick.check()
    run = omrkit.train(save(tab, "dataset", tmp_path), tmp_path / "run", epochs=1)
    omrkit.export(run, tmp_path / "model.onnx")
    result = json.loads(detect_forms(samples / "scan.pdf", "--model", tmp_path / "model.onnx", "--format=jsonl").stdout)
    found = np.array([box["bbox"] for box in result["pages"][0]["checkboxes"]])
    reviewed = np.array([box.bbox for box in saved_pages(tab, tmp_path)[0].checkboxes])
    assert result["model"]["name"] == "model"
    assert (np.abs(reviewed[:, None] - found).max(2).min(1) < 3).mean() > 0.9
