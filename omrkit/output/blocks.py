"""Splits a text output into the rows or records of each source, so that it can be added to with none changed."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from omrkit.errors import ReadError
from omrkit.output.markdown import escaped
from omrkit.output.saved import json_records
from omrkit.output.table import printable
from omrkit.output.text import BYTE_ORDER_MARK, TextFormat, csv_cell, encoded

MAX_CELL_CHARACTERS = 2**31 - 1  # csv's own limit is less than the `doubtful` cell of a long form
_TABLE_TITLE = re.compile(r"(?P<source>.*?)(?P<read> \((in \w+ from the top left|pages? [\d, ]+)\))?\r?\n")


class SourceBlock(NamedTuple):
    source: str
    """As `shown_source` spells it."""
    failed: bool
    """Whether it stands for a whole file that could not be read."""
    text: str


def shown_source(text_format: TextFormat, source: str) -> str:
    """A source's name as it reads back from a text of this format."""
    match text_format.name:
        case "csv":
            return encoded(str(csv_cell(source))).decode()
        case "table":
            return printable(source).rstrip()
        case "markdown":
            return escaped(source).rstrip()
    return source


def read_blocks(text_format: TextFormat, text: str) -> tuple[str, list[SourceBlock]]:
    """The text's head and its blocks. Raises ReadError, which says why the text is not of this format."""
    if text_format.name == "csv":
        return _csv_blocks(text_format, text)
    if text_format.name in ("table", "markdown"):
        starts = r"(?m)^(?=\S)" if text_format.name == "table" else r"(?m)^(?=# )"
        block_of = _table_block if text_format.name == "table" else _markdown_block
        parts = (part.rstrip("\r\n") + "\n" for part in re.split(starts, text.removeprefix(BYTE_ORDER_MARK)))
        return "", [block_of(part) for part in parts if part.strip()]
    ending = "\n" * (text_format.name != "json")
    blocks = [
        SourceBlock(data["source"], bool(data.get("error")) and not data.get("pages"), own + ending)
        for data, own in json_records(text)
    ]
    return text_format.head(starts_a_file=True), blocks


def _table_block(text: str) -> SourceBlock:
    title = _TABLE_TITLE.match(text)
    assert title
    return SourceBlock(title["source"].rstrip(), not title["read"] and text.startswith("  error: ", title.end()), text)


def _markdown_block(text: str) -> SourceBlock:
    title, _, rest = text.partition("\n")
    return SourceBlock(title.removeprefix("# ").rstrip(), rest.lstrip().startswith("Error: "), text)


def _csv_blocks(text_format: TextFormat, text: str) -> tuple[str, list[SourceBlock]]:
    rows = _csv_rows(text.removeprefix(BYTE_ORDER_MARK))
    headings, head = next(rows, ([], ""))
    if headings != [shown_source(text_format, heading) for heading in text_format.headings]:
        raise ReadError("its headings, or the commas between them, have been changed")
    blocks = []
    for cells, own in rows:
        if any(cells) and len(cells) != len(headings):
            raise ReadError(f"a row of {cells[0]} has {len(cells)} cells and not {len(headings)}")
        if any(cells):
            row = dict(zip(headings, cells, strict=True))
            blocks.append(SourceBlock(row["source"], bool(row["error"]) and not row.get("pages"), own))
    return BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK) + head, blocks


def _csv_rows(text: str) -> Iterator[tuple[list[str], str]]:
    """Each row's cells and its own text, which ends its line."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines, start = io.StringIO(text, newline=""), 0
    try:
        for cells in csv.reader(iter(lines.readline, ""), strict=True):
            own, start = text[start : lines.tell()], lines.tell()
            yield cells, own if own.endswith(("\n", "\r")) else own + "\r\n"
    except csv.Error as problem:
        raise ReadError(f"it is not valid CSV ({problem})") from problem
