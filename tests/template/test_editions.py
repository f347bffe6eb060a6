"""Copies that are not quite what the reference is: another edition, two on a sheet, or read with a saved reference."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from reportlab.lib.colors import white

import omrkit
from omrkit.inference.model import BUNDLED
from tests.questions.paper import HEIGHT, Paper

CONSENT = ("I agree", "I do not agree")
PAYMENT = ("Cash at the desk", "Card by telephone", "Cheque in the post")
AGREE, DISAGREE = (f"May we keep your address?: {option}" for option in CONSENT)


def edition(consent=CONSENT, payment=PAYMENT, ticks=()):
    paper = Paper().lines(72, 80, "Membership of the reading room", "Please answer every question, and send this back.")
    paper.lines(
        72, 130, "The room opens at nine on weekdays, and at ten on Saturdays.", "Bags must be left in a locker."
    )
    paper.lines(72, 200, "May we keep your address?", *(f"[] {option}" for option in consent), pitch=20)
    paper.lines(72, 320, "How will you pay?", *(f"[] {option}" for option in payment), pitch=20)
    paper.lines(72, 480, "We keep your answers for one year and show them to nobody else.", "Ask at the desk for help.")
    paper.lines(300, 600, "Signed for the trustees of the library,", "whose offices are in the old Corn Exchange.")
    return crossed(paper, ticks)


def crossed(paper, ticks):
    for at in ticks:
        x0, top, x1, bottom = paper.boxes[at]
        paper.canvas.lines([(x0, HEIGHT - top, x1, HEIGHT - bottom), (x0, HEIGHT - bottom, x1, HEIGHT - top)])
    return paper


def checked(copy):
    return [at for at, answer in enumerate(copy.answers.values()) if answer]


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    path = tmp_path_factory.mktemp("form") / "blank.pdf"
    path.write_bytes(edition().pdf())
    return path


@pytest.fixture(scope="module")
def reference(blank, detector):
    return omrkit.Reference.load(blank, detector)


@pytest.fixture(params=["PDF", "scan"])
def read(request, reference, detector):
    return lambda paper: reference.read(paper.pdf() if request.param == "PDF" else paper.scanned(182)[0], detector)


def test_an_unchanged_copy_has_its_answers_by_question_and_no_flag(read):
    (copy,) = read(edition(ticks=[1, 2]))
    assert list(copy.to_row("questions").items())[2:] == [
        ("needs_review", False),
        ("error", None),
        ("May we keep your address?", "I do not agree"),
        ("How will you pay?", "Cash at the desk"),
        ("doubtful", ""),
    ]


@pytest.mark.parametrize("consent", [CONSENT[::-1], ("I object", "I do not agree")], ids=["reordered", "reworded"])
def test_other_words_at_a_box_flag_its_question(read, consent):
    (copy,) = read(edition(consent, ticks=[0, 2]))
    assert copy.doubtful == (AGREE, DISAGREE)
    assert "another edition" in copy.notes[0]


def test_short_captions_that_change_places_flag_their_question(detector):
    reference = omrkit.Reference.load(edition(("Yes", "No")).pdf(), detector)
    blurred = edition(("No", "Yes"), ticks=[0, 2]).scanned()[0].filter(ImageFilter.GaussianBlur(2.2))
    assert reference.read(blurred, detector)[0].doubtful == reference.columns[:2]


def test_handwriting_across_a_rule_is_no_other_edition(detector):
    paper = edition(("Yes", "No"))
    paper.canvas.setLineWidth(1.2)
    paper.canvas.line(50, HEIGHT - 190, 50, HEIGHT - 400)
    reference, (picture, boxes) = omrkit.Reference.load(paper.pdf(), detector), paper.scanned()
    picture.paste(255, (135, 520, 144, 1120))
    picture.paste(150, (138, 520, 140, 1120))  # the rule, as thin and pale as a scanner may leave it
    for _, top, _, _ in boxes:
        ImageDraw.Draw(picture).text((60, top - 8), "WOOD", 20, font_size=38)
    assert reference.read(picture, detector)[0].notes == ()


def test_a_dotted_line_with_its_dots_elsewhere_is_no_other_edition(detector):
    def dotted(pitch):
        picture, boxes = edition(("", "")).scanned()
        for _, top, x1, _ in boxes[:2]:
            for x in np.arange(x1 + 20, x1 + 400, pitch):
                ImageDraw.Draw(picture).rectangle((x, top + 12, x + 2, top + 14), 90)
        return picture

    assert omrkit.Reference.load(dotted(6), detector).read(dotted(7), detector)[0].notes == ()


def test_a_copy_that_has_lost_much_of_its_print_gives_the_cells_that_are_left(reference, detector):
    picture = edition(ticks=[1, 2]).scanned()[0]
    picture.paste(255, (0, 830, picture.width, 1800))
    (copy,) = reference.read(picture, detector)
    assert (copy.error, list(copy.answers.values())) == (None, [False, True, None, None, None])


def test_an_added_option_that_is_checked_flags_its_question(read):
    (copy,) = read(edition(payment=(*PAYMENT, "Employer pays"), ticks=[0, 5]))
    assert copy.to_check("questions") == ["How will you pay?"]
    assert "no column" in copy.notes[0]


def test_a_mark_with_no_column_flags_its_row_though_the_next_row_is_nearer(detector):
    def rows(last):
        return edition().lines(
            72, 400, f"Colour:   [] Red          {last}", "Shape:   [] Flat          [] Round", pitch=20
        )

    paper = crossed(rows("[] Blue"), [6])
    reference = omrkit.Reference.load(rows("     Blue").pdf(), detector)
    (copy,) = reference.read(paper.pdf(), detector)
    assert reference.columns[5] in copy.doubtful


@pytest.mark.parametrize("degrees", [0, 180])
def test_two_copies_on_one_sheet_are_two_rows(reference, detector, degrees):
    left, right = (edition(ticks=ticks).scanned()[0] for ticks in ([0, 2], [1, 4]))
    sheet = Image.new("L", (2 * left.width, left.height))
    sheet.paste(left)
    sheet.paste(right, (left.width, 0))
    copies = reference.read(sheet.resize((2400, 1553)).rotate(degrees), detector)
    assert [(copy.pages, checked(copy), copy.needs_review) for copy in copies] == [
        ((1,), [0, 2], False),
        ((1,), [1, 4], False),
    ]


def test_a_copy_of_the_bundled_model_gives_the_same_cells(reference, detector, tmp_path):
    picture, boxes = edition().scanned()
    for tone, (x0, top, x1, bottom) in zip((200, 215, 225, 235, 245), boxes, strict=True):
        ImageDraw.Draw(picture).line([(x0 - 10, bottom + 2), (x1 + 30, top - 8)], tone, 2)
    same = omrkit.Detector(shutil.copy(BUNDLED, tmp_path))
    assert reference.read(picture, same) == reference.read(picture, detector)


def test_options_with_one_caption_are_told_apart_in_an_answer(detector):
    reference = omrkit.Reference.load(edition(payment=("Other", "error", "Other")).pdf(), detector)
    assert [column.option for column in reference.form.columns[2:]] == ["Other", "error", "Other (2)"]


def test_a_field_is_a_column_though_no_box_is_drawn(detector):
    paper = edition()
    paper.canvas.acroForm.checkbox(name="news", x=300, y=HEIGHT - 420, size=9, borderColor=white, fillColor=white)
    reference = omrkit.Reference.load(paper.pdf(), detector)
    assert len(omrkit.Reference.load(paper.scanned()[0], detector).columns) == 5
    assert [box.field for box in reference.document.checkboxes if box.field] == ["news"]
    assert len(reference.columns) == 6


def test_fields_that_are_never_detected_do_not_count_against_a_copy(detector):
    def written_on(words):
        paper = edition(payment=(*PAYMENT, "Employer pays"))
        return paper.lines(300, 200, *[words] * 14).lines(72, 640, *[words * 2] * 8)

    paper = written_on("what the first person had to say about it all ")
    for x in range(380, 560, 20):
        paper.canvas.acroForm.checkbox(x=x, y=HEIGHT - 183, size=9, borderColor=white, fillColor=white)
    reference = omrkit.Reference.load(paper.pdf(), detector)
    (copy,) = reference.read(written_on("QUITE ANOTHER STORY, AND IN CAPITALS ").scanned()[0], detector)
    assert (copy.error, len(copy.answers)) == (None, 15)


def test_a_saved_table_is_a_reference_with_its_corrections(reference, detector, tmp_path, caplog):
    row = reference.read(edition().pdf(), detector)[0].to_dict()
    row["form"]["columns"][0].update(name="Consent", option="yes")
    del row["form"]["columns"][4]
    (tmp_path / "table.jsonl").write_text(f"{json.dumps(row)}\n" * 2)
    saved = omrkit.Reference.load(tmp_path / "table.jsonl", detector)
    (copy,) = saved.read(edition(ticks=[0, 4]).scanned(3)[0], detector)
    assert saved.columns == ("Consent", *reference.columns[1:4])
    assert copy.aligned[0].extra_boxes == []
    assert (copy.questions[0].answer, checked(copy), copy.needs_review, caplog.text) == (("yes",), [0], False, "")


def test_a_result_whose_boxes_were_mostly_drawn_in_review_is_a_reference(blank, detector, tmp_path, caplog):
    result = detector.detect(blank).to_dict()
    boxes = result["pages"][0]["checkboxes"]
    drawn = [boxes[0] | {"bbox": [400, y, 410, y + 10], "state_from": "review"} for y in range(200, 440, 20)]
    boxes += drawn
    (tmp_path / "form.json").write_text(json.dumps(result))
    assert (len(omrkit.Reference.load(tmp_path / "form.json", detector).columns), caplog.text) == (17, "")


def test_a_result_whose_source_is_another_form_now_says_so(blank, detector, tmp_path, caplog):
    (tmp_path / "form.json").write_text(json.dumps(detector.detect(blank).to_dict() | {"source": "form.pdf"}))
    (tmp_path / "form.pdf").write_bytes(Paper().lines(300, 500, "Colour?", "[] Red", "[] Blue", pitch=20).pdf())
    omrkit.Reference.load(tmp_path / "form.json", detector)
    assert "gone or has changed" in caplog.text


@pytest.mark.parametrize(("width", "is_poor"), [(1275, False), (560, True)])
def test_a_coarse_reference_is_said_to_be_poor(detector, caplog, width, is_poor):
    picture = edition().scanned()[0]
    omrkit.Reference.load(picture.resize((width, width * picture.height // picture.width)), detector)
    assert ("poor reference" in caplog.text) == is_poor


def test_a_filled_reference_tells_other_marks_from_other_words(detector):
    filled = omrkit.Reference.load(edition(ticks=[0, 3]).scanned()[0], detector)
    (same,) = filled.read(edition(ticks=[1, 2]).scanned(2)[0], detector)
    (other,) = filled.read(edition(CONSENT[::-1], ticks=[1, 2]).scanned(2)[0], detector)
    assert (checked(same), same.doubtful, other.doubtful) == ([1, 2], (), filled.columns[:2])
