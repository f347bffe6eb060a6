"""The counts on a batch's last line."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omrkit.output.rows import Record
from omrkit.results import Document, Failure, Page

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

POOR_REFERENCE_SHARE = 0.2  # of rows refused, or of cells to check, from which the reference is the likely cause
MIN_ROWS_TO_RATE = 5  # under which a reference is never called poor


@dataclass(frozen=True, slots=True)
class Tally:
    """Counts that add up over files. The journal stores them in this order."""

    files: int = 0
    failed: int = 0
    pages: int = 0
    boxes: int = 0
    flagged: int = 0
    flagged_pages: int = 0
    """Those with no flagged box."""
    flagged_questions: int = 0
    pages_without_text: int = 0
    copies: int = 0
    doubtful_copies: int = 0
    cells: int = 0
    doubtful_cells: int = 0
    missing_cells: int = 0
    """Those on pages that a copy lacks."""
    refused_pages: int = 0

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Tally":
        """The counts of one file's records."""
        return sum(map(cls._of_record, records), cls(files=1))

    @classmethod
    def _of_record(cls, record: Record) -> "Tally":
        if isinstance(record, Document):
            return sum(map(cls._of_page, record.pages), cls())
        if isinstance(record, Failure) or (record.error and not record.pages):
            return cls(failed=1)
        return cls(refused_pages=len(record.pages)) if record.error else cls._of_copy(record)

    @classmethod
    def _of_page(cls, page: Page) -> "Tally":
        boxes, flagged = page.checkboxes, sum(box.needs_review for box in page.checkboxes)
        return cls(
            pages=1,
            boxes=len(boxes),
            flagged=flagged,
            flagged_pages=int(page.needs_review and not flagged),
            flagged_questions=sum(question.needs_review for question in page.questions),
            pages_without_text=int(bool(boxes) and not any(box.caption or box.question or box.field for box in boxes)),
        )

    @classmethod
    def _of_copy(cls, copy: "Copy") -> "Tally":
        return cls(
            copies=1,
            doubtful_copies=int(copy.needs_review),
            cells=len(copy.answers),
            doubtful_cells=len(copy.to_check()),
            missing_cells=sum(name not in copy.places for name in copy.doubtful),
        )

    @property
    def suggests_a_poor_reference(self) -> bool:
        rows = self.copies + self.refused_pages
        doubtful = (self.doubtful_cells - self.missing_cells) / max(self.cells - self.missing_cells, 1)
        return rows >= MIN_ROWS_TO_RATE and max(self.refused_pages / rows, doubtful) >= POOR_REFERENCE_SHARE

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    def __str__(self) -> str:
        files, failed = count_of(self.files, "file"), f"{self.failed:,} failed"
        if self.copies or self.refused_pages:
            copies, cells = count_of(self.copies, "copy", "copies"), count_of(self.cells, "cell")
            where = f" in {count_of(self.doubtful_copies, 'copy', 'copies')}" * bool(self.doubtful_copies)
            refused = f"{count_of(self.refused_pages, 'page')} refused"
            return f"{files}, {copies}, {cells}, {self.doubtful_cells:,} to check{where}, {refused}, {failed}"
        flagged = f"{self.flagged:,}"
        if self.flagged_pages:
            flagged = f"{count_of(self.flagged, 'box', 'boxes')} and " * bool(self.flagged)
            flagged += count_of(self.flagged_pages, "page")
        pages, boxes = count_of(self.pages, "page"), count_of(self.boxes, "box", "boxes")
        line = f"{files}, {pages}, {boxes}, {flagged} flagged, {failed}"
        return f"{line}; {count_of(self.flagged_questions, 'question')} to check" if self.flagged_questions else line


def count_of(count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 file" and "1,200 files"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
