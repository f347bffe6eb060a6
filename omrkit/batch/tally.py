"""The counts on a batch's last line."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from omrkit.results import Checkbox, Failure, Result

if TYPE_CHECKING:
    from omrkit.template.copies import Copy


@dataclass(frozen=True)
class Tally:
    files: int = 0
    failed: int = 0
    pages: int = 0
    boxes: int = 0
    flagged: int = 0
    pages_without_captions: int = 0
    copies: int = 0
    doubtful_copies: int = 0

    @classmethod
    def of(cls, result: Result, copies: "Sequence[Copy]") -> "Tally":
        if isinstance(result, Failure):
            return cls(files=1, failed=1)
        whole = cls(files=1, copies=len(copies), doubtful_copies=sum(copy.needs_review for copy in copies))
        return sum((cls._of_page(page.checkboxes) for page in result.pages), whole)

    @classmethod
    def _of_page(cls, boxes: Sequence[Checkbox]) -> "Tally":
        return cls(
            pages=1,
            boxes=len(boxes),
            flagged=sum(box.needs_review for box in boxes),
            pages_without_captions=int(bool(boxes) and not any(box.caption for box in boxes)),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        counts = [counted(self.files, "file"), counted(self.pages, "page"), counted(self.boxes, "box", "boxes")]
        line = f"{', '.join(counts)}, {self.flagged:,} flagged, {self.failed:,} failed"
        return f"{line}; {counted(self.copies, 'row')}, {self.doubtful_copies:,} to review" if self.copies else line


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
