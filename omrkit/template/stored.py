"""A reference that is given as a result, perhaps with its names edited."""

import json
import os
from pathlib import Path

from omrkit.errors import ReadError
from omrkit.results import Document

SUFFIXES = (".json", ".jsonl")


def read_result(path: Path) -> Document:
    """The one document in a file that `--format json` or `jsonl` wrote."""
    try:
        data = json.loads(path.read_bytes())
    except OSError as problem:
        raise ReadError(f"{path} cannot be read: {problem.strerror}") from problem
    except ValueError as problem:
        raise ReadError(f"{path} is not the JSON result of one file, in UTF-8: {problem}") from problem
    if isinstance(data, list):
        if len(data) != 1:
            raise ReadError(f"{path} holds the results of {len(data)} files: keep only that of the reference")
        data = data[0]
    try:
        document = Document.from_dict(data)
    except ReadError as problem:
        raise ReadError(f"{path}: {problem}") from problem
    for page in document.pages:
        sides = [page.width, page.height]
        sides += [side for box in page.checkboxes for side in (box.bbox[2] - box.bbox[0], box.bbox[3] - box.bbox[1])]
        if not isinstance(page.number, int) or not all(
            isinstance(side, int | float) and 0 < side < 1e9 for side in sides
        ):
            raise ReadError(
                f"{path}: page {page.number} has a number, size or bbox that no result has: edit only names"
            )
    return document


def source_beside(document: Document, result: Path | None) -> Path | None:
    """The file that a result came from, if it is still where the result says, or beside the result."""
    source = Path(str(document.source))
    places = [source, result.parent / source, result.parent / source.name] if result else [source]
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113 (no name makes this raise)
