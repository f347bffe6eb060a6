"""The review page, in a real Chromium."""

import json
import random
import shutil
import subprocess
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import omrkit
from omrkit.datasets.coco import read_scored_pages
from omrkit.errors import UsageError
from omrkit.geometry import Transform
from omrkit.output.pictures import save_picture
from omrkit.output.review import Review
from omrkit.reading import open_source
from omrkit.results import Checkbox, Document, Failure, Group, ModelInfo, Page, result_from_dict
from omrkit.template.copies import AlignedPage, Copy, Place
from tests.commands import detect_forms

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
OFFLINE = [
    "--disable-background-networking",
    "--disable-quic",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
MARKUP = "</script><img src=x onerror=\"document.title='run'\"> $style <!--"
PIXELS_A_POINT = 200 / 72
MODEL = ModelInfo("m", "0", 0.5)
RANDOM_KEYS = 80
DESK = {"width": 1280, "height": 768}
PHONE = {"width": 390, "height": 780}


@pytest.fixture(scope="module")
def shared_tab():
    """A new window would cost more than most tests do."""
    with playwright.sync_playwright() as driver:
        tab, problems = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page(has_touch=True), []
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        yield tab, problems


@pytest.fixture
def tab(shared_tab):
    tab, problems = shared_tab
    problems.clear()
    tab.set_viewport_size(DESK)
    yield tab
    tab.evaluate("localStorage.clear()")
    assert not problems


@pytest.fixture(scope="module")
def picture(samples):
    """Of a Letter page."""
    with open_source(samples / "blank.pdf") as file, file.page(1) as page:
        return save_picture(page)


@pytest.fixture
def show(tab, picture, tmp_path):
    """Writes a review of made-up results, and opens it. With a reference, each result comes with its copies."""

    def show(*results, reference=None, columns="boxes"):
        with closing(Review(tmp_path / "review.html", reference, columns)) as review:
            for result, copies in results if reference else ((result, ()) for result in results):
                review.add(result, [picture] * len(getattr(result, "pages", ())), copies)
            review.write()
        tab.goto(review.path.as_uri())
        return review

    return show


def box(x, y, checked=False, flagged=False, page=1, **texts):
    return Checkbox(page, (x, y, x + 10, y + 10), checked, 0.6, (x, 782 - y, x + 10, 792 - y), flagged, **texts)


def document(boxes, source="a.pdf", **details):
    page = Page(1, 612, 792, "pt", checkboxes=tuple(boxes), **details)
    return Document(source, MODEL, (page.with_checkboxes(page.checkboxes),))


SURE = (box(60, 100, page=2), box(60, 200, checked=True, page=2))
FLAGGED = tuple(box(60, 100 + 20 * index, flagged=True, caption=MARKUP) for index in range(20))
TWO_PAGES = (
    Page(1, 612, 792, "pt", 0, True, FLAGGED, ((200, 100, 210, 110),)),
    Page(2, 612, 792, "pt", 0, False, SURE),
)


@pytest.fixture
def review(show):
    """Twenty flagged boxes and a place where one may be on page 1, two sure boxes on page 2, and a failed file."""
    return show(Document("a.pdf", MODEL, TWO_PAGES), Failure("b.pdf", "b.pdf is empty"))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def save(tab, what):
    with tab.expect_download() as download:
        button(tab, f"Save {what}").click()
    path = download.value.path()
    return path.rename(path.with_name(f"{path.name}-{download.value.suggested_filename}"))


def saved(tab, load=result_from_dict):
    """What the page works out, questions and flags among it, must be what Python works out from the same boxes."""
    records = json.loads(save(tab, "results").read_text(encoding="utf-8"))
    results = [load(record) for record in records]
    assert [result.to_dict() for result in results] == records
    return results


def saved_pages(tab):
    return saved(tab)[0].pages


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def on_screen(tab, sheet, *points):
    """Where points of a Letter page are in the window, once the first is in the middle of it."""
    target = tab.locator(".sheet").nth(sheet - 1)
    scroll = "(sheet, share) => scrollBy(0, sheet.getBoundingClientRect().top + share * sheet.offsetHeight - 400)"
    target.evaluate(scroll, points[0][1] / 792)
    target.locator("img[src], .boxes .box").first.wait_for(state="attached")
    frame = target.bounding_box()
    return [(frame["x"] + x / 612 * frame["width"], frame["y"] + y / 792 * frame["height"]) for x, y in points]


def click(tab, sheet, point, **options):
    tab.mouse.click(*on_screen(tab, sheet, point)[0], **options)


def tap(tab, sheet, point):
    tab.touchscreen.tap(*on_screen(tab, sheet, point)[0])


def drag(tab, start, end):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=2)
    tab.mouse.up()


def halo(tab):
    """The ring around the selected box, which must be in the window."""
    ring = tab.locator(".halo rect")
    playwright.expect(ring).to_be_in_viewport(ratio=0.99)
    return ring.bounding_box()


def test_each_flagged_box_takes_one_key_press(tab, review):
    assert tab.inner_text("#done") == ""
    press(tab, *["c", "u", "Delete", "Space", "Enter"] * 4, "c")
    assert tab.inner_text("#progress") == "21 of 21 flagged boxes done, 0 of 2 pages reviewed"
    assert "All cards are done" in tab.inner_text("#message")
    press(tab, "u", "Delete")  # there is no card left for these to overwrite
    first, second = saved_pages(tab)
    missed = first.checkboxes[1]
    assert (missed.bbox, missed.pdf_rect, missed.checked) == ((200, 100, 210, 110), (200, 682, 210, 692), True)
    kept = [box for box in first.checkboxes if box is not missed]
    assert [box.checked for box in kept] == [True, False, True, False] * 4
    assert [box.bbox for box in kept] == [box.bbox for index, box in enumerate(FLAGGED) if index % 5 != 2]
    assert {(box.state_from, box.confidence, box.needs_review) for box in first.checkboxes} == {("review", 1, False)}
    assert not first.needs_review
    assert second == TWO_PAGES[1]
    assert "The results are saved" in tab.inner_text("#done")


def test_a_click_on_an_answer_goes_on_to_the_next_card_and_one_on_a_picture_changes_nothing(tab, review):
    cards = tab.locator(".card")
    assert cards.first.locator(".asked").inner_text() == "Is this box checked?"
    assert cards.first.locator(".guess").inner_text() == "☐ Unchecked"
    assert cards.first.locator("[aria-pressed=true]").count() == 0
    cards.first.locator(".guess").click()
    press(tab, "c")
    cards.nth(3).locator("canvas").click()
    boxes = saved_pages(tab)[0].checkboxes[:4]
    assert [(box.checked, box.needs_review) for box in boxes] == [(False, False), (True, False), *[(False, True)] * 2]


def test_work_and_its_undo_and_redo_survive_a_reload(tab, review):
    press(tab, "c", "c", "Delete")
    tab.reload()
    assert tab.inner_text("#progress").startswith("3 of 21")
    press(tab, "z", "Control+z", "z")
    tab.reload()
    press(tab, "y", "u")
    assert button(tab, "Redo").is_disabled()
    boxes = saved_pages(tab)[0].checkboxes
    assert [(box.checked, box.needs_review) for box in boxes[:3]] == [(True, False), (False, False), (False, True)]
    assert len(boxes) == 20


def test_a_browser_with_no_room_for_edits_says_so_and_still_saves(tab, review):
    fill = "for (let size = 2 ** 23; size >= 1; size /= 2) try { localStorage[size] = 'x'.repeat(size); } catch {}"
    tab.evaluate(f"() => {{ {fill} }}")
    press(tab, "c")
    assert tab.get_by_role("alert").inner_text().startswith("This browser cannot keep your work")
    assert saved_pages(tab)[0].checkboxes[0].checked


def test_edits_that_the_released_page_kept_are_still_there(tab, review):
    key = "omrkit-review-1-3e8cd21c94daad473330f7a19ddfd69ec326a1766e8c00be80fd6ef2a16562b1"
    edits = [
        {"page": 0, "box": 0, "set": {"checked": True, "gone": False}, "onCard": True},
        {"page": 0, "box": 20, "set": {}, "onCard": True},
        {"page": 1, "box": 2, "set": {"rect": [500, 750, 550, 800], "checked": False, "gone": False}},
    ]
    tab.evaluate("([key, edits]) => localStorage.setItem(key, edits)", [key, json.dumps(edits)])
    tab.reload()
    first, second = saved_pages(tab)
    assert (len(first.checkboxes), first.checkboxes[0].checked) == (20, True)
    assert second.checkboxes[2].bbox == (180, 270, 198, 288)


def test_keys_act_only_on_what_is_in_view(tab, review):
    press(tab, "c", "r", "n")
    on_screen(tab, 2, (300, 500))
    tab.reload()
    playwright.expect(tab.locator(".page").nth(1)).to_contain_class("selected")
    press(tab, "Delete", "c", "r", "n")
    assert 300 < halo(tab)["y"] < 500
    assert tab.inner_text("#progress") == "1 of 21 flagged boxes done, 1 of 2 pages reviewed"
    assert tab.get_by_label("Reviewed").nth(1).is_checked()
    tab.evaluate("scrollBy(0, -700)")
    press(tab, "Space")
    first, second = saved_pages(tab)
    assert [box.checked for box in first.checkboxes] == [True] + [False] * 19
    assert (second.checkboxes[:2], second.checkboxes[2].checked) == (SURE, False)


def test_the_mouse_toggles_deletes_and_draws_and_may_slip(tab, review):
    ((x, y),) = on_screen(tab, 2, (65, 105))
    drag(tab, (x, y), (x + 4, y + 4))
    drag(tab, (x + 200, y), (x + 205, y + 5))
    drag(tab, (x, y), (x + 200, y + 2))
    click(tab, 2, (65, 205), button="right")
    drag(tab, *on_screen(tab, 2, (72, 162), (60, 150)))
    press(tab, "Space")
    toggled, drawn = saved_pages(tab)[1].checkboxes
    assert (toggled.bbox, toggled.checked, drawn.checked) == (SURE[0].bbox, True, True)
    np.testing.assert_allclose([drawn.bbox, drawn.pdf_rect], [(60, 150, 72, 162), (60, 630, 72, 642)], atol=0.6)


def test_the_keyboard_alone_adds_and_places_a_box(tab, review):
    press(tab, "]", "]", "ArrowRight", "n", *["Shift+ArrowRight"] * 4, "c")
    boxes = saved_pages(tab)[1].checkboxes
    assert [(box.bbox, box.checked) for box in boxes[:2]] == [((60, 100, 70, 110), False), ((70, 115, 80, 125), True)]


@pytest.mark.parametrize("was_found", [True, False], ids=["deleted", "missed"])
def test_a_box_drawn_on_an_answer_sheet_takes_its_own_index_and_question(tab, show, was_found):
    grid = [box(100 + 30 * column, 100 + 16 * row, question=f"Q{row}") for row in range(4) for column in range(4)]
    redrawn = [4, 10, 15]
    show(document(box for index, box in enumerate(grid) if was_found or index not in redrawn))
    for x0, top, x1, bottom in (grid[index].bbox for index in redrawn):
        if was_found:
            click(tab, 1, (x0 + 5, top + 5), button="right")
        drag(tab, *on_screen(tab, 1, (x0, top), (x1, bottom)))
        press(tab, "c")
    (page,) = saved_pages(tab)
    np.testing.assert_allclose([box.bbox for box in page.checkboxes], [box.bbox for box in grid], atol=0.6)
    answers = [(question.text, question.answer) for question in page.questions]
    assert answers == [("Q0", []), ("Q1", ["1"]), ("Q2", ["3"]), ("Q3", ["4"])]


def test_questions_stay_true_to_the_corrections(tab, show):
    boxes = [
        box(60, 100, flagged=True),
        *(box(60 + 60 * at, 200, at < 2, caption=text, question="Status") for at, text in enumerate("ABC")),
        box(60, 300, flagged=True, caption="Yes"),
    ]
    show(document(boxes, groups=(Group((0,)), Group((1, 2, 3), True, 0.9), Group((4,), False, 0.5))))
    assert [question.status for question in saved_pages(tab)[0].questions] == ["blank", "conflict", "blank"]
    assert "One mark is allowed" in tab.locator(".asked").nth(1).inner_text()
    press(tab, "Delete", "u", "c")  # with one of its two marks gone, the conflict needs no second answer
    (page,) = saved_pages(tab)
    assert [tuple(question.to_dict().values()) for question in page.questions] == [
        ("Status", [0, 1, 2], ["B"], "answered", 0.324, False, True),
        (None, [3], ["Yes"], "answered", 0.5, True, False),
    ]
    assert not page.needs_review
    click(tab, 1, (185, 205))
    drag(tab, *on_screen(tab, 1, (400, 400), (410, 410)))
    tab.get_by_label("Its question").select_option(label="Status")
    (page,) = saved_pages(tab)
    assert (page.questions[0].group.options, page.questions[0].status) == ((0, 1, 2, 4), "conflict")
    assert page.needs_review


def test_a_missed_box_is_asked_once_and_has_no_guess(tab, show):
    places = ((61, 101, 71, 111), (200, 100, 210, 110), (201, 99, 212, 110), (300, 100, 310, 110))
    show(document([box(60, 100)], weak_candidates=places))
    assert tab.locator(".asked").all_inner_texts() == ["Was a box missed here?"] * 2
    assert tab.locator(".card .guess, .card [aria-pressed=true]").count() == 0
    press(tab, "Enter")
    assert tab.inner_text("#progress").startswith("0 of 2")
    press(tab, "u")
    drag(tab, *on_screen(tab, 1, (298, 98), (311, 111)))
    assert tab.inner_text("#progress").startswith("2 of 2")
    assert len(saved_pages(tab)[0].checkboxes) == 3


def test_a_finger_selects_deletes_undoes_and_adds(tab, review):
    tab.set_viewport_size(PHONE)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    tap(tab, 2, (75, 215))
    heights = tab.locator("button:visible").evaluate_all("buttons => buttons.map((button) => button.offsetHeight)")
    assert min(heights) >= 44
    button(tab, "Delete").tap()
    assert saved_pages(tab)[1].checkboxes == SURE[:1]
    button(tab, "Undo").tap()
    assert saved_pages(tab)[1].checkboxes == SURE
    button(tab, "Add box").nth(1).tap()
    tap(tab, 2, (300, 400))
    tap(tab, 2, (300, 400))
    added = saved_pages(tab)[1].checkboxes[-1]
    np.testing.assert_allclose(added.bbox, (295, 395, 305, 405), atol=2)
    assert added.checked


def test_a_finger_scrolls_the_page_and_draws_only_after_add_box(tab, review):
    tab.set_viewport_size(PHONE)
    screen = tab.context.new_cdp_session(tab)

    def swipe(*points):
        for at, (x, y) in enumerate(on_screen(tab, 2, *points)):
            touch = {"type": "touchMove" if at else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            screen.send("Input.dispatchTouchEvent", touch)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    button(tab, "Add box").nth(1).tap()
    swipe((300, 300), (320, 320), (340, 330))
    swipe((65, 205), (70, 260), (95, 305))
    *found, drawn = saved_pages(tab)[1].checkboxes
    assert tuple(found) == SURE
    np.testing.assert_allclose(drawn.bbox, (300, 300, 340, 330), atol=2)


def test_a_click_that_only_selected_a_box_to_delete_it_is_undone_with_that(tab, review):
    click(tab, 2, (65, 205))
    press(tab, "Delete", "z")
    assert saved_pages(tab)[1].checkboxes == SURE


@pytest.mark.parametrize("window", [PHONE, DESK], ids=["phone", "desk"])
def test_zoom_and_turn_keep_the_selected_box_in_view_and_its_card_is_a_step_back(tab, show, window):
    tab.set_viewport_size(window)
    show(document([box(60, 100, flagged=True), box(540, 700, flagged=True)]))
    tab.locator(".card a").nth(1).click()
    before = halo(tab)
    button(tab, "Zoom").click()
    assert halo(tab)["width"] > before["width"] + 15
    for _ in range(4):
        button(tab, "Turn").click()
        halo(tab)
    button(tab, "To card").click()
    playwright.expect(tab.locator(".card").nth(1)).to_be_in_viewport(ratio=0.99)
    press(tab, "c")
    assert [box.checked for box in saved_pages(tab)[0].checkboxes] == [False, True]


def test_a_box_drawn_on_a_turned_page_is_saved_in_the_pages_own_coordinates(tab, show):
    show(document([box(60, 100)]))
    button(tab, "Turn").click()
    tab.reload()
    tab.evaluate("scrollTo(0, 0)")
    frame = tab.locator(".sheet").bounding_box()
    scale = frame["width"] / 792
    drag(tab, *((frame["x"] + (792 - y) * scale, frame["y"] + x * scale) for x, y in [(100, 600), (120, 610)]))
    press(tab, "Shift+ArrowRight")  # by a quarter of its height as shown, towards the page's own top
    np.testing.assert_allclose(saved_pages(tab)[0].checkboxes[1].bbox, (100, 595, 120, 605), atol=0.7)


def test_the_dataset_holds_only_ticked_pages_and_leaves_open_doubts_uncounted(tab, review):
    press(tab, "c", "Delete")
    button(tab, "Save dataset").click()
    assert "tick its “Reviewed”" in tab.inner_text("#message")
    for tick in tab.get_by_label("Reviewed").all():
        tick.check()
    tab.get_by_label("Reviewed").nth(1).uncheck()
    click(tab, 2, (65, 105))
    path = save(tab, "dataset")
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        labels = json.loads(archive.read("annotations.json"))
    assert [(box["category_id"], box["iscrowd"]) for box in labels["annotations"]] == [(1, 0)] + [(2, 1)] * 19
    (page,) = read_scored_pages(path)
    np.testing.assert_allclose(page.boxes[0], np.multiply((60, 100, 70, 110), PIXELS_A_POINT), atol=0.02)


@pytest.mark.skipif(not shutil.which("unzip"), reason="needs unzip")
def test_unzip_keeps_an_accented_name(tab, show, tmp_path):
    show(document([], "données/réponse.pdf"))
    tab.get_by_label("Reviewed").check()
    subprocess.run(["unzip", "-q", save(tab, "dataset"), "-d", tmp_path / "out"], check=True)
    (image,) = (tmp_path / "out" / "images").iterdir()
    assert (image.name, image.stat().st_mode & 0o600) == ("0001-réponse-p1.jpg", 0o600)


def test_a_long_path_shows_its_files_name(tab, show):
    tab.set_viewport_size(PHONE)
    show(document(FLAGGED[:1], "/a-long-folder-name" * 12 + "/scan-0042.pdf"))
    for name in tab.locator(".file").all():
        assert name.inner_text() == "scan-0042.pdf, page 1"
        name.scroll_into_view_if_needed()
        playwright.expect(name).to_be_in_viewport(ratio=0.99)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_captions_names_and_errors_stay_text(tab, show):
    show(document(FLAGGED[:1], f"{MARKUP}.pdf", damage=MARKUP), Failure("b.pdf", MARKUP))
    tab.locator(".card.drawn").first.wait_for()
    assert tab.locator(".caption").text_content() == MARKUP
    assert tab.locator("h3 .source").get_attribute("title") == f"{MARKUP}.pdf"
    assert tab.locator("#failures :is(h2, li)").all_text_contents() == ["Not read: 1 of 2 files", f"b.pdf: {MARKUP}"]
    assert f"page 1 is damaged: {MARKUP}" in tab.text_content("#warnings")
    assert tab.title() == "Review checkboxes"
    press(tab, "c")
    assert saved_pages(tab)[0].needs_review


def test_a_review_with_no_page_lists_its_failures(tab, show, tmp_path):
    failure = Failure("b.pdf", "b.pdf is empty")
    show(failure)
    press(tab, "c", "]", "ArrowRight", "n", "t", "b")
    assert tab.inner_text("#failures h2") == "Not read: 1 of 1 file"
    assert saved(tab) == [failure]


def test_waiting_pictures_have_no_name_on_the_disk(picture, tmp_path):
    with closing(Review(tmp_path / "review.html")) as review:
        review.add(document([]), [picture])
        assert list(tmp_path.iterdir()) == []


def test_of_two_hundred_pages_only_those_in_view_are_drawn(tab, show):
    boxes = tuple(box(60, 100 + 20 * index, flagged=index < 3) for index in range(30))
    pages = tuple(Page(number, 612, 792, "pt", 0, True, boxes) for number in range(1, 201))
    review = show(Document("long.pdf", MODEL, pages))
    press(tab, *["c"] * 49)
    assert tab.inner_text("#run span") == "49 to 96 of 600"
    press(tab, "z", "z")
    assert tab.inner_text("#run span") == "1 to 48 of 600"
    button(tab, "Later").click()
    assert tab.locator(".card.selected a").text_content() == "long.pdf, page 17"
    on_screen(tab, 150, (0, 0))
    assert tab.locator(".card").count() == 48
    assert 1 <= tab.locator(".sheet img[src]").count() <= 4
    with pytest.raises(UsageError, match="limited to 1,000 pages"):
        review.check_room(801)


FORM = (
    *(box(60 + 60 * at, 100, caption=text, question="Status") for at, text in enumerate(["Single", "Married"])),
    *(box(x, 200, question="Rating") for x in (60, 90, 150)),  # the option at 120 was missed
    box(60, 300, caption=MARKUP),
)
SHIFT = Transform.shift(20, 30)


@pytest.fixture(scope="module")
def reference(detector):
    groups = (Group((0, 1), exclusive=True), Group((2, 3, 4)), Group((5,)))
    loaded = omrkit.Reference.load(document(FORM, "gone.pdf", groups=groups), detector)
    columns = (replace(column, single=column.question == "Status") for column in loaded.form.columns)
    return replace(loaded, form=replace(loaded.form, columns=tuple(columns)))


def filled(reference, source, marks, doubtful=(), detected=(), transform=SHIFT, extra=(), **details):
    """A file that holds one copy. `marks` has 1, 0 or None for each column."""
    names = reference.columns
    answers = {name: None if mark is None else bool(mark) for name, mark in zip(names, marks, strict=True)}
    places = {name: Place(1, transform.box(box.bbox)) for name, box in zip(names, FORM, strict=True)}
    details |= {"form": reference.form, "places": places, "aligned": (AlignedPage(1, 1, transform, extra),)}
    return document(detected, source), [Copy(source, (1,), answers, tuple(names[at] for at in doubtful), **details)]


@pytest.fixture
def stack(reference):
    """A copy with a doubtful and an unread cell, one with a conflict, a page of another form, and a failed file."""
    return [
        filled(reference, "a.pdf", [1, 0, 0, 0, 1, None], doubtful=[0, 5]),
        filled(reference, "b.pdf", [1, 1, 0, 0, 0, 0], detected=[box(141, 231, checked=True)]),
        (document([box(60, 100, flagged=True)], "c.pdf"), [reference.failed("c.pdf", "c.pdf is another form", (1,))]),
        (Failure("d.pdf", "d.pdf is empty"), [reference.failed("d.pdf", "d.pdf is empty")]),
    ]


def saved_copies(tab):
    return saved(tab, Copy.from_dict)


def rename(tab, old, new):
    tab.locator(f"[data-field][value={json.dumps(old)}]").fill(new)
    press(tab, "Enter")


def cells(copy, columns):
    return dict(list(copy.to_row(columns).items())[4:])


def test_a_table_is_saved_as_it_was_read_until_its_cells_are_settled(tab, show, reference, stack):
    show(*stack, reference=reference)
    assert saved_copies(tab) == [copies[0] for _, copies in stack]
    names = ["Status: Single", MARKUP, "Status: Single", "Status: Married"]
    assert tab.locator(".caption").all_text_contents() == names
    assert tab.locator("thead button").all_text_contents() == list(reference.columns)
    assert tab.inner_text("#failures h2") == "Not read: 2 of 4 rows"
    press(tab, "u", "Enter", "Delete", "c", "Enter", "Enter")  # an unread cell has no guess, and none can be deleted
    first, second, *_ = saved_copies(tab)
    assert list(first.answers.values()) == [False, False, False, False, True, True]
    assert (first.needs_review, first.reviewed) == (False, ("Status: Single", MARKUP))
    assert (second.questions[0].status, second.needs_review) == ("conflict", False)
    tab.locator("tbody tr").nth(1).locator("td").first.click()
    halo(tab)
    press(tab, "u")
    assert saved_copies(tab)[1].questions[0].answer == ("Married",)


def test_columns_by_box_are_renamed_and_dropped(tab, show, reference, stack):
    show(*stack, reference=reference)
    rename(tab, "Status: Single", "__proto__")
    for taken in ("__proto__", "source", " "):
        rename(tab, "Status: Married", taken)
        assert "name" in tab.inner_text("#message")
        assert tab.locator("[data-field]").nth(1).input_value() == "Status: Married"
    rename(tab, MARKUP, "Consent")
    tab.locator(".columns .drop").nth(1).click()
    assert tab.locator(".caption").all_text_contents() == ["__proto__", "Consent"]  # the conflict has gone too
    tab.reload()
    first = saved_copies(tab)[0]
    assert list(first.answers) == ["__proto__", *reference.columns[2:5], "Consent"]
    assert cells(first, "questions") == {
        "Status": "Single",
        "Rating": "3",
        "Consent": "",
        "doubtful": "Status; Consent",
    }
    button(tab, "Restore").click()
    assert saved_copies(tab)[1].answers["Status: Married"] is True


def test_questions_are_renamed_regrouped_and_given_a_missed_box(tab, show, reference, stack):
    show(*stack, reference=reference, columns="questions")
    rename(tab, "Status", "Marital status")
    rename(tab, "Married", "Wed")
    tab.get_by_label("One mark").first.uncheck()
    tab.locator(".lone .drop").click()
    drag(tab, *on_screen(tab, 1, (120, 200), (130, 210)))
    assert tab.locator(".caption").all_text_contents() == ["Marital status: Single", "Rating: 3", "Rating: 3"]
    assert saved_copies(tab)[1].to_check("questions") == ["Rating"]
    tab.locator(".card").first.click()
    press(tab, "Enter", "u", "Enter")  # the last keeps what plain detection saw there
    first, second, *_ = saved_copies(tab)
    assert cells(first, "questions") == {"Marital status": "Single", "Rating": "4", "doubtful": ""}
    assert cells(second, "questions") == {"Marital status": "Single; Wed", "Rating": "3", "doubtful": ""}
    assert list(first.answers)[:2] == ["Marital status: Single", "Marital status: Wed"]
    np.testing.assert_allclose(list(first.places.values())[4].bbox, (140, 230, 150, 240), atol=0.8)
    tab.locator(".option [data-field]").last.focus()
    tab.locator(".columns .selected select").select_option(label="Marital status")
    assert cells(saved_copies(tab)[0], "questions") == {"Marital status": "Single; 3", "Rating": "", "doubtful": ""}


def test_headings_and_answers_agree_after_options_are_renamed_or_dropped(tab, show, reference):
    columns = (replace(reference.form.columns[0], name="is_single"), *reference.form.columns[1:])
    reference = replace(reference, form=replace(reference.form, columns=columns))
    show(filled(reference, "a.pdf", [1, 0, 0, 0, 1, 0]), reference=reference, columns="questions")
    rename(tab, "Married", "Single")
    assert "Another option" in tab.inner_text("#message")
    rename(tab, "Status", "Wed")
    rename(tab, "Rating", "Score")
    tab.locator(".option .drop").nth(2).click()
    first = saved_copies(tab)[0]
    assert list(first.answers)[:4] == ["is_single", "Wed: Married", "Score: 1", "Score: 2"]
    assert (first.answers["Score: 2"], cells(first, "questions")["Score"]) == (True, "2")


def test_a_column_that_is_moved_off_its_box_is_unread(tab, show, reference, stack):
    show(*stack, reference=reference)
    tab.locator("[data-field]").nth(4).focus()
    press(tab, "Escape", *["Shift+ArrowDown"] * 12)
    first = saved_copies(tab)[0]
    assert (first.answers[reference.columns[4]], reference.columns[4] in first.doubtful) == (None, True)


def test_boxes_that_the_copies_agree_on_are_offered_as_columns(tab, show, reference):
    details = {"detected": [box(140, 230, checked=True)], "extra": [(120, 200, 130, 210), (60, 400, 70, 410)]}
    show(*(filled(reference, name, [0] * 6, **details) for name in ("a.pdf", "b.pdf")), reference=reference)
    assert "page 1 has no column for 2 boxes" in tab.inner_text("#warnings")
    assert "2 boxes with no column" in tab.inner_text("#done")
    tab.locator("#warnings").get_by_text("Show").click()
    button(tab, "Add 2 missed boxes").click()
    playwright.expect(tab.locator(".add-missed")).to_be_hidden()
    press(tab, "b", "Enter", "u", "u", "c")
    answers = [list(cells(copy, "questions").values()) for copy in saved_copies(tab)]
    assert answers == [["", "3", "", "", ""], ["", "", "", "1", ""]]


def test_the_cells_of_a_missing_page_stay_flagged_and_the_page_says_so(tab, show, reference):
    note = "the form's page 1 is missing"
    lacking = Copy("a.pdf", (), dict.fromkeys(reference.columns), reference.columns, notes=(note,), form=reference.form)
    show((document([]), [lacking]), reference=reference)
    assert "1 copy lacks a page" in tab.inner_text("#done")
    assert note in tab.inner_text("#warnings")
    assert saved_copies(tab) == [lacking]


def test_a_copy_opens_upright_and_all_its_guesses_can_be_kept(tab, show, reference):
    sideways = Transform.rotation(90).then(Transform.shift(500, 0))
    note = "its pages may be another person's"
    show(filled(reference, "a.pdf", [1, 0, 0, 0, 1, 0], range(6), (), sideways, notes=(note,)), reference=reference)
    assert tab.locator(".card .note").first.inner_text() == note
    on_screen(tab, 2, (0, 0))
    single, married = (tab.locator(f'.copy [data-box="{index}"] rect').bounding_box() for index in (0, 1))
    assert married["x"] > single["x"] + 50
    button(tab, "Keep all").click()
    assert not saved_copies(tab)[0].needs_review
    tab.get_by_label("Reviewed").check()
    (page,) = read_scored_pages(save(tab, "dataset"))
    np.testing.assert_allclose(page.boxes / PIXELS_A_POINT, sideways.boxes([box.bbox for box in FORM]), atol=0.02)


@pytest.mark.parametrize("is_table", [False, True], ids=["plain", "table"])
def test_whatever_keys_are_pressed_the_results_load_and_undo_takes_it_all_back(tab, show, reference, stack, is_table):
    load, rng = Copy.from_dict if is_table else result_from_dict, random.Random(0)
    if is_table:
        show(*stack, reference=reference, columns="questions")
    else:
        show(document([replace(box, needs_review=True) for box in FORM], groups=(Group((0, 1), True, 0.9),)))
    before = saved(tab, load)
    keys = [*"ccuunnpb[]zyrtm+-", "Delete", "Space", "Shift+ArrowUp", "Shift+ArrowRight", *["ArrowRight"] * 3]
    press(tab, *rng.choices(keys, k=RANDOM_KEYS))
    assert saved(tab, load) != before
    while button(tab, "Undo").is_enabled():
        press(tab, *"zzzz")
    assert saved(tab, load) == before


def test_the_whole_way_from_a_stack_to_a_workbook_and_a_corrected_reference(tab, samples, tmp_path):
    stack, page = (samples / "scan.pdf", "--columns", "questions", "--jobs", 1), tmp_path / "review.html"
    detect_forms(*stack, "--like", samples / "blank.pdf", "--review", page)
    tab.goto(page.as_uri())
    rename(tab, "Marital status", "=Status")
    rename(tab, "Married", "1-2")
    drag(tab, *on_screen(tab, 1, (560, 20), (570, 30)))
    rename(tab, "page 1 added box", "Corner")
    tab.locator(".card", has_text="Corner").get_by_text("☒ Checked").click()
    results = save(tab, "results")
    detect_forms(results, "-o", tmp_path / "answers.xlsx")
    headings, row = openpyxl.load_workbook(tmp_path / "answers.xlsx")["Questions"].values
    assert (row[headings.index("=Status")], row[headings.index("Corner")]) == ("1-2", "1")

    again = detect_forms(*stack, "--like", results, "--review", page)
    assert "gone or has changed" not in again.stderr
    tab.goto(page.as_uri())
    assert tab.locator("thead button").all_text_contents() == list(headings[4:-1])


def test_the_whole_way_from_detecting_to_a_new_model(tab, samples, tmp_path):
    pytest.importorskip("lightning")
    detect_forms(samples / "scan.pdf", "--review", tmp_path / "review.html")
    tab.goto((tmp_path / "review.html").as_uri())
    press(tab, *["Enter"] * int(tab.inner_text("#progress").split()[2]))
    for tick in tab.get_by_label("Reviewed").all():
        tick.check()
    run = omrkit.train(save(tab, "dataset"), tmp_path / "run", epochs=1, epoch_size=10, validations=0, workers=0)
    omrkit.export(run, tmp_path / "model.onnx", calibration_pages=0)
    result = json.loads(detect_forms(samples / "scan.pdf", "--model", tmp_path / "model.onnx", "--format=jsonl").stdout)
    found = np.array([box["bbox"] for box in result["pages"][0]["checkboxes"]])
    reviewed = np.array([box.bbox for box in saved_pages(tab)[0].checkboxes])
    assert result["model"]["name"] == "model"
    assert (np.abs(reviewed[:, None] - found).max(2).min(1) < 3).mean() > 0.9
