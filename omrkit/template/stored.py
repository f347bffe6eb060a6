"""A reference that is given in JSON: the result of one copy, perhaps edited or reviewed, or a table that was saved."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from omrkit.errors import ReadError
from omrkit.results import Checkbox, Document, ModelInfo, Page
from omrkit.template.columns import Form
from omrkit.template.copies import Copy

SUFFIXES = (".json", ".jsonl")
MAX_LENGTH = 1e9  # in a page's unit; beyond it, a length is no slip of the keyboard that could still be drawn


def read_stored(path: Path) -> tuple[Document, Form | None]:
    """The reference's result. For a table, that is made up from its form, which is given too. Raises ReadError."""
    records = _records(path)
    is_table = bool(records) and isinstance(records[0], dict) and "answers" in records[0]
    if len(records) != 1 and not is_table:
        raise ReadError(f"{path} holds the results of {len(records)} files: keep only that of the reference")
    try:
        form = _form_of(records[0]) if is_table else None
        document = _as_result(form) if form else Document.from_dict(records[0])
    except ReadError as problem:
        raise ReadError(f"{path}: {problem}") from problem
    for page in document.pages:
        sides = [page.width, page.height]
        sides += [side for box in page.checkboxes for side in (box.bbox[2] - box.bbox[0], box.bbox[3] - box.bbox[1])]
        are_lengths = all(isinstance(side, int | float) and 0 < side < MAX_LENGTH for side in sides)
        if not isinstance(page.number, int) or not are_lengths:
            raise ReadError(
                f"{path}: page {page.number} has a number, size or bbox that no result has: edit only names"
            )
    if len({page.number for page in document.pages}) < len(document.pages):
        raise ReadError(f"{path} has two pages with one number: keep one of them")
    return document, form


def source_beside(document: Document, result: Path | None) -> Path | None:
    """The file that a result came from, if it is still where the result says, or beside the result."""
    source = Path(str(document.source))
    places = [source, result.parent / source, result.parent / source.name] if result else [source]
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113 (no name makes this raise)


def _records(path: Path) -> list[Any]:
    """Those of a JSON file, or of a JSON Lines file."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content)).strip()
        data, end = json.JSONDecoder().raw_decode(text)
        rest = [json.loads(line) for line in text[end:].split("\n") if line.strip()]
    except OSError as problem:
        raise ReadError(f"{path} cannot be read: {problem.strerror}") from problem
    except ValueError as problem:
        raise ReadError(f"{path} is not the JSON result of one file, in UTF-8: {problem}") from problem
    return [*data, *rest] if isinstance(data, list) else [data, *rest]


def _form_of(row: dict[str, Any]) -> Form:
    """With its columns in the order of their pages."""
    if not (form := Copy.from_dict(row).form):
        raise ReadError("this table is from version 0.1 and does not say where its boxes are: give the form itself")
    numbers = [page.number for page in form.pages]
    return replace(form, columns=tuple(sorted(form.columns, key=lambda column: numbers.index(column.page))))


def _as_result(form: Form) -> Document:
    pages = []
    for number, width, height, unit in form.pages:
        boxes = (
            Checkbox(number, column.bbox, False, 1.0, caption=column.option, question=column.question)
            for column in form.columns
            if column.page == number
        )
        pages.append(Page(number, width, height, unit, checkboxes=tuple(boxes)))
    return Document(form.source, ModelInfo("", "", 0), tuple(pages))
