import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.output.text import TextFormat
from omrkit.results import ROW_KEYS, Checkbox, Document, Failure, ModelInfo, Page
from omrkit.template.copies import LEADING_COLUMNS, Copy

MODEL = ModelInfo("m", "0", 0.5)


def document(caption, source="a.pdf"):
    box = Checkbox(2, (72, 140.2, 81.5, 149.7), True, 0.99, (72, 642.3, 81.5, 651.8), caption=caption, question="État")
    return Document(
        source, MODEL, (Page(1, 612, 792, "pt", needs_review=True), Page(2, 612, 792, "pt", checkboxes=(box,)))
    )


def text_of(name, records, columns=ROW_KEYS):
    form = TextFormat(name, columns)
    entries = ("".join(form.entry(record, first=not index)) for index, record in enumerate(records))
    return form.head(starts_a_file=False) + "".join(entries) + form.tail(lacks_captions=False)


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
        "c",
        "  error: bad",
    ]


def test_the_table_of_a_copy_lists_its_answers():
    copy = Copy("a.pdf", (3, 4), {"Yes": True, "No": False, "Maybe": None}, ("Maybe",))
    lines = ["a.pdf (pages 3, 4)", "  [x]          Yes", "  [ ]          No", "  [?]  review  Maybe"]
    assert text_of("table", [copy]).splitlines() == lines
