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

LONGEST_CELL = 2**31 - 1  # characters: csv's own limit is less than the `doubtful` cell of a long form
_TABLE_TITLE = re.compile(r"(?P<source>.*?)(?P<read> \((in \w+ from the top left|pages? [\d, ]+)\))?\r?\n")


class Block(NamedTuple):
    source: str
    """As `shown_source` spells it."""
    failed: bool
    """Whether it stands for a whole file that could not be read."""
    text: str


def shown_source(form: TextFormat, source: str) -> str:
    match form.name:
        case "csv":
            return encoded(str(csv_cell(source))).decode()
        case "table":
            return printable(source).rstrip()
        case "markdown":
            return escaped(source).rstrip()
    return source


def read_blocks(form: TextFormat, text: str) -> tuple[str, list[Block]]:
    """The text's head and its blocks. Raises ReadError, which says why the text is not of this format."""
    if form.name == "csv":
        return _csv_blocks(form, text)
    if form.name in ("table", "markdown"):
        starts = r"(?m)^(?=\S)" if form.name == "table" else r"(?m)^(?=# )"
        parts = (part.rstrip("\r\n") + "\n" for part in re.split(starts, text.removeprefix(BYTE_ORDER_MARK)))
        return "", [(_table_block if form.name == "table" else _markdown_block)(part) for part in parts if part.strip()]
    ending = "\n" * (form.name != "json")
    blocks = [
        Block(data["source"], bool(data.get("error")) and not data.get("pages"), own + ending)
        for data, own in json_records(text)
    ]
    return form.head(starts_a_file=True), blocks


def _table_block(text: str) -> Block:
    title = _TABLE_TITLE.match(text)
    assert title
    return Block(title["source"].rstrip(), not title["read"] and text.startswith("  error: ", title.end()), text)


def _markdown_block(text: str) -> Block:
    title, _, rest = text.partition("\n")
    return Block(title.removeprefix("# ").rstrip(), rest.lstrip().startswith("Error: "), text)


def _csv_blocks(form: TextFormat, text: str) -> tuple[str, list[Block]]:
    rows = _csv_rows(text.removeprefix(BYTE_ORDER_MARK))
    headings, head = next(rows, ([], ""))
    if headings != [shown_source(form, heading) for heading in form.headings]:
        raise ReadError("its headings, or the commas between them, have been changed")
    blocks = []
    for cells, own in rows:
        if any(cells) and len(cells) != len(headings):
            raise ReadError(f"a row of {cells[0]} has {len(cells)} cells and not {len(headings)}")
        if any(cells):
            row = dict(zip(headings, cells, strict=True))
            blocks.append(Block(row["source"], bool(row["error"]) and not row.get("pages"), own))
    return BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK) + head, blocks


def _csv_rows(text: str) -> Iterator[tuple[list[str], str]]:
    """Each row's cells and its own text, which ends its line."""
    csv.field_size_limit(LONGEST_CELL)
    lines, start = io.StringIO(text, newline=""), 0
    try:
        for cells in csv.reader(iter(lines.readline, ""), strict=True):
            own, start = text[start : lines.tell()], lines.tell()
            yield cells, own if own.endswith(("\n", "\r")) else own + "\r\n"
    except csv.Error as problem:
        raise ReadError(f"it is not valid CSV ({problem})") from problem
