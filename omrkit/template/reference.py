"""A reference form, against which filled copies are read into the columns of one table."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from omrkit.errors import ReadError, UsageError
from omrkit.geometry import as_boxes, overlaps
from omrkit.inference.locate import HALF_SEEN, find_boxes
from omrkit.questions.attach import whole_page
from omrkit.reading import PagePicture, Source, SourcePage, open_source
from omrkit.reading.opening import Content
from omrkit.results import Document, Page
from omrkit.template.cells import UNKNOWN, Cell, read_cells
from omrkit.template.columns import Form
from omrkit.template.copies import AlignedPage, Copy, Place
from omrkit.template.ink import Ink
from omrkit.template.placing import COPY_SIDE, Placing, ReferencePage, place
from omrkit.template.stack import gather
from omrkit.template.stored import SUFFIXES, read_result, source_beside

if TYPE_CHECKING:
    from omrkit.detector import Detector

MOST_PAGES = 60  # of a reference; each page of a copy is compared with all of them
STILL_THERE = 0.5  # the share of a result's boxes that its source must still show

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PageMatch:
    """One page of a file, read against a reference."""

    page: Page
    readings: dict[int, tuple[Placing, tuple[Cell, ...]]]
    """Its cells as each page of the reference that it may be, counted from 0. Empty for a page of another form."""
    is_blank: bool


@dataclass(frozen=True, eq=False)
class Reference:
    """A form whose boxes are the columns of a table. It can be pickled."""

    name: str
    form: Form
    document: Document
    """The reference's own result. Its boxes are the columns, in order."""
    pages: tuple[ReferencePage, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.form.columns)

    @classmethod
    def load(cls, form: Source | Document, detector: "Detector", *, password: str | None = None) -> Self:
        """From one blank or filled copy, its Document, or the path of its result JSON. Raises UsageError.

        A result gives the boxes and their names. Copies are matched by their print if its source can still be read,
        and otherwise by their boxes alone.
        """
        is_json = isinstance(form, str | os.PathLike) and Path(form).suffix.lower() in SUFFIXES
        stored = Path(form) if is_json else None  # type: ignore[arg-type]
        try:
            form = read_result(stored) if stored else form
            if isinstance(form, Document):
                _check_length(name := str(stored or form.source), len(form.pages))
                document, known = _from_result(form, stored, detector, password)
            else:
                with open_source(form, password, detector.renderer) as file:
                    _check_length(name := file.name, file.page_count)
                    read = list(detector.map_pages(partial(_learn, detector), file))
                    pages = _with_pictures([page for page, _ in read], file.content, password, detector)
                document, known = Document(name, detector.info, pages), [form_page for _, form_page in read]
        except ReadError as problem:
            raise UsageError(f"the reference form cannot be used: {problem}") from problem
        if not document.checkboxes:
            raise UsageError(f"no checkbox is found in the reference form {name}: give a cleaner copy of it")
        return cls(name, Form.of(document), document, tuple(known))

    def read(
        self, source: Source, detector: "Detector", *, pages: Iterable[int] | None = None, password: str | None = None
    ) -> list[Copy]:
        """The copies in one file, in order. Pages of another form give a Copy with an `error`. Raises ReadError."""
        with open_source(source, password, detector.renderer) as file:
            matches = detector.map_pages(partial(self.read_page, detector=detector), file, pages)
            return self.copies(file.name, list(matches))

    def read_page(self, page: SourcePage, detector: "Detector") -> PageMatch:
        """The first half of `read`, for one open page. Pages may be read in any order and in any process."""
        findings = find_boxes(page, detector.model, detector.threshold)
        found = detector.page_from(page, findings, ocr=False)
        ink = Ink.of(whole_page(page, findings.raster), COPY_SIDE)
        is_blank = ink.is_blank and not found.checkboxes
        placings = [] if is_blank else place(self.pages, found, ink)
        readings = {
            at.index: (at, read_cells(page, detector.model, self.pages[at.index], at, found.checkboxes))
            for at in placings
        }
        return PageMatch(found, readings, is_blank)

    def copies(self, source: str, matches: Sequence[PageMatch]) -> list[Copy]:
        """The second half of `read`: a file's pages, in their order, put together."""
        needed = {index for index, page in enumerate(self.pages) if len(page.boxes)}
        copies = [
            self._copy(source, {index: matches[at] for index, at in sorted(gathered.items())}, mixed)
            for gathered, mixed in gather([match.readings.keys() for match in matches], needed)
        ]
        for match in matches:
            if not match.readings and not match.is_blank:
                error = f"page {match.page.number} of {source} does not match any page of {self.name}"
                copies.append(self.failed(source, error, (match.page.number,)))
        blank = self.failed(source, f"{source} is blank", tuple(match.page.number for match in matches))
        return sorted(copies, key=lambda copy: min(copy.pages)) or [blank]

    def failed(self, source: str, error: str, pages: tuple[int, ...] = ()) -> Copy:
        """The row of a file, or of pages, that could not be read."""
        return Copy(source, pages, dict.fromkeys(self.columns), error=error, form=self.form)

    def _copy(self, source: str, matches: dict[int, PageMatch], mixed: bool) -> Copy:
        cells = [
            cell
            for index, page in enumerate(self.pages)
            for cell in (matches[index].readings[index][1] if index in matches else [UNKNOWN] * len(page.boxes))
        ]
        named = dict(zip(self.columns, cells, strict=True))
        answers = {name: cell.checked for name, cell in named.items()}
        doubtful = tuple(name for name, cell in named.items() if cell.doubtful or mixed)
        places, aligned = {}, []
        for index, match in matches.items():
            number, placing = self.form.pages[index].number, match.readings[index][0]
            names = [column.name for column in self.form.columns if column.page == number]
            boxes = placing.boxes.round(2).tolist()
            places |= {name: Place(match.page.number, tuple(box)) for name, box in zip(names, boxes, strict=True)}
            aligned.append(AlignedPage(number, match.page.number, placing.transform))
        pages = tuple(page.page for page in aligned)
        return Copy(source, pages, answers, doubtful, form=self.form, places=places, aligned=tuple(aligned))


def _with_pictures(
    pages: Iterable[Page], content: Content, password: str | None, detector: "Detector"
) -> tuple[Page, ...]:
    return tuple(
        replace(page, picture=PagePicture(content, page.number, password, detector.renderer)) for page in pages
    )


def _check_length(name: str, pages: int) -> None:
    if pages > MOST_PAGES:
        raise ReadError(f"{name} has {pages} pages, and a reference at most {MOST_PAGES}: give one copy of the form")


def _learn(detector: "Detector", page: SourcePage) -> tuple[Page, ReferencePage]:
    # A column too many is seen at once, and one too few is lost from every row unseen.
    findings = find_boxes(page, detector.model, detector.settings["threshold"] or HALF_SEEN)
    found = detector.page_from(page, findings)
    return found, ReferencePage.of(found, page, whole_page(page, findings.raster))


def _from_result(
    document: Document, stored: Path | None, detector: "Detector", password: str | None
) -> tuple[Document, list[ReferencePage]]:
    origin = document.pages[0].picture if document.pages else None
    source = getattr(origin, "content", None) or source_beside(document, stored)
    password = getattr(origin, "password", None) or password
    if source is not None:
        with suppress(ReadError, UsageError), open_source(source, password, detector.renderer) as file:
            pages = []
            for page in document.pages:
                with file.page(file.select([page.number])[0]) as shown:
                    findings = find_boxes(shown, detector.model, detector.threshold)
                    if _still_shows(detector.page_from(shown, findings, ocr=False), page):
                        pages.append(ReferencePage.of(page, shown, whole_page(shown, findings.raster)))
            if len(pages) == len(document.pages):
                pictured = _with_pictures(document.pages, file.content, password, detector)
                return Document(file.name if stored else document.source, document.model, pictured), pages
    log.warning(
        "%s is gone or has changed, so copies are matched by their boxes alone, which is less sure: "
        "keep it beside its result",
        document.source,
    )
    return document, [ReferencePage.of(page) for page in document.pages]


def _still_shows(now: Page, stored: Page) -> bool:
    before, after = (as_boxes([box.bbox for box in page.checkboxes]) for page in (stored, now))
    same_size = abs(now.width - stored.width) < 1 and abs(now.height - stored.height) < 1
    return same_size and (overlaps(before, after) > 0.3).any(1).sum() >= STILL_THERE * len(before)
