"""Results as a table for a person at a terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from omrkit.output.rows import Record
from omrkit.results import Checkbox, Document, Failure, Page

if TYPE_CHECKING:
    from omrkit.template.columns import ColumnKind
    from omrkit.template.copies import Copy

CONFLICT = "Conflict: several marks where the form allows one."
_MARKS = {True: "[x]", False: "[ ]", None: "[?]"}
_ROW = "  {:>4}  {:<13}  {:>7} {:>7} {:>7} {:>7}  {:>10}  {:<6}  {}"
_ANSWER_ROW = "  {:>4}  {:<8}  {:<6}  {}"


def printable(text: str) -> str:
    """Text from a file with its control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(" " if char.isspace() else char if char.isprintable() else ascii(char)[1:-1] for char in text)


def table_of(record: Record, columns: "ColumnKind" = "boxes") -> Iterator[str]:
    """A record's lines, without their ends."""
    if isinstance(record, Failure):
        lines = iter([record.source, f"  error: {record.error}"])
    else:
        lines = _document(record) if isinstance(record, Document) else _copy(record, columns)
    return (printable(line).rstrip() for line in lines)


def page_doubt(page: Page) -> str | None:
    """Why a page is flagged, where none of its boxes or questions shows it."""
    if page.damage:
        return f"the page is damaged ({page.damage})"
    is_shown = page.conflicting or any(box.needs_review for box in page.checkboxes)
    return "a box may have been missed" if page.needs_review and not is_shown else None


def pages_of(copy: "Copy") -> str:
    return f"page{'s' * (len(copy.pages) > 1)} {', '.join(map(str, copy.pages))}"


def _document(document: Document) -> Iterator[str]:
    if has_boxes := any(page.checkboxes for page in document.pages):
        yield f"{document.source} (in {document.pages[0].unit} from the top left)"
        yield _ROW.format("page", "state", "x0", "top", "x1", "bottom", "confidence", "", "caption")
    else:
        yield from (document.source, "  no checkboxes")
    for page in document.pages:
        yield from map(_box, page.checkboxes)
        if doubt := page_doubt(page):
            yield f"  {page.number:>4}  review: {doubt}"
    if has_boxes:
        yield from ("", _ANSWER_ROW.format("page", "status", "", "question: answer"))
        for page in document.pages:
            for number, question in enumerate(page.questions, 1):
                text = _answer(question.text or f"question {number}", question.answer)
                yield _ANSWER_ROW.format(page.number, question.status, "review" * question.needs_review, text)


def _answer(question: str, options: Sequence[str]) -> str:
    return f"{question}: {'; '.join(options)}" if options else question


def _box(box: Checkbox) -> str:
    state = f"{_MARKS[box.checked]} {'checked' if box.checked else 'unchecked'}"
    name = ": ".join(filter(None, (box.question, box.caption))) or box.field or ""
    corners = (f"{value:.1f}" for value in box.bbox)
    return _ROW.format(box.page, state, *corners, f"{box.confidence:.2f}", "review" * box.needs_review, name)


def _copy(copy: "Copy", columns: "ColumnKind") -> Iterator[str]:
    yield f"{copy.source} ({pages_of(copy)})" if copy.pages else copy.source
    if copy.error:
        yield f"  error: {copy.error}"
        return
    yield from (f"  review: {note}" for note in copy.notes)
    if columns == "questions":
        for answer in copy.questions:
            is_read = answer.answer or all(copy.answers[name] is not None for name in answer.columns)
            status, text = answer.status if is_read else "not read", _answer(answer.question, answer.answer)
            yield f"  {status:<8}  {'review' * answer.needs_review:<6}  {text}"
    else:
        to_check = set(copy.to_check())
        for name, checked in copy.answers.items():
            yield f"  {_MARKS[checked]}  {'review' * (name in to_check):<6}  {name}"
