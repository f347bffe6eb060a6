"""Saved results as an input, and the workbook."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from omrkit.cli.detect_forms import main
from omrkit.output.workbook import COLOURS
from omrkit.results import ROW_KEYS, Checkbox, Document, Failure, Group, ModelInfo, Page
from omrkit.template.columns import Column, Form, PageSize
from omrkit.template.copies import Copy
from tests.commands import detect_forms, strip

OPTIONS = [("Age", "1-2", True), ("Age", "3", True), ("=Pets", "=x", False), ("=Pets", "Dog", False)]
NAMES = [f"{question}: {option}" for question, option, _ in OPTIONS]
FORM = Form(
    "blank.pdf",
    (PageSize(1, 612, 792, "pt"),),
    tuple(Column(name, *option, 1, (0, 0, 9, 9)) for name, option in zip(NAMES, OPTIONS, strict=True)),
)


def copy(source, *states, pages=(1,), **more):
    return Copy(source, pages, dict(zip(NAMES, states, strict=True)), form=FORM, **more)


COPIES = [
    copy("clean.pdf", True, False, True, True),
    copy("twice.pdf", True, True, False, False),
    copy("faint.pdf", False, True, None, False, doubtful=("=Pets: =x",), notes=("The print differs.",)),
    copy("other.pdf", *[None] * 4, error="page 1 is of another form"),
    copy("gone.pdf", *[None] * 4, pages=(), error="no such file"),
]


def document(caption="Married", **page):
    boxes = (Checkbox(1, (1, 2, 3, 4), True, 0.6, needs_review=True, caption=caption),)
    return Document("a.png", ModelInfo("m", "0", 0.5), (Page(1, 9, 9, "px", **{"checkboxes": boxes} | page),))


def save(records, name="saved.json"):
    Path(name).write_text(json.dumps([record.to_dict() for record in records]))
    return name


def rows_in(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def marks_in(sheet):
    kinds = {colour[1:]: kind for kind, colour in COLOURS.items()}
    cells = (cell for row in sheet.iter_rows() for cell in row if cell.comment or cell.fill.fill_type)
    return {cell.coordinate: (kinds[cell.fill.fgColor.rgb[2:]], cell.comment.text.split(":")[0]) for cell in cells}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_table_by_question_names_the_cells_to_check(capsys):
    assert main([save(COPIES), "--columns=questions", "-o", "out.csv"]) == 0
    assert rows_in("out.csv") == [
        ["source", "pages", "needs_review", "error", "Age", "'=Pets", "doubtful"],
        ["clean.pdf", "1", "false", "", "1-2", "'=x; Dog", ""],
        ["twice.pdf", "1", "true", "", "1-2; 3", "", "Age"],
        ["faint.pdf", "1", "true", "", "3", "", "'=Pets"],
        ["other.pdf", "1", "true", "page 1 is of another form", "", "", ""],
        ["gone.pdf", "", "true", "no such file", "", "", ""],
    ]
    assert capsys.readouterr().err == "5 files, 3 copies, 12 cells, 3 to check in 2 copies, 1 page refused, 1 failed\n"


def test_the_workbook_tells_doubtful_blank_and_conflicting_cells_apart():
    assert main([save(COPIES), "-o", "out.xlsx"]) == 0
    questions, boxes = openpyxl.load_workbook("out.xlsx")
    assert [(sheet.title, sheet.freeze_panes) for sheet in (questions, boxes)] == [("Questions", "B2"), ("Boxes", "B2")]
    assert [row[4:6] for row in questions.values][:4] == [
        ("Age", "=Pets"),
        ("1-2", "=x; Dog"),
        ("1-2; 3", None),
        ("3", None),
    ]
    assert [row[4:8] for row in boxes.values][:4] == [tuple(NAMES), (1, 0, 1, 1), (1, 1, 0, 0), (0, 1, None, 0)]
    unread = dict.fromkeys(["D5", "D6"], ("doubtful", "Nothing in this row was read."))
    conflict, doubtful = ("conflict", "Conflict"), ("doubtful", "Doubtful, as it was not read")
    assert marks_in(questions) == {"E3": conflict, "F3": ("blank", "Blank"), "F4": doubtful} | unread
    assert marks_in(boxes) == {"E3": conflict, "F3": conflict, "G4": doubtful} | unread
    assert questions["F4"].comment.text.endswith("The print differs.")


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "1-2", "007", "http://a.b", "<r><t>x</t></r>", "<r>&</r>", " é "])
def test_text_stays_text_in_a_workbook(text):
    assert main([save([document(text), Failure("b.png", "bad")]), "-o", "out.xlsx"]) == 0
    (sheet,) = openpyxl.load_workbook("out.xlsx")
    assert list(sheet.values) == [
        ROW_KEYS,
        ("a.png", 1, "[1.0, 2.0, 3.0, 4.0]", None, True, 0.6, True, "image", text, None, None, None),
        ("b.png", *[None] * 10, "bad"),
    ]
    assert (sheet["I2"].data_type, sheet["I2"].hyperlink) == ("s", None)
    assert marks_in(sheet) == {"E2": ("doubtful", "Doubtful")}


def test_a_batch_and_its_saved_results_give_the_same_outputs(tmp_path):
    inputs = [strip(tmp_path / "a.png"), "missing.png"]
    for name in ("saved.jsonl", "direct.xlsx"):
        detect_forms(*inputs, "-o", name, status=1)
    assert main(["saved.jsonl", "-o", "converted.xlsx"]) == 0
    direct, converted = (list(openpyxl.load_workbook(f"{name}.xlsx").active.values) for name in ("direct", "converted"))
    assert direct == converted
    assert direct[-1][0] == "missing.png"
    with Path("saved.jsonl").open() as saved:
        assert detect_forms("-", "--format=jsonl", stdin=saved).stdout == Path("saved.jsonl").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["lines", "list", "indented"])
def test_results_are_read_as_editors_and_shells_save_them(encoding, layout):
    data = [document("Marié").to_dict(), Failure("b", "bad").to_dict()]
    lines = "".join(f"{json.dumps(record, ensure_ascii=False)}\n\n" for record in data)
    text = lines if layout == "lines" else json.dumps(data, indent=2 if layout == "indented" else None)
    Path("saved.txt").write_text(text, encoding, newline="\r\n")
    assert main(["saved.txt", "-o", "out.json"]) == 0
    assert json.loads(Path("out.json").read_text()) == data


def test_a_table_from_the_first_release_converts():
    row = {"format": 1, "source": "a", "pages": [1], "needs_review": True, "error": None}
    Path("old.jsonl").write_text(json.dumps(row | {"answers": {"Yes": True, "No": None}, "doubtful": ["No"]}))
    assert [main(["old.jsonl", "-o", f"out.{suffix}"]) for suffix in ("csv", "xlsx", "md")] == [0, 0, 0]
    assert [row[4:] for row in rows_in("out.csv")] == [["Yes", "No", "doubtful"], ["1", "", "No"]]


@pytest.mark.parametrize(
    ("page", "count"),
    [({}, "1 box, 1 flagged"), ({"checkboxes": (), "needs_review": True}, "0 boxes, 1 page flagged")],
)
def test_the_last_line_counts_a_page_that_is_flagged_on_its_own(page, count, capsys):
    main([save([document(**page)])])
    assert capsys.readouterr().err.startswith(f"1 file, 1 page, {count}, 0 failed")


@pytest.mark.parametrize(("damage", "page"), [("torn", "1"), (None, "")])
def test_a_flagged_file_with_no_box_has_a_flagged_row(damage, page):
    main([save([document(checkboxes=(), needs_review=True, damage=damage)]), "-o", "out.csv"])
    assert rows_in("out.csv")[1][:7] == ["a.png", page, "", "", "", "", "true"]


def test_conflicts_and_doubtful_pages_show_in_a_spreadsheet_of_boxes():
    boxes = tuple(Checkbox(1, (1, 2, 3, 4), checked, 1) for checked in (True, False, True))
    twice = document(checkboxes=boxes, groups=(Group((0, 1, 2), exclusive=True),), needs_review=True)
    saved = save([twice, document(checkboxes=boxes, needs_review=True)])
    for name in ("out.csv", "out.xlsx"):
        main([saved, "-o", name])
    assert [row[6] for row in rows_in("out.csv")[1:]] == ["true", "false", "true", "false", "false", "false"]
    conflict, doubtful = ("conflict", "Conflict"), ("doubtful", "Doubtful")
    assert marks_in(openpyxl.load_workbook("out.xlsx")["Boxes"]) == {"E2": conflict, "E4": conflict, "B5": doubtful}


def test_tables_with_other_questions_make_no_workbook(capsys):
    regrouped = replace(FORM, columns=(replace(FORM.columns[0], question="Baby"), *FORM.columns[1:]))
    assert main([save([COPIES[0], replace(COPIES[0], form=regrouped)]), "-o", "out.xlsx"]) == 2
    assert "not all of one form" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("plain.json --review r.html", 2, "--review needs the forms themselves"),
        ("plain.json --format coco -o d", 2, "--format coco needs the forms themselves"),
        ("plain.json --columns questions", 2, "saved without --like"),
        ("plain.json a.png", 2, "converted alone"),
        ("plain.json table.json", 2, "not all of one form"),
        ("other.json table.json", 2, "not all of one form"),
        ("plain.json -o plain.json", 2, "is an input"),
        ("cut.json -o plain.json", 1, "cut.json cannot be read as saved results: it is cut short"),
        ("empty.json -o plain.json", 1, "there is no result in empty.json"),
        ("gone.json -o plain.json", 1, "gone.json cannot be read: No such file"),
        ("labels.json -o plain.json", 1, "line 1 holds no omrkit result"),
    ],
)
def test_what_cannot_be_converted_is_refused_and_changes_nothing(arguments, status, message, capsys):
    save([document()], "plain.json")
    save(COPIES, "table.json")
    save([replace(COPIES[0], answers={"Other": True}, form=None)], "other.json")
    Path("cut.json").write_text(Path("table.json").read_text()[:-1])
    Path("empty.json").touch()
    Path("labels.json").write_text('{"images": []}')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(arguments.split()) == status
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
