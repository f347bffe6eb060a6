import io
import json
import pickle
from dataclasses import replace

import pytest
from PIL import Image

from omrkit.drawing import CHECKED, NEEDS_REVIEW, UNCHECKED
from omrkit.errors import ReadError, UsageError
from omrkit.reading import PagePicture
from omrkit.results import Checkbox, Document, Failure, Group, ModelInfo, Page, result_from_dict
from tests.reading.made import boxed_pdf, written

MARRIED = Checkbox(
    1, (72, 140.2049, 81.5, 149.7), True, 0.99001, (72, 642.3, 81.5, 651.8), caption="Married", question="Status"
)
DOCUMENT = Document("claim.pdf", ModelInfo("n", "ab12", 0.5), (Page(1, 612.0, 792.0, "pt", checkboxes=(MARRIED,)),))
STORED = """{"format": 1, "source": "claim.pdf", "model": {"name": "n", "sha256": "ab12", "threshold": 0.5},
 "pages": [{"number": 1, "width": 612.0, "height": 792.0, "unit": "pt", "rotation": 0, "needs_review": false,
  "checkboxes": [{"bbox": [72.0, 140.2, 81.5, 149.7], "pdf_rect": [72.0, 642.3, 81.5, 651.8], "checked": true,
                  "confidence": 0.99, "needs_review": false, "state_from": "image",
                  "caption": "Married", "question": "Status", "field": null}]}]}"""


def test_the_stored_form_is_the_documented_one_and_loads_back():
    stored = json.loads(STORED)
    assert Document.from_dict(stored) == DOCUMENT  # as the first release stored it, with no questions
    stored["pages"][0]["damage"] = None
    stored["pages"][0]["questions"] = [
        {"text": "Status", "options": [0], "answer": ["Married"], "status": "answered", "confidence": 0.99,
         "needs_review": False, "exclusive": False}
    ]  # fmt: skip
    assert DOCUMENT.to_dict() == stored
    assert Document.from_dict(stored) == DOCUMENT


def test_numbers_that_were_saved_as_text_load():
    stored = STORED.replace('"format": 1', '"format": "1"').replace("612.0", '"612"').replace('r": 1,', 'r": "1",')
    assert Document.from_dict(json.loads(stored)) == DOCUMENT


def test_whole_numbers_that_were_saved_with_a_point_load():
    stored = json.loads(json.dumps(DOCUMENT.to_dict()), parse_int=float)
    assert Document.from_dict(stored).to_dict()["pages"] == DOCUMENT.to_dict()["pages"]
    assert isinstance(Document.from_dict(stored).pages[0].number, int)


def marked(*states, groups=(), question=None):
    boxes = [Checkbox(1, (20 * at, 0, 20 * at + 9, 9), on, 0.9, question=question) for at, on in enumerate(states)]
    return Page(1, 612, 792, "pt", checkboxes=tuple(boxes), groups=groups).with_checkboxes(boxes)


@pytest.mark.parametrize(
    ("states", "group", "answer", "status", "flags"),
    [
        ((0, 0), Group((0, 1), True), [], "blank", (False, False)),
        ((0, 1), Group((0, 1), True), ["2"], "answered", (False, False)),
        ((1, 1), Group((0, 1), False), ["1", "2"], "answered", (False, False)),
        ((1, 1), Group((0, 1), True), ["1", "2"], "conflict", (True, True)),
        ((0, 1), Group((0, 1), True, 0.5), ["2"], "answered", (True, False)),
    ],
)
def test_a_doubtful_text_flags_its_question_and_a_conflict_its_page_too(states, group, answer, status, flags):
    page = marked(*states, groups=(group,))
    [question] = page.questions
    assert (question.answer, question.status, (question.needs_review, page.needs_review)) == (answer, status, flags)
    assert question.confidence == pytest.approx(0.81 * group.confidence)
    assert Page.from_dict(page.to_dict()).to_dict() == page.to_dict()


def test_questions_follow_corrected_boxes():
    page = marked(1, 1, 0, groups=(Group((0, 1), True), Group((2,))), question="Sex")
    first, second, third = page.checkboxes
    mended = page.with_checkboxes([replace(first, checked=False), second, third])
    assert (mended.questions[0].answer, mended.needs_review) == (["2"], False)
    added = page.with_checkboxes([replace(third, question=None), second, first], origins=[None, 1, None])
    assert added.groups == (Group((0,)), Group((1, 2), exclusive=True))
    with pytest.raises(UsageError, match="pass `origins`"):
        page.with_checkboxes([first])


def test_a_conflict_outlasts_the_deletion_of_another_box():
    stored = marked(1, 1, 0, groups=(Group((0, 1, 2), True),), question="Sex").to_dict()
    del stored["checkboxes"][2]
    assert [question.status for question in Page.from_dict(stored).questions] == ["conflict"]


def test_a_null_error_is_no_failure():
    assert result_from_dict(DOCUMENT.to_dict() | {"error": None}) == DOCUMENT


@pytest.mark.parametrize("options", [[0, 0], [1], [-1]])
def test_boxes_are_grouped_afresh_where_an_edit_left_the_stored_options_stale(options):
    stored = DOCUMENT.to_dict()
    stored["pages"][0]["questions"][0]["options"] = options
    assert Document.from_dict(stored) == DOCUMENT


def test_a_failure_is_a_result_too():
    failure = Failure("broken.pdf", "cut short")
    assert failure.to_dict() == {"format": 1, "source": "broken.pdf", "error": "cut short"}
    results = [result_from_dict(result.to_dict()) for result in (DOCUMENT, failure)]
    assert results == [DOCUMENT, failure]
    assert [result.error for result in results] == [None, "cut short"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.loads(STORED) | {"format": 2}, "newer omrkit"),
        ({"images": []}, "lacks 'format'"),
        (json.loads(STORED.replace("72.0, 140.2, ", "")), "not an omrkit result"),
        (json.loads(STORED.replace('"checked": true', '"checked": "false"')), "true or false"),
        ([json.loads(STORED)], "not an omrkit result"),
        ({"format": 1, "source": "a.pdf", "error": "cut short"}, "cut short"),
    ],
)
def test_other_data_is_refused(data, message):
    with pytest.raises(ReadError, match=message):
        Document.from_dict(data)


def test_every_result_has_a_row_with_the_same_columns():
    empty = Document("blank.pdf", DOCUMENT.model, (Page(1, 612, 792, "pt"),))
    rows = [row for result in (DOCUMENT, empty, Failure("broken.pdf", "cut short")) for row in result.to_rows()]
    assert [(row["source"], row["page"], row["caption"], row["error"]) for row in rows] == [
        ("claim.pdf", 1, "Married", None),
        ("blank.pdf", None, None, None),
        ("broken.pdf", None, None, "cut short"),
    ]
    assert len({tuple(row) for row in rows}) == 1


def test_boxes_are_outlined_by_state_on_a_picture_of_any_size():
    boxes = (
        Checkbox(1, (10, 10, 20, 20), True, 1),
        Checkbox(1, (40, 10, 50, 20), False, 1),
        Checkbox(1, (70, 10, 80, 20), False, 0.6, needs_review=True),
    )
    paper = Image.new("RGB", (300, 150), "white")
    drawn = Page(1, 100, 50, "pt", checkboxes=boxes).draw(paper)
    assert [drawn.getpixel((x, 45)) for x in (28, 118, 208)] == [CHECKED, UNCHECKED, NEEDS_REVIEW]
    assert drawn.getpixel((45, 45)) != drawn.getpixel((135, 45)) == (255, 255, 255)
    assert paper.getcolors() == [(45_000, (255, 255, 255))]


def test_a_page_shows_itself_in_a_notebook_even_after_pickling():
    page = Page(1, 320, 240, "pt", picture=PagePicture(written(boxed_pdf()), 1, password="secret"))
    shown = Image.open(io.BytesIO(pickle.loads(pickle.dumps(page))._repr_png_()))
    assert (shown.width, shown.getpixel((370, 400)), shown.getpixel((9, 9))) == (1650, (0, 0, 0), (255, 255, 255))
    assert "secret" not in repr(page) + repr(page.picture)


def test_a_loaded_page_asks_for_a_picture():
    assert DOCUMENT.pages[0]._repr_png_() is None
    with pytest.raises(UsageError, match=r"page\.draw\(image\)"):
        DOCUMENT.pages[0].draw()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("bbox", [1, 2, "1,5", 4], "holds '1,5' in place of a number"),
        ("confidence", float("nan"), "holds nan in place of a number"),
        ("confidence", None, "holds None in place of a number"),
        ("needs_review", "false", "is true or false"),
        ("caption", ["a"], "holds .* in place of a text"),
    ],
)
def test_a_value_of_the_wrong_type_is_named_with_its_key(key, value, message):
    stored = DOCUMENT.to_dict()
    stored["pages"][0]["checkboxes"][0][key] = value
    with pytest.raises(ReadError, match=f'"{key}" {message}'):
        Document.from_dict(stored)


def test_a_caption_that_was_typed_as_a_number_is_text():
    assert Document.from_dict(json.loads(STORED.replace('"Married"', "5"))).questions[0].answer == ["5"]
