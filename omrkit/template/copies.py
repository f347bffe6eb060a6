"""One filled copy of a reference form: a row of the table that `--like` writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

FORMAT = 1
LEADING_COLUMNS = ("source", "pages", "needs_review", "error")


@dataclass(frozen=True)
class Copy:
    """The answers on one copy of a form, or pages that are no copy of it, with the reason in `error`."""

    source: str
    pages: tuple[int, ...]
    """The pages of the file that make up this copy, in the order of the reference's pages."""
    answers: Mapping[str, bool | None]
    """Whether each box of the reference is checked, by column name and in column order. None where unknown."""
    doubtful: tuple[str, ...] = ()
    """The columns that a person should check: those without an answer, and those with an unsure one."""
    error: str | None = None

    @property
    def needs_review(self) -> bool:
        return bool(self.doubtful or self.error)

    def to_row(self) -> dict[str, Any]:
        """The leading columns, then 1, 0 or None for each box: a row for a CSV file or a DataFrame."""
        leading = (self.source, " ".join(map(str, self.pages)), self.needs_review, self.error)
        cells = {name: None if checked is None else int(checked) for name, checked in self.answers.items()}
        return dict(zip(LEADING_COLUMNS, leading, strict=True)) | cells

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        return {
            "format": FORMAT,
            "source": self.source,
            "pages": list(self.pages),
            "needs_review": self.needs_review,
            "error": self.error,
            "answers": dict(self.answers),
            "doubtful": list(self.doubtful),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Copy":
        return cls(data["source"], tuple(data["pages"]), dict(data["answers"]), tuple(data["doubtful"]), data["error"])
