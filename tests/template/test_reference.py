import json
import pickle
import random
import shutil

import numpy as np
import pytest
from PIL import Image

import omrkit
from omrkit.errors import UsageError
from omrkit.reading import open_source
from omrkit.template.reference import MIXED
from samples.making.capture import photographed, scanned
from samples.making.form import print_form
from tests.questions.paper import Paper


@pytest.fixture(scope="module")
def reference(samples, detector):
    return omrkit.Reference.load(samples / "blank.pdf", detector)


def filled(seed, capture=lambda page, chance: scanned(page, 150, chance)):
    """The three pages of a copy as pictures, and its answers on each page."""
    content, truths = print_form("pen", seed)
    with open_source(content) as file:
        pictures = [capture(page, np.random.default_rng(seed))[0] for page in file.pages()]
    return pictures, [[truth.checked for truth in truths if truth.page == number] for number in (1, 2, 3)]


def answers_of(copy):
    return list(copy.answers.values())


def in_all(pages):
    return [answer for page in pages for answer in page]


def test_columns_are_named_by_question_and_caption(reference):
    assert reference.columns == tuple(f"{truth.question}: {truth.caption}" for truth in print_form("blank", 0)[1])


def test_a_stack_with_pages_out_of_order_upside_down_blank_and_of_another_form(reference, detector):
    (first, first_answers), (second, second_answers) = filled(1), filled(2)
    other, _ = Paper().lines(72, 100, *["Something else altogether:  [] Yes   [] No"] * 12, pitch=22).scanned()
    blank = Image.new("L", first[0].size, 250)
    stack = [first[2], first[0].rotate(180), blank, first[1], other, second[0].rotate(90, expand=True), *second[1:]]
    one, foreign, two = pickle.loads(pickle.dumps(reference)).read(stack, detector)
    assert (one.pages, answers_of(one), one.error) == ((2, 4, 1), in_all(first_answers), None)
    assert (two.pages, answers_of(two)) == ((6, 7, 8), in_all(second_answers))
    assert (foreign.pages, set(answers_of(foreign)), foreign.needs_review) == ((5,), {None}, True)
    assert "page 5 of <image> does not match" in foreign.error


@pytest.mark.parametrize("unreadable", [1, 3])
def test_pages_on_both_sides_of_a_copys_worth_of_refused_ones_may_be_mixed(reference, detector, unreadable):
    pictures, _ = filled(1)
    other, _ = Paper().lines(72, 100, *["Something else altogether"] * 12, pitch=22).scanned()
    copy, *_ = reference.read([pictures[0], *[other] * unreadable, *pictures[1:]], detector)
    assert (MIXED in copy.notes) == (unreadable == 3)


def test_a_stack_is_a_poor_reference(detector, caplog):
    omrkit.Reference.load([filled(seed)[0][0] for seed in (1, 2)], detector)
    assert "it may hold several copies" in caplog.text


def test_a_photo_of_one_page_leaves_the_other_pages_empty_and_flagged(reference, detector):
    pictures, answers = filled(3, lambda page, chance: photographed(page, (1500, 2000), chance))
    (copy,) = reference.read(pictures[0], detector)
    assert answers_of(copy) == answers[0] + [None] * len(in_all(answers[1:]))
    assert set(copy.doubtful) >= set(reference.columns[len(answers[0]) :])
    assert list(copy.to_row().values())[:5] == ["<image>", "1", True, None, int(answers[0][0])]
    assert omrkit.Copy.from_dict(json.loads(json.dumps(copy.to_dict()))) == copy


@pytest.mark.parametrize("written", [str, float], ids=["as text", "with a point"])
def test_a_row_whose_numbers_another_program_has_rewritten(reference, written):
    row = reference.failed("a.pdf", "it is blank", (2,))
    stored = json.loads(json.dumps(row.to_dict()), parse_int=written, parse_float=written)
    assert (omrkit.Copy.from_dict(stored), omrkit.Copy.from_dict(stored).to_row()["pages"]) == (row, "2")


def test_a_box_under_a_sticker_is_empty_and_flagged_and_shifts_nothing(reference, detector):
    content, truths = print_form("pen", 4)
    with open_source(content) as file, file.page(1) as page:
        pixels = page.render(2).pixels.copy()
    x0, top, x1, bottom = (round(2 * side) for side in truths[1].bbox)
    pixels[top - 14 : bottom + 14, x0 - 14 : x1 + 8] = 255
    (copy,) = reference.read(pixels, detector)
    assert answers_of(copy)[:4] == [truths[0].checked, None, truths[2].checked, truths[3].checked]
    assert reference.columns[1] in copy.doubtful


def test_a_fillable_copy(reference, detector, samples):
    (copy,) = reference.read(samples / "filled.pdf", detector)
    assert answers_of(copy) == [
        box["checked"] for box in json.loads((samples / "expected.json").read_bytes())["filled.pdf"]
    ]


@pytest.mark.parametrize(("scores", "columns"), [((0, 0.35), 4), ((0.35, 0), 3)], ids=["an empty box", "a logo"])
def test_a_faint_likeness_on_a_blank_form_is_a_column_unless_it_looks_marked(detector, monkeypatch, scores, columns):
    def with_a_likeness(images, run=detector.model.run):
        boxes, found = run(images)
        return np.hstack([boxes, [[[600, 600, 620, 620]]]]), np.hstack([found, [[scores]]])

    monkeypatch.setattr(detector.model, "run", with_a_likeness)
    blank, _ = Paper().lines(72, 100, "Do you agree?  [] Yes   [] No   [] Not sure").scanned()
    assert len(omrkit.Reference.load(blank, detector).columns) == columns


def test_a_filled_scan_can_be_the_reference(detector):
    reference = omrkit.Reference.load(filled(5)[0][0], detector)
    pictures, answers = filled(6)
    assert reference.columns[:2] == ("page 1 box 1", "page 1 box 2")
    assert answers_of(reference.read(pictures[0], detector)[0]) == answers[0]


@pytest.mark.parametrize("source_is_there", [True, False])
def test_a_result_with_its_names_edited(detector, samples, tmp_path, caplog, source_is_there):
    result = detector.detect(samples / "blank.pdf", pages=[1]).to_dict() | {"source": "moved/form.pdf"}
    for box, caption in zip(result["pages"][0]["checkboxes"], ["état", "état", "source"], strict=False):
        box.update(question=None, caption=caption)
    (tmp_path / "form.json").write_text(json.dumps([result], ensure_ascii=False), "utf-8-sig")
    if source_is_there:
        shutil.copy(samples / "blank.pdf", tmp_path / "form.pdf")
    reference = omrkit.Reference.load(tmp_path / "form.json", detector)
    pictures, answers = filled(7)
    copy, foreign = reference.read([pictures[0].rotate(180), pictures[1]], detector)
    assert reference.columns[:3] == ("état", "état (2)", "source (2)")
    assert (answers_of(copy), foreign.error is not None) == (answers[0], True)
    assert ("boxes alone" in caplog.text) != source_is_there


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot be read"), (b"{", "not the JSON result"), (b"[]", "0 files"), (b"{}", "not an omrkit result")],
)
def test_a_result_that_cannot_be_used(detector, tmp_path, content, cause):
    if content:
        (tmp_path / "form.json").write_bytes(content)
    with pytest.raises(UsageError, match=f"form.json.*{cause}"):
        omrkit.Reference.load(tmp_path / "form.json", detector)


@pytest.mark.parametrize(("pages", "cause"), [(1, "no checkbox is found"), (61, "at most 60")])
def test_a_form_that_cannot_be_the_reference(detector, pages, cause):
    with pytest.raises(UsageError, match=cause):
        omrkit.Reference.load([Image.new("L", (200, 200), 255)] * pages, detector)


def test_a_blank_file_still_has_a_row(reference, detector):
    (copy,) = reference.read(Image.new("L", (850, 1100), 255), detector)
    assert copy.error == "<image> is blank"


def test_a_form_with_the_same_boxes_and_other_words_is_not_forced_to_fit(detector):
    words = ["cash", "cheque", "transfer", "letter", "history", "music", "travel", "garden", "student", "monthly"]

    def form(seed):
        paper, chance = Paper(), random.Random(seed)
        for y in range(100, 700, 45):
            paper.write(72, y, " ".join(chance.sample(words, 6)) + "?", "Helvetica-Bold")
            for x in (72, 220, 370):
                paper.write(x, y + 18, "[] " + " ".join(chance.sample(words, 2)))
        return paper.pdf()

    reference = omrkit.Reference.load(form(1), detector)
    assert [reference.read(form(seed), detector)[0].error is None for seed in (1, 2)] == [True, False]
