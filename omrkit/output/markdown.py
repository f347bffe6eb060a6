"""Results as Markdown: each question with its options as a task list, for people and language models."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from omrkit.output.rows import Record
from omrkit.output.table import CONFLICT, page_doubt, pages_of, printable
from omrkit.results import Document, Failure, Page

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

# What can start markup inside a line. An underscore within a word and a lone ampersand cannot, and read better bare.
_MARKUP = re.compile(r"[\\`*\[\]<~#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_STATUS_NOTES = {"blank": "Left blank.", "conflict": CONFLICT}


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def markdown_of(record: Record) -> Iterator[str]:
    """A record's lines, without their ends."""
    yield f"# {escaped(record.source)}"
    if isinstance(record, Failure):
        yield from ("", f"Error: {escaped(record.error)}")
    elif isinstance(record, Document):
        for page in record.pages:
            yield from _page(page)
    else:
        yield from _copy(record)


def _page(page: Page) -> Iterator[str]:
    yield from ("", f"## Page {page.number}")
    if doubt := page_doubt(page):
        yield from ("", f"Needs review: {escaped(doubt)}.")
    elif not page.checkboxes:
        yield from ("", "No checkboxes.")
    for number, question in enumerate(page.questions, 1):
        options = zip((box.checked for box in question.options), question.labels, strict=True)
        yield from _question(question.text or f"Question {number}", options, question.status, question.needs_review)


def _copy(copy: "Copy") -> Iterator[str]:
    if copy.pages:
        yield from ("", f"## {pages_of(copy).capitalize()}")
    if copy.error:
        yield from ("", f"Error: {escaped(copy.error)}")
        return
    for note in copy.notes:
        yield from ("", f"Needs review: {escaped(note)}")
    captions = {column.name: column.option for column in copy.form.columns} if copy.form else {}
    for answer in copy.questions:
        options = [(copy.answers[name], captions.get(name, name)) for name in answer.columns]
        is_read = all(checked is not None for checked, _ in options)
        yield from _question(answer.question, options, answer.status if is_read else None, answer.needs_review)


def _question(
    text: str, options: Iterable[tuple[bool | None, str]], status: str | None, needs_review: bool
) -> Iterator[str]:
    yield from ("", f"### {escaped(text)}", "")
    for checked, caption in options:
        yield f"- [{'x' if checked else ' '}] {escaped(caption)}{' (not read)' * (checked is None)}"
    if note := " ".join(filter(None, [_STATUS_NOTES.get(status or ""), "Needs review." * needs_review])):
        yield from ("", note)
