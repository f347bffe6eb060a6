"""A reference form, against which filled copies are read into the columns of one table.

reference = Reference.load("blank.pdf", detector)    # or its result JSON; it can be pickled for workers
for copy in reference.read("stack.pdf", detector):   # raises ReadError; reference.failed(...) is that file's row
    copy.to_row()                                    # keys: copies.LEADING_COLUMNS + reference.columns
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from omrkit.answers.copies import Copy


@dataclass(frozen=True, eq=False)
class Reference:
    columns: tuple[str, ...]

    @classmethod
    def load(cls, form: Any, detector: Any, *, password: str | None = None) -> Self:
        """From anything that `Detector.detect` takes, a Document, or the path of a result JSON. Raises UsageError."""
        raise NotImplementedError

    def read(
        self, source: Any, detector: Any, *, pages: Iterable[int] | None = None, password: str | None = None
    ) -> list[Copy]:
        """The copies in one file, in order. A page of another form gives a Copy with an `error`."""
        raise NotImplementedError

    def failed(self, source: str, error: str) -> Copy:
        """The row of a file that could not be read."""
        return Copy(source, (), dict.fromkeys(self.columns), error=error)
