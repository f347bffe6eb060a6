"""Records as the rows of a CSV file or a worksheet."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from omrkit.results import ROW_KEYS, Document, Failure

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
    elif any(page.checkboxes or page.damage for page in record.pages):
        for page in record.pages:
            if page.checkboxes:
                yield from replace(record, pages=(page,)).to_rows()
            elif page.damage:  # it may have lost all its boxes
                yield dict.fromkeys(ROW_KEYS) | {"source": record.source, "page": page.number, "needs_review": True}
    else:
        yield from record.to_rows()
