"""Reads back the results that were written as JSON or JSON Lines, by the command or by the review page."""

import json
import re
from collections.abc import Iterator
from typing import Any

from omrkit.errors import ReadError
from omrkit.output.rows import Record
from omrkit.results import result_from_dict

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")


def json_records(text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each object of a JSON list or of JSON Lines, with its own text. Raises ReadError."""
    decoder, start = json.JSONDecoder(), 0
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise ReadError("it is cut short: its list has no closing ]")
    while (start := _BETWEEN_RECORDS.match(text, start).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as problem:
            raise ReadError(f"line {problem.lineno} is not valid JSON ({problem.msg})") from problem
        if not (isinstance(value, dict) and isinstance(value.get("source"), str)):
            line = text.count("\n", 0, start) + 1
            raise ReadError(f"line {line} holds no omrkit result, which has a source")
        yield value, text[start:end]
        start = end


def load_record(data: dict[str, Any]) -> Record:
    """A Document, a Failure or a Copy, from what its `to_dict` gave. Raises ReadError."""
    if "answers" not in data:
        return result_from_dict(data)
    from omrkit.template.copies import Copy

    return Copy.from_dict(data)
