"""Results as a table for a person at a terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from omrkit.results import Checkbox, Document, Failure, Result

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

_MARKS = {True: "[x]", False: "[ ]", None: "[?]"}
_ROW = "  {:>4}  {:<13}  {:>7} {:>7} {:>7} {:>7}  {:>10}  {:<6}  {}"


def printable(text: str) -> str:
    """Text from a file with its control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(" " if char.isspace() else char if char.isprintable() else ascii(char)[1:-1] for char in text)


def table_of(record: "Result | Copy") -> Iterator[str]:
    if isinstance(record, Failure):
        lines = iter([record.source, f"  error: {record.error}"])
    else:
        lines = _document(record) if isinstance(record, Document) else _copy(record)
    return (printable(line).rstrip() for line in lines)


def _document(document: Document) -> Iterator[str]:
    if any(page.checkboxes for page in document.pages):
        yield f"{document.source} (in {document.pages[0].unit} from the top left)"
        yield _ROW.format("page", "state", "x0", "top", "x1", "bottom", "confidence", "", "caption")
    else:
        yield from (document.source, "  no checkboxes")
    for page in document.pages:
        yield from map(_box, page.checkboxes)
        if page.needs_review and not any(box.needs_review for box in page.checkboxes):
            yield f"  {page.number:>4}  review: a box may have been missed"


def _box(box: Checkbox) -> str:
    state = f"{_MARKS[box.checked]} {'checked' if box.checked else 'unchecked'}"
    name = ": ".join(filter(None, (box.question, box.caption))) or box.field or ""
    corners = (f"{value:.1f}" for value in box.bbox)
    return _ROW.format(box.page, state, *corners, f"{box.confidence:.2f}", "review" * box.needs_review, name)


def _copy(copy: "Copy") -> Iterator[str]:
    pages = f" (page{'s' * (len(copy.pages) > 1)} {', '.join(map(str, copy.pages))})" if copy.pages else ""
    yield copy.source + pages
    if copy.error:
        yield f"  error: {copy.error}"
    if not copy.error or any(checked is not None for checked in copy.answers.values()):
        for column, checked in copy.answers.items():
            yield f"  {_MARKS[checked]}  {'review' * (column in copy.doubtful):<6}  {column}"
