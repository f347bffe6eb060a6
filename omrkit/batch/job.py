"""What a batch does to each file, in steps that any worker can take."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from PIL.Image import DecompressionBombWarning

from omrkit.detector import Detector
from omrkit.errors import ModelError, ReadError
from omrkit.reading import Source, SourceFile, open_source, source_name
from omrkit.reading.decoding import decoding
from omrkit.reading.opening import load_content
from omrkit.reading.page import Content
from omrkit.results import Failure, ModelInfo, Page, Result

if TYPE_CHECKING:
    from omrkit.output.annotating import Annotator, MarkedCopy
    from omrkit.output.pictures import SavedPicture
    from omrkit.template.matching import PageMatch
    from omrkit.template.reference import Reference

PAGE_TIME_LIMIT = 45.0  # seconds a page: so long that only a hang or a huge model reaches it


@dataclass(frozen=True, eq=False)
class BatchInput:
    """One file of a batch, in a form that can be sent to another process."""

    name: str
    content: Content

    @classmethod
    def of(cls, source: Source, name: str | None = None) -> "BatchInput | Failure":
        name = name or source_name(source)
        try:
            content = load_content(source, name)
            if isinstance(content, tuple):  # the caller may close or reuse an image as soon as it has handed it over
                with decoding(name, "image"):
                    content = deepcopy(content)
        except ReadError as problem:
            return Failure(name, str(problem))
        return cls(name, content)


@dataclass(frozen=True, eq=False)
class PageOutcome:
    page: Page
    picture: "SavedPicture | None" = None
    match: "PageMatch | None" = None
    """What the reference form, if there is one, made of the page."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class FileOutcome:
    result: Result
    """A Document's pages are a `PageSpool`, so go through them one at a time."""
    pictures: "Sequence[SavedPicture]" = ()
    matches: "Sequence[PageMatch]" = ()
    content: Content | None = None
    """What was read, from which a page can be drawn again."""
    notes: Sequence[str] = ()
    """For standard error."""


@dataclass(frozen=True, eq=False)
class Job:
    """What every worker of a batch needs to know."""

    settings: dict[str, Any]
    """The detector's arguments."""
    model: ModelInfo
    pages: tuple[int, ...] | None = None
    password: str | None = field(default=None, repr=False)
    time_limit: float = PAGE_TIME_LIMIT
    reference: "Reference | None" = None
    annotator: "Annotator | None" = None
    pictures: bool = False
    """Whether a picture of each page is wanted."""


class StepRunner:
    """Lives in a worker, where it holds the model and one open file."""

    _input: BatchInput
    _file: SourceFile | None = None
    _copy: "MarkedCopy | None" = None

    def __init__(self, job: Job, detector: Detector | None = None) -> None:
        warnings.simplefilter("ignore", DecompressionBombWarning)  # omrkit has its own limit, above Pillow's warning
        self._job = job
        self._detector = detector or Detector(**{**job.settings, "threads": 1})
        if self._detector.info != job.model:
            raise ModelError(f"a worker found another model at {self._detector.model.path} than the batch began with")

    def __call__(self, item: BatchInput | None, step: str, *arguments: Any) -> Any:
        """Call the method named `step` on the file of `item`, or for None on the same file as last time."""
        if item:
            if self._file:
                self._file.close()
            self._input, self._file = item, None
        if self._file is None:
            job, item = self._job, self._input
            self._file = open_source(item.content, job.password, self._detector.renderer, name=item.name)
            self._copy = job.annotator.copy_of(self._file) if job.annotator else None
        return getattr(self, step)(self._file, *arguments)

    def count(self, file: SourceFile) -> list[int]:
        """The numbers of the pages to read."""
        return file.select(self._job.pages)

    def read(self, file: SourceFile, number: int) -> PageOutcome:
        job, match, picture, notes = self._job, None, None, []
        with file.page(number) as source_page:
            if job.reference:
                match = job.reference.read_page(source_page, self._detector)
            page = match.page if match else self._detector.read_page(source_page)
            if page.damage:
                notes.append(f"{file.name} is damaged on page {number}, so its boxes are flagged: {page.damage}")
            if self._copy and page.unit == "px":
                notes += self._copy.save_overlay(source_page, page)
            if job.pictures:
                from omrkit.output.pictures import save_picture

                picture = save_picture(source_page)
        return PageOutcome(page, picture, match, tuple(notes))

    def annotate(self, file: SourceFile, pages: Sequence[Page]) -> list[str]:
        """Save a PDF's marked copy, and give the lines to tell the user."""
        assert self._copy
        return self._copy.save_pdf(self._job.password, pages)
