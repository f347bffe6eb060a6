import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.output.blocks import read_blocks, shown_source
from omrkit.output.text import TextFormat
from omrkit.results import ROW_KEYS, Checkbox, Document, Failure, Group, ModelInfo, Page
from omrkit.template.columns import LEADING_COLUMNS
from omrkit.template.copies import Copy

MODEL = ModelInfo("m", "0", 0.5)


def document(caption, source="a.pdf"):
    box = Checkbox(2, (72, 140.2, 81.5, 149.7), True, 0.99, (72, 642.3, 81.5, 651.8), caption=caption, question="État")
    return Document(
        source, MODEL, (Page(1, 612, 792, "pt", needs_review=True), Page(2, 612, 792, "pt", checkboxes=(box,)))
    )


def text_of(name, records, headings=ROW_KEYS, columns="boxes"):
    form = TextFormat(name, headings, columns)
    entries = ("".join(form.entry(record)) for record in records)
    return form.head(starts_a_file=False) + form.separator.join(entries) + form.tail


@given(st.text(), st.text() | st.just('"pages": ['))
def test_any_text_comes_back_from_json(caption, source):
    records = [document(caption, source), Failure(source, caption)]
    expected = [record.to_dict() for record in records]
    assert json.loads(text_of("json", records)) == expected
    assert [json.loads(line) for line in text_of("jsonl", records).splitlines()] == expected


def test_csv_has_a_row_for_a_box_an_empty_file_and_a_failure():
    records = [document('Yes, "often"\nor more'), Document("b.png", MODEL, (Page(1, 9, 9, "px"),)), Failure("c", "bad")]
    assert text_of("csv", records) == (
        "source,page,bbox,pdf_rect,checked,confidence,needs_review,state_from,caption,question,field,error\r\n"
        'a.pdf,2,"[72.0, 140.2, 81.5, 149.7]","[72.0, 642.3, 81.5, 651.8]",true,0.99,false,image,'
        '"Yes, ""often""\nor more",État,,\r\n'
        "b.png,,,,,,,,,,,\r\n"
        "c,,,,,,,,,,,bad\r\n"
    )


@pytest.mark.parametrize("text", ["=1+1", "+65", "-18", "@home", " =A1", "\t=A1", "\r=A1", "＝A1"])
def test_text_that_a_spreadsheet_would_take_for_a_formula_stays_text(text):
    (row,) = csv.DictReader(io.StringIO(text_of("csv", [document(text, source=text)]), newline=""))
    assert row["caption"] == row["source"] == f"'{text}"
    table = text_of("csv", [Copy("a", (1, 2), {text: True, "No": None})], (*LEADING_COLUMNS, text, "No"))
    heading, cells = csv.reader(io.StringIO(table, newline=""))
    assert (heading[4:], cells[4:]) == ([f"'{text}", "No"], ["1", ""])


def test_the_table_shows_states_doubts_and_no_control_characters():
    assert text_of("table", [document("Married\x1b[2J\n"), Failure("c", "bad")]).splitlines() == [
        "a.pdf (in pt from the top left)",
        "  page  state               x0     top      x1  bottom  confidence          caption",
        "     1  review: a box may have been missed",
        "     2  [x] checked       72.0   140.2    81.5   149.7        0.99          État: Married\\x1b[2J",
        "",
        "  page  status            question: answer",
        "     2  answered          État: Married\\x1b[2J",
        "",
        "c",
        "  error: bad",
    ]


def test_the_table_of_a_copy_lists_its_answers():
    copy = Copy("a.pdf", (3, 4), {"Yes": True, "No": False, "Maybe": None}, ("Maybe",))
    lines = ["a.pdf (pages 3, 4)", "  [x]          Yes", "  [ ]          No", "  [?]  review  Maybe"]
    assert text_of("table", [copy]).splitlines() == lines


def test_markdown_has_each_question_with_its_options():
    def box(checked, caption, question):
        return Checkbox(1, (1, 1, 9, 9), checked, 1, caption=caption, question=question)

    boxes = (box(True, "Yes", "Smoker?"), box(True, "No", "Smoker?"), box(False, None, None), box(True, "Cat", "Pets"))
    page = Page(1, 9, 9, "px", needs_review=True, checkboxes=boxes, groups=(Group((0, 1), exclusive=True),))
    assert text_of("markdown", [Document("my_form.pdf", MODEL, (page,)), Failure("c", "bad")]) == (
        "# my_form.pdf\n\n## Page 1\n\n"
        "### Smoker?\n\n- [x] Yes\n- [x] No\n\nConflict: several marks where the form allows one. Needs review.\n\n"
        "### Question 2\n\n- [ ] 1\n\nLeft blank.\n\n"
        "### Pets\n\n- [x] Cat\n\n"
        "# c\n\nError: bad\n"
    )


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("![a](http://b) <img>", r"!\[a\](http://b) \<img>"),
        ("*a* _b_ `c` ~d~ #", r"\*a\* \_b\_ \`c\` \~d\~ \#"),
        ("a\n- [x] b", r"a - \[x\] b"),
        ("R&D &lt; a_b", r"R&D \&lt; a_b"),
    ],
)
def test_text_is_never_markup_in_markdown(text, written):
    assert f"- [x] {written}" in text_of("markdown", [document(text)]).splitlines()


@given(st.sampled_from(["csv", "json", "jsonl", "table", "markdown"]), st.text(), st.text(min_size=1))
def test_an_output_splits_into_the_blocks_that_it_was_made_of(name, caption, source):
    form, records = TextFormat(name), [Failure(source, "bad"), document(caption, source), Failure("c", "bad")]
    head, blocks = read_blocks(form, text := text_of(name, records))
    assert [block[:2] for block in blocks] == [(shown_source(form, item.source), bool(item.error)) for item in records]
    assert head + form.separator.join(block.text for block in blocks) + form.tail == text
