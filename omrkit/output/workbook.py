"""Results as an Excel workbook, in which the cells to check have a colour and a note."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import xlsxwriter

from omrkit.errors import WriteError
from omrkit.output.rows import Record, page_rows
from omrkit.output.table import CONFLICT, page_doubt
from omrkit.output.text import encoded
from omrkit.results import Document, Page, Result

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

COLOURS = {"doubtful": "#FFE699", "conflict": "#F4A6A0", "blank": "#E7E6E6"}  # they differ in lightness too
MIN_COLUMN_WIDTH = 8  # characters
MAX_COLUMN_WIDTH = 32  # characters: a longer heading wraps
FILTER_BUTTON_WIDTH = 3  # characters of a heading that its button covers


class Highlight(NamedTuple):
    kind: str
    """A key of COLOURS."""
    note: str


def write_workbook(records: Iterable[Record], file: BinaryIO) -> None:
    """Write an .xlsx file: for copies of a form a sheet by question and one by box, and otherwise a row a box."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:  # else a kill leaves the cells in temporary files
        sheets: dict[str, _Worksheet] = {}
        for record in records:
            for name, row, highlights in _highlighted_rows(record):
                if name not in sheets:
                    sheets[name] = _Worksheet(book, name, list(row))
                sheets[name].add(row, highlights)
        for sheet in sheets.values():
            sheet.finish()
    file.write(data.getbuffer())


def _highlighted_rows(record: Record) -> Iterable[tuple[str, dict[str, Any], dict[str, Highlight]]]:
    """For each row: its sheet's name, its cells and their highlights, by heading."""
    if isinstance(record, Result):
        pages = record.pages if isinstance(record, Document) else ()
        rows = [("Boxes", *row) for page in pages for row in _page_rows(record.source, page)]
        return rows or [("Boxes", row, {}) for row in record.to_rows()]
    by_question, by_box = _highlights(record)
    return ("Questions", record.to_row("questions"), by_question), ("Boxes", record.to_row("boxes"), by_box)


def _page_rows(source: str, page: Page) -> Iterator[tuple[dict[str, Any], dict[str, Highlight]]]:
    doubt = page_doubt(page)
    for at, row in enumerate(page_rows(source, page)):
        highlights = {"page": Highlight("doubtful", f"Doubtful: {doubt}.")} if doubt and not at else {}
        if at in page.conflicting:
            highlights["checked"] = Highlight("conflict", f"{CONFLICT} Check this on the form.")
        elif row["needs_review"] and page.checkboxes:
            highlights["checked"] = Highlight("doubtful", "Doubtful: check this on the form.")
        yield row, highlights


def _highlights(copy: "Copy") -> tuple[dict[str, Highlight], dict[str, Highlight]]:
    """The highlights of a copy's row by question and of its row by box, each by heading."""
    if copy.error:
        return ({"error": Highlight("doubtful", "Nothing in this row was read.")},) * 2

    def doubtful(names: Iterable[str]) -> Highlight:
        cause = "Doubtful" if all(copy.answers[name] is not None for name in names) else "Doubtful, as it was not read"
        return Highlight("doubtful", "\n".join([f"{cause}: check this on the form.", *copy.notes]))

    by_question, by_box = {}, {name: doubtful([name]) for name in copy.doubtful}
    for answer in copy.questions:
        if answer.status == "conflict":
            advice = "Check this on the form." if answer.needs_review else "A person has confirmed them."
            conflict = Highlight("conflict", f"{CONFLICT} {advice}")
            by_question[answer.question] = conflict
            by_box |= {name: conflict for name in answer.columns if copy.answers[name]}
        elif answer.needs_review:
            by_question[answer.question] = doubtful(answer.columns)
        elif answer.status == "blank":
            by_question[answer.question] = Highlight("blank", "Blank: no box is checked.")
    return by_question, by_box


class _Worksheet:
    def __init__(self, book: Any, name: str, headings: list[str]) -> None:
        self._sheet, self._headings, self._last_row = book.add_worksheet(name), headings, 0
        self._widths = [len(heading) + FILTER_BUTTON_WIDTH for heading in headings]
        # "@" is Excel's Text format, so what a person types over a cell stays text too.
        fills: dict[str | None, dict[str, str]] = {kind: {"bg_color": colour} for kind, colour in COLOURS.items()}
        self._styles = {
            (kind, is_text): book.add_format(fills.get(kind, {}) | ({"num_format": "@"} if is_text else {}))
            for kind in (None, *COLOURS)
            for is_text in (False, True)
        }
        style = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bottom": 1, "num_format": "@"})
        for column, heading in enumerate(headings):
            self._write(column, heading, style)

    def add(self, row: Mapping[str, Any], highlights: Mapping[str, Highlight]) -> None:
        self._last_row += 1
        for column, heading in enumerate(self._headings):
            value = json.dumps(row[heading]) if isinstance(row[heading], list) else row[heading]
            highlight = highlights.get(heading)
            self._write(column, value, self._styles[highlight.kind if highlight else None, isinstance(value, str)])
            self._widths[column] = max(self._widths[column], len(str(value)) + 1)
            if highlight:
                note = encoded(highlight.note).decode()
                self._sheet.write_comment(self._last_row, column, note, {"author": "omrkit"})

    def finish(self) -> None:
        self._sheet.freeze_panes(1, 1)
        self._sheet.autofilter(0, 0, self._last_row, len(self._headings) - 1)
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(max(width, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH))

    def _write(self, column: int, value: object, style: Any) -> None:
        if value and isinstance(value, str):  # `write` would make formulas and links of some
            outcome = self._sheet.write_string(self._last_row, column, encoded(value).decode(), style)
        else:
            outcome = self._sheet.write(self._last_row, column, value, style)
        if outcome == -1:
            raise WriteError("the results have more rows or columns than a worksheet holds: write a .csv file")
