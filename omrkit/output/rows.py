"""Records as the rows of a CSV file or a worksheet."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from omrkit.results import ROW_KEYS, Document, Failure, Page

if TYPE_CHECKING:
    from omrkit.template.columns import ColumnKind
    from omrkit.template.copies import Copy

Record: TypeAlias = "Document | Failure | Copy"
"""What an output holds: a file's result or, with `--like`, a copy of the form."""


def rows_of(record: Record, columns: "ColumnKind" = "boxes") -> Iterator[dict[str, Any]]:
    """A record's rows, each as cells by heading: one for a failure or a copy, and one a box for a document."""
    if isinstance(record, Failure):
        yield from record.to_rows()
    elif not isinstance(record, Document):
        yield record.to_row(columns)
    else:
        yield from [row for page in record.pages for row in page_rows(record.source, page)] or record.to_rows()


def page_rows(source: str, page: Page) -> list[dict[str, Any]]:
    """A row a box, in which a conflict's marks are flagged too. A damaged page may have lost all its boxes."""
    blank = dict.fromkeys(ROW_KEYS) | {"source": source, "page": page.number, "needs_review": True}
    rows = [
        blank | box.to_dict() | {"needs_review": box.needs_review or at in page.conflicting}
        for at, box in enumerate(page.checkboxes)
    ]
    return rows or [blank] * bool(page.damage)
