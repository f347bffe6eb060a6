import io
import json

import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omrkit.geometry import Transform
from tests.questions.paper import HEIGHT, WIDTH, Paper, asked, attached, names_of

LAYOUTS = {
    "a row": (["Marital status:   [] Single    [] Married"], asked("Marital status", "Single", "Married")),
    "a list": (["2. How do you pay?", "[] Cash", "[] Card"], asked("How do you pay?", "Cash", "Card")),
    "captions on the left": (["Are you insured? Yes []    No []"], asked("Are you insured?", "Yes", "No")),
    "a prompt hard against its first caption": (
        ["Sex: Male []    Female []    Other []"],
        asked("Sex", "Male", "Female", "Other"),
    ),
    "boxes before their question": (["[] Yes  [] No  Were charges filed?"], asked("Were charges filed?", "Yes", "No")),
    "a prompt that wraps under its boxes": (
        ["[] Yes  [] No   Has anyone who lives with you ever held a licence from this", "office or from another?"],
        asked("Has anyone who lives with you ever held a licence from this office or from another?", "Yes", "No"),
    ),
    "an instruction under the prompt": (
        ["Which day suits you?", "Mark only one oval.", "[] Monday", "[] Friday"],
        asked("Which day suits you?", "Monday", "Friday"),
    ),
    "two questions on a row": (
        ["Size:  [] Small  [] Large          Colour:  [] Red  [] Blue"],
        asked("Size", "Small", "Large") + asked("Colour", "Red", "Blue"),
    ),
    "wrapped captions": (
        ["Reason:", "[] I will be away from the county on the", "    day of the election", "[] illness"],
        asked("Reason", "I will be away from the county on the day of the election", "illness"),
    ),
    "a nested list": (
        ["I claim:", "[] Dismissal", "[] Money owed:", "      [] Wages", "      [] Holiday pay", "[] Other"],
        [
            *asked("I claim", "Dismissal", "Money owed"),
            *asked("Money owed", "Wages", "Holiday pay"),
            ("I claim", "Other"),
        ],
    ),
    "dot leaders": (
        ["If you started this business in the", "last year, check here . . . . . . . . . . . . . . []"],
        [(None, "If you started this business in the last year, check here")],
    ),
    "a caption that starts with No": (
        ["Cover:  [] Private plan   [] No insurance"],
        asked("Cover", "Private plan", "No insurance"),
    ),
    "a hint in another language": (
        ["Quel jour ?", "Une seule réponse possible.", "[] Lundi", "[] Vendredi"],
        asked("Quel jour ?", "Lundi", "Vendredi"),
    ),
    "a lettered line": (["b Type:   [] Checking   [] Savings"], asked("Type", "Checking", "Savings")),
    "signs that close a caption": (
        ["Blood group:   [] A+    [] A-    [] AB-    [] Rh-"],
        asked("Blood group", "A+", "A-", "AB-", "Rh-"),
    ),
    "ends that lead to nothing": (
        ["Office:", "[] Portland, OR", "[] Desk 65 +", "[] At home, OR", "[] Desk B -"],
        asked("Office", "Portland, OR", "Desk 65 +", "At home", "Desk B"),
    ),
    "an initial that is no number": (["E. coli found?   [] Yes   [] No"], asked("E. coli found?", "Yes", "No")),
    "a period that is no number": (["30 Day notice?   [] Yes   [] No"], asked("30 Day notice?", "Yes", "No")),
    "a bare number among others": (
        ["7 Are you insured?   [] Yes   [] No", "", "8 Do you smoke?   [] Yes   [] No"],
        asked("Are you insured?", "Yes", "No") + asked("Do you smoke?", "Yes", "No"),
    ),
    "ranges": (["Count:  [] < 5    [] 5 - 10    [] 11 to 20"], asked("Count", "< 5", "5 - 10", "11 to 20")),
    "brand names": (["Apps:", "[] YouTube", "[] TikTok", "[] PayPal"], asked("Apps", "YouTube", "TikTok", "PayPal")),
    "a blank": (["Source:", "[] Friend", "[] Other: ______________"], asked("Source", "Friend", "Other")),
    "a hint under the prompt": (
        ["Languages", "(check all that apply)", "[] Welsh", "[] Français"],
        asked("Languages", "Welsh", "Français"),
    ),
    "numbered boxes": (["Method:  (1) [] Cash  (2) [] Accrual"], asked("Method", "Cash", "Accrual")),
    "a scale": (
        ["How often do you swim?", "   never   []  []  []  []   daily"],
        asked("How often do you swim?", "never", None, None, "daily"),
    ),
    "a box under the label of a blank": (["Address: ______________", "[] I agree"], [(None, "I agree")]),
    "no text near": (["A title", *[""] * 20, "[]"], [(None, None)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(layout):
    lines, expected = LAYOUTS[layout]
    assert Paper().lines(72, 100, *lines).names() == expected


def test_in_a_grid_the_row_is_the_question_and_the_heading_the_caption():
    paper = Paper()
    paper.lines(280, 88, "Strongly", "agree", pitch=11).lines(342, 99, "Agree").lines(396, 99, "Disagree")
    for y, row in ((118, "the room was clean"), (131, "the staff were kind")):
        paper.write(72, y, row)
        for x in (292, 351, 411):
            paper.box(x, y)
    headings = "Strongly agree", "Agree", "Disagree"
    assert paper.names() == asked("the room was clean", *headings) + asked("the staff were kind", *headings)


@pytest.mark.parametrize("degrees", [90, 60, 45])
def test_headings_that_slant_or_stand_on_end(degrees):
    paper = Paper()
    paper.write(72, 150, "Swimming pool")
    for x, heading in ((200, "Very good"), (220, "Poor")):
        paper.box(x, 150)
        paper.slanted(x + 8, 135, heading, degrees)
    paper.write(72, 60, "Please rate each of our facilities in the table")
    assert paper.names() == asked("Swimming pool", "Very good", "Poor")


def test_a_letter_in_a_bubble_is_its_caption():
    paper = Paper()
    for y, number in ((100, "1"), (120, "2")):
        paper.write(72, y, number)
        for x, letter in zip((90, 110, 130), "ABC", strict=True):
            paper.box(x, y + 2, side=13)
            paper.write(x + 3.5, y - 0.5, letter, size=9)
    assert paper.names() == asked("1", *"ABC") + asked("2", *"ABC")


def test_printed_letters_that_skip_are_not_made_a_series():
    paper = Paper()
    for row in range(3):
        paper.write(72, y := 100 + 20 * row, str(row + 1))
        for column, letter in enumerate("ABCDF"):
            paper.box(90 + 20 * column, y + 2, side=13)
            paper.write(93.5 + 20 * column, y - 0.5, letter, size=9)
    assert paper.names()[:5] == asked("1", *"ABCDF")


@pytest.mark.parametrize("last", ["Day 14", "Overall", "9"])
def test_a_row_keeps_a_printed_label_that_does_not_count_on(last):
    paper, rows = Paper().lines(196, 100, "Yes").lines(238, 100, "No"), ["Day 1", "Day 2", "Day 3", "Day 4", last]
    for at, row in enumerate(rows):
        paper.write(72, y := 120 + 18 * at, row)
        paper.box(200, y)
        paper.box(240, y)
    assert [question.text for question in paper.questions()] == rows


def test_a_raised_digit_does_not_change_a_number():
    paper = Paper().lines(72, 100, "Excess:", "[] $250", "[] ")
    line = paper.canvas.beginText(84, HEIGHT - 126)
    for text, size, rise in (("$500", 10, 0), ("2", 6.5, 3.5)):
        line.setFont("Helvetica", size)
        line.setRise(rise)
        line.textOut(text)
    paper.canvas.drawText(line)
    assert paper.names() == asked("Excess", "$250", "$500²")


def test_the_glyph_of_a_box_and_a_typed_cross_are_not_in_its_caption():
    paper = Paper().lines(72, 100, "Colour:")
    paper.write(paper.write(72, 114, "❏", "ZapfDingbats"), 114, "Red")
    paper.boxes.append((72, 106, 79.5, 114.5))
    paper.write(72, 128, "[] Blue")
    paper.write(73.5, 128, "X", size=9)
    assert paper.names() == asked("Colour", "Red", "Blue")


def test_lists_side_by_side_keep_their_own_prompts_and_are_read_in_turn():
    paper = Paper().lines(72, 100, "Sex", "[] Male", "[] Female").lines(200, 100, "Photo?", "[] Yes", "[] No")
    assert paper.names() == asked("Sex", "Male", "Female") + asked("Photo?", "Yes", "No")


def test_on_a_ballot_the_title_is_the_question_and_the_name_the_caption():
    paper = Paper()
    for top, title, names in ((100, "Mayor", ("Ada Park", "Ben Ruiz")), (220, "County Clerk", ("Cy Lam", "Di Cole"))):
        paper.write(72, top, title, "Helvetica-Bold", 12)
        paper.write(72, top + 14, "Vote for not more than 1")
        for y, name, party in zip((top + 38, top + 70), names, ("Green", "Independent"), strict=True):
            paper.write(72, y, f"[]  {name}", "Helvetica-Bold")
            paper.write(86.6, y + 12, party, size=8.5)
    assert paper.names() == asked("Mayor", "Ada Park", "Ben Ruiz") + asked("County Clerk", "Cy Lam", "Di Cole")


def test_a_caption_does_not_cross_a_rule():
    paper = Paper().lines(72, 100, "[] I have read the terms of", "    membership number")
    paper.rule(60, 103.5, 300, 103.5)
    assert paper.names() == [(None, "I have read the terms of")]


def test_a_box_that_was_missed_does_not_give_its_caption_away():
    paper = Paper().lines(72, 100, "Pets:", "[] cats", "[] dogs", "[] fish")
    del paper.boxes[1]
    assert paper.names() == asked("Pets", "cats", "fish")


def test_a_letter_of_a_word_is_no_box():
    paper = Paper().lines(72, 100, "[] Own")
    paper.boxes.append((84.2, 92.6, 91.2, 100.2))
    assert paper.names() == [(None, "Own")]


def test_text_whose_font_hides_its_letters_gives_null():
    assert Paper().lines(72, 100, "-eZeOi XbieJaVz Vie o zaViOek", "[] drXJi [] 1ie").names() == [(None, None)] * 2


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_that_is_shown_turned(degrees):
    lines, expected = LAYOUTS["a nested list"]
    paper = Paper().lines(72, 100, *lines)
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(paper.pdf()))
    writer.pages[0].rotate(degrees)
    writer.write(file := io.BytesIO())
    x0, top, _, _ = Transform.rotation(degrees).box((0, 0, WIDTH, HEIGHT))
    boxes = Transform.rotation(degrees).then(Transform.shift(-x0, -top)).boxes(paper.boxes).tolist()
    assert names_of(attached(file, boxes)) == expected


def test_the_sample_form(samples):
    truths = json.loads((samples / "expected.json").read_bytes())["filled.pdf"]
    first = [truth for truth in truths if truth["page"] == 1]
    found = attached(samples / "filled.pdf", [truth["bbox"] for truth in first])
    assert names_of(found) == [(truth["question"], truth["caption"]) for truth in first]


PIECES = ["[]", "[]", " ", "   ", "Yes", "No", "word", "Word:", "Why?", "1.", "(a)", "....", "___", "-", "(", "é", "X"]
LINES = st.tuples(
    st.integers(0, 600), st.integers(0, 60), st.lists(st.sampled_from(PIECES), max_size=9), st.integers(3, 20)
)


@settings(max_examples=60)
@given(st.lists(LINES, min_size=1, max_size=8))
def test_any_jumble_gives_each_box_once_and_only_words_that_are_there(lines):
    paper = Paper()
    for x, y, pieces, size in lines:
        paper.write(x % 200, 100 + y, "".join(pieces), size=size)
    paper.box(300, 120)
    boxes = attached(paper.pdf(), paper.boxes)
    assert len({box.bbox for box in boxes}) <= len(boxes) <= len(paper.boxes)
    assert (300, 112, 309, 121) in [box.bbox for box in boxes]
    assert all(set(text) <= set("".join(PIECES)) - {"_"} for names in names_of(boxes) for text in names if text)
