"""The formats that are written a file at a time: table, Markdown, JSON, JSON Lines and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from omrkit.output.markdown import markdown_of
from omrkit.output.rows import Record, rows_of
from omrkit.output.table import table_of
from omrkit.results import ROW_KEYS, Document

if TYPE_CHECKING:
    from omrkit.template.columns import ColumnKind

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes a CSV file for the machine's old code page
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # East Asian Excel also takes the wide forms
# JSON allows these raw, but many programs that split text into lines split at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@dataclass(frozen=True)
class TextFormat:
    """A text is its head, its records' entries with a separator between them, and its tail."""

    name: str
    headings: Sequence[str] = ROW_KEYS
    """The keys of a record's rows."""
    columns: "ColumnKind" = "boxes"

    def head(self, starts_a_file: bool) -> str:
        """What comes before the first entry. Only at the start of a file on disk does CSV get a byte order mark."""
        if self.name == "csv":
            return BYTE_ORDER_MARK * starts_a_file + _csv_line(self.headings)
        return "[\n" if self.name == "json" else ""

    @property
    def separator(self) -> str:
        return {"json": ",\n", "table": "\n", "markdown": "\n"}.get(self.name, "")

    @property
    def tail(self) -> str:
        return "\n]\n" if self.name == "json" else ""

    def entry(self, record: Record) -> Iterator[str]:
        """One record's text, in pieces so that a long document is never held twice over."""
        match self.name:
            case "csv":
                yield from (_csv_line(map(row.get, self.headings)) for row in rows_of(record, self.columns))
            case "table":
                yield from (f"{line}\n" for line in table_of(record, self.columns))
            case "markdown":
                yield from (f"{line}\n" for line in markdown_of(record))
            case "json":
                yield from _json_of(record)
            case _:  # a workbook's records too gather as JSON Lines
                yield from _json_of(record)
                yield "\n"


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a file's name may not be valid text


def csv_cell(value: object) -> object:
    """A value as CSV holds it: flags and lists as JSON, and text so that no spreadsheet takes it for a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    return json.dumps(value) if isinstance(value, bool | list) else value


def _json_of(record: Record) -> Iterator[str]:
    """A record's JSON in pieces: a document's a page at a time."""
    if not isinstance(record, Document):
        yield _json(record.to_dict())
        return
    before, between, after = _json(replace(record, pages=()).to_dict()).rpartition('"pages": [')
    yield before + between
    for index, page in enumerate(record.pages):
        yield ", " * bool(index) + _json(page.to_dict())
    yield after


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else text.translate(_LINE_BREAKS)


def _csv_line(values: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(csv_cell, values))
    return line.getvalue()
