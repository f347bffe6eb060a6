import tracemalloc

import pytest
from PIL import Image

from tests.questions.paper import Paper, built

PAGE = Image.new("L", (10, 10), 255)


def sheet(blocks, rows, options, gutter=50):
    """Bubbles in the order of their questions."""
    return [
        (x, 30 * row, x + 20, 30 * row + 20)
        for block in range(blocks)
        for row in range(rows)
        for x in (block * (28 * options + gutter) + 28 * at for at in range(options))
    ]


@pytest.mark.parametrize(("blocks", "rows", "options"), [(3, 29, 5), (4, 25, 4), (2, 9, 2), (1, 20, 5)])
def test_an_answer_sheet_is_grouped_with_no_text(blocks, rows, options):
    questions = built(PAGE, sheet(blocks, rows, options), checked=[1]).questions
    assert [len(question.options) for question in questions] == [options] * blocks * rows
    assert [(question.text, question.answer) for question in questions[:2]] == [(None, ["2"]), (None, [])]
    assert not any(question.needs_review for question in questions)


@pytest.mark.parametrize(("rows", "starts"), [(6, [0]), (7, [0, 330]), (4, [0, 400, 800])])
def test_rows_of_pairs_are_grouped_with_no_text(rows, starts):
    boxes = [(x + at, y, x + at + 20, y + 20) for y in range(0, 48 * rows, 48) for x in starts for at in (0, 110)]
    assert [len(question.options) for question in built(PAGE, boxes).questions] == [2] * (len(boxes) // 2)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_evenly_spaced_pairs_are_parted_by_their_ink_however_the_page_lies(degrees):
    paper = Paper().lines(72, 60, *["Please answer for each person, and sign the declaration on the last page."] * 3)
    for y, text in zip(range(130, 230, 22), ("Working", "Studying", "Retired", "Moving home", "Insured"), strict=True):
        paper.write(72, y, text)
        paper.rule(70, y + 8, 500, y + 8)
        for x, caption in zip(range(300, 500, 50), ("Yes", "No", "Yes", "No"), strict=True):
            paper.write(x, y, f"[] {caption}")
    for x in (292, 392):
        paper.rule(x, 115, x, 226)
    picture, boxes = paper.scanned(degrees)
    pairs = [
        [boxes.index(pytest.approx(list(box.bbox), abs=0.01)) for box in own.options]
        for own in built(picture, boxes).questions
    ]
    assert sorted(map(sorted, pairs)) == [[at, at + 1] for at in range(0, 20, 2)]


def test_one_mark_a_column_shows_that_the_columns_are_the_questions():
    boxes = [(30 * column, 30 * row, 30 * column + 20, 30 * row + 20) for column in range(12) for row in range(4)]
    page = built(PAGE, boxes, checked=[4 * column + column * 7 % 11 % 4 for column in range(12)])
    assert [(len(question.options), len(question.answer)) for question in page.questions] == [(4, 1)] * 12


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        (["Do you smoke?   [] Yes   [] No"], "conflict"),
        (["Size (tick one only):   [] Small   [] Large"], "conflict"),
        (["Which day suits you?", "Mark only one oval.", "[] Monday", "[] Friday"], "conflict"),
        (["How was the food?   [] Excellent   [] Good   [] Poor"], "conflict"),
        (["Pets:   [] Cat   [] Dog"], "answered"),
        (["Pets (check all that apply):   [] Cat   [] Dog"], "answered"),
        (["Symptoms:   [] Poor sleep   [] Poor appetite"], "answered"),
        (["Service:   [] Very good   [] Rather poor (1)   [] Not at all good"], "conflict"),
        (["Health:   [] Good health   [] Poor health"], "conflict"),
        (["I sleep well:   [] Never true   [] Always true"], "conflict"),
        (["Can you lift up to 5 kg?   [] Yes   [] No"], "conflict"),
        (["Pets (choose 1-2):   [] Cat   [] Dog"], "answered"),
        (["Pets (tick one or both):   [] Cat   [] Dog"], "answered"),
        (["Pets (check one or more):   [] Cat   [] Dog"], "answered"),
    ],
)
def test_two_marks_are_a_conflict_only_where_one_answer_is_allowed(lines, status):
    paper = Paper().lines(72, 100, *lines)
    page = built(paper.pdf(), paper.boxes, checked=[0, 1])
    assert [question.status for question in page.questions] == [status]
    assert page.needs_review == (status == "conflict")


def test_columns_for_two_people_are_named():
    paper = Paper().lines(305, 85, "Applicant").lines(425, 85, "Spouse")
    for y, text in ((100, "Are you employed?"), (118, "Are you a student?")):
        paper.write(72, y, text)
        paper.write(290, y, "[] Yes   [] No")
        paper.write(405, y, "[] Yes   [] No")
    answers = {question.text: question.answer for question in paper.questions(checked=[0, 3])}
    assert answers == {
        "Are you employed? (Applicant)": ["Yes"],
        "Are you employed? (Spouse)": ["No"],
        "Are you a student? (Applicant)": [],
        "Are you a student? (Spouse)": [],
    }


def test_repeated_blocks_are_named():
    paper = Paper()
    for y, name in ((100, "Person 1"), (170, "Person 2")):
        paper.write(72, y, name, "Helvetica-Bold", 12)
        paper.lines(72, y + 18, "Name: ______________________", "Do you smoke?   [] Yes   [] No", pitch=18)
    assert [question.text for question in paper.questions()] == ["Do you smoke? (Person 1)", "Do you smoke? (Person 2)"]


def test_memory_grows_in_step_with_the_boxes():
    peaks = []
    for rows in (15, 45):
        boxes = sheet(8, rows, 5)
        tracemalloc.start()
        assert len(built(PAGE, boxes).questions) == 8 * rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4 * peaks[0]
