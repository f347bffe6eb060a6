"""The formats that are written a file at a time: table, JSON, JSON Lines and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from omrkit.output.table import table_of
from omrkit.results import Document, Result

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes a CSV file for the machine's old code page
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # East Asian Excel also takes the wide forms
# JSON allows these raw, but many programs that split text into lines split at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@dataclass(frozen=True)
class TextFormat:
    name: str
    columns: Sequence[str]
    """The keys of a record's rows."""

    def head(self, starts_a_file: bool) -> str:
        if self.name == "csv":
            return BYTE_ORDER_MARK * starts_a_file + _csv_line(self.columns)
        return "[" if self.name == "json" else ""

    def entry(self, record: "Result | Copy", first: bool) -> Iterator[str]:
        """One record's text, in pieces so that a long document is never held twice over."""
        match self.name:
            case "jsonl":
                yield from _json_of(record)
                yield "\n"
            case "json":
                yield "\n" if first else ",\n"
                yield from _json_of(record)
            case "csv":
                yield from (_csv_line(map(row.get, self.columns)) for row in _rows_of(record))
            case _:
                yield "" if first else "\n"
                yield from (f"{line}\n" for line in table_of(record))

    def tail(self, lacks_captions: bool) -> str:
        if self.name == "table" and lacks_captions:
            return "\nTo read the captions of scans and photos, add --ocr.\n"
        return "\n]\n" if self.name == "json" else ""


def _json_of(record: "Result | Copy") -> Iterator[str]:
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


def _rows_of(record: "Result | Copy") -> Iterator[dict[str, Any]]:
    if isinstance(record, Document) and any(page.checkboxes for page in record.pages):
        for page in record.pages:
            if page.checkboxes:
                yield from replace(record, pages=(page,)).to_rows()
    else:
        yield from record.to_rows() if isinstance(record, Result) else [record.to_row()]


def _csv_line(values: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    return json.dumps(value) if isinstance(value, bool | list) else value
