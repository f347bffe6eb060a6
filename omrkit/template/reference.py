"""A reference form, against which filled copies are read into the columns of one table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from omrkit.detector import Detector
from omrkit.errors import ReadError, UsageError
from omrkit.reading import Source, SourcePage, open_source
from omrkit.results import COORDINATE_DIGITS, Document
from omrkit.template.cells import UNKNOWN
from omrkit.template.columns import Form
from omrkit.template.copies import AlignedPage, Copy, Place
from omrkit.template.loading import load_reference, weakness_of
from omrkit.template.matching import PageMatch, Reading, match_page
from omrkit.template.reference_page import ReferencePage
from omrkit.template.stack import gather

MIXED = "pages are missing or out of order, so these may not all be one person's"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Reference:
    """A form whose boxes are the columns of a table. It can be pickled."""

    name: str
    form: Form
    document: Document
    """The reference's own result. Its boxes are the columns, in order."""
    pages: tuple[ReferencePage, ...]

    @classmethod
    def load(cls, form: Source | Document, detector: Detector, *, password: str | None = None) -> Self:
        """From one blank or filled copy, its Document, or the path of its result or of a table in JSON.

        A result or a table gives the boxes and their names. Copies are matched by their print if its source can still
        be read, and otherwise by their boxes alone. A poor reference is logged as a warning. Raises UsageError.
        """
        try:
            reference = cls(*load_reference(form, detector, password))
        except ReadError as problem:
            raise UsageError(f"the reference form cannot be used: {problem}") from problem
        if not reference.columns:
            raise UsageError(f"no checkbox is found in the reference form {reference.name}: give a cleaner copy of it")
        if weakness := weakness_of(reference.document):
            log.warning(
                "%s is a poor reference, as %s: check its columns, or give a blank PDF or a sharp scan",
                reference.name,
                weakness,
            )
        return reference

    @property
    def columns(self) -> tuple[str, ...]:
        """The heading of each box."""
        return tuple(column.name for column in self.form.columns)

    def read(
        self, source: Source, detector: Detector, *, pages: Iterable[int] | None = None, password: str | None = None
    ) -> list[Copy]:
        """The copies in one file, in order. Pages of another form give a Copy with an `error`. Raises ReadError."""
        with open_source(source, password, detector.renderer) as file:
            matches = detector.map_pages(partial(self.read_page, detector=detector), file, pages)
            return self.copies(file.name, list(matches))

    def read_page(self, page: SourcePage, detector: Detector) -> PageMatch:
        """The first half of `read`, for one open page. Pages may be read in any order and in any process."""
        return match_page(self.pages, page, detector)

    def copies(self, source: str, matches: Sequence[PageMatch]) -> list[Copy]:
        """The second half of `read`: a file's pages, in their order, put together."""
        stack, refused, numbers = [], [], []
        for match in matches:
            numbers.append(number := match.page.number)
            stack += [(number, part) for part in match.parts]
            if not match.parts and not match.is_blank:
                error = f"page {number} of {source} does not match any page of {self.name}"
                refused.append(self.failed(source, error, (number,)))
        needed = {index for index, page in enumerate(self.pages) if len(page.boxes)}
        copies = []
        for gathered, mixed in gather([part.keys() for _, part in stack], needed):
            own = [stack[at][0] for index, at in gathered.items() if index in needed] or [0]
            # As many refused pages as a copy has may be the end of one person's and the start of the next one's.
            mixed |= sum(min(own) < row.pages[0] < max(own) for row in refused) >= len(needed)
            readings = {index: (stack[at][0], stack[at][1][index]) for index, at in gathered.items()}
            copies.append(self._copy(source, readings, mixed))
        rows = sorted([*copies, *refused], key=lambda copy: min(copy.pages))
        return rows or [self.failed(source, f"{source} is blank", tuple(numbers))]

    def failed(self, source: str, error: str, pages: tuple[int, ...] = ()) -> Copy:
        """The row of a file, or of pages, that could not be read."""
        return Copy(source, pages, dict.fromkeys(self.columns), error=error, form=self.form)

    def _copy(self, source: str, readings: dict[int, tuple[int, Reading]], mixed: bool) -> Copy:
        """`readings` has, for each page of the reference that was found, its page number in the file and its cells."""
        cells, places, aligned = dict.fromkeys(self.columns, UNKNOWN), {}, []
        notes, questioned = [MIXED] * mixed, set(self.form.questions if mixed else ())
        for index, form_page in enumerate(self.form.pages):
            columns = [column for column in self.form.columns if column.page == form_page.number]
            if index not in readings:
                notes += [f"the form's page {form_page.number} is missing"] * bool(columns)
                continue
            number, reading = readings[index]
            aligned.append(AlignedPage(form_page.number, number, reading.transform, reading.extra_boxes))
            for column, cell, box in zip(columns, reading.cells, reading.boxes.round(COORDINATE_DIGITS), strict=True):
                cells[column.name], places[column.name] = cell, Place(number, tuple(box.tolist()))
            for note, boxes in reading.doubts.items():
                notes.append(note)
                questioned.update([columns[at].question for at in boxes] or self.form.questions)
        return Copy(
            source,
            tuple(page.page for page in aligned),
            {name: cell.checked for name, cell in cells.items()},
            tuple(c.name for c in self.form.columns if cells[c.name].doubtful or c.question in questioned),
            notes=tuple(notes),
            form=self.form,
            places=places,
            aligned=tuple(aligned),
        )
