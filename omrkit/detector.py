"""A source in, a Document out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from omrkit.errors import UsageError
from omrkit.inference.findings import PageFindings
from omrkit.inference.locate import find_boxes
from omrkit.inference.model import Model, available_cores
from omrkit.questions.attach import build_page
from omrkit.reading import PagePicture, Source, SourceFile, SourcePage, open_source
from omrkit.reading.opening import check_renderer
from omrkit.results import Document, ModelInfo, Page, Result

T = TypeVar("T")

MAX_PAGES_AT_ONCE = 8  # each holds its pixels and the network's; beyond this, PDFium's lock is the limit anyway
# Once glibc has freed a block this large, it reuses smaller ones and stops returning them to the system. Without that,
# each page's buffers come fresh from the kernel, which costs a tenth of the page's time.
RECYCLED_BYTES = 16_000_000


class Detector:
    """Finds checkboxes and reads their state. It is safe to share between threads, and can be pickled.

    `model` is an exported ONNX file, or None for the bundled one. `threshold` is the probability from which a box is
    reported; by default the model's own. `device` is "cpu", "cuda" or "cuda:N". With `ocr`, captions are read from
    pages that have no text. `renderer` draws PDFs: "pdfium" or "poppler". `classes` gives the state of each class, for
    a model that does not say. `threads` is how many cores to use; by default all that the process may.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threshold: float | None = None,
        device: str = "cpu",
        ocr: bool = False,
        renderer: str = "pdfium",
        classes: str | Sequence[str] | None = None,
        threads: int | None = None,
    ) -> None:
        if threshold is not None and not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
            raise UsageError(f"the threshold is a probability above 0 and at most 1, not {threshold!r}")
        if threads is not None and not (isinstance(threads, int) and threads >= 1):
            raise UsageError(f"threads is a whole number from 1, not {threads!r}")
        check_renderer(renderer)
        np.empty(RECYCLED_BYTES, np.uint8)
        self.ocr, self.renderer = ocr, renderer
        self.threads = threads or available_cores()
        self.model = Model(model, device, self.threads, classes)
        self._ocr_models = None
        if ocr:
            from omrkit.text.ocr_models import OcrModels

            self._ocr_models = OcrModels(device, self.threads)
        self.threshold = self.model.contract.threshold if threshold is None else float(threshold)
        path = None if model is None else self.model.path
        self._arguments = {"model": path, "device": device, "ocr": ocr, "classes": classes, "threads": threads}

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that make the same detector again, as in another process."""
        threshold = None if self.threshold == self.model.contract.threshold else self.threshold
        return self._arguments | {"threshold": threshold, "renderer": self.renderer}

    def __getstate__(self) -> dict[str, Any]:
        return self.settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        Detector.__init__(self, **settings)

    def __repr__(self) -> str:
        return f"Detector({self.model.name!r}, threshold={self.threshold}, device={self.model.device!r})"

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(self.model.name, self.model.sha256, self.threshold)

    def detect(self, source: Source, *, pages: Iterable[int] | None = None, password: str | None = None) -> Document:
        """Read a path, bytes, a binary file, a PIL image, a list of them (pages), or a grey or RGB uint8 array.

        `pages` count from 1. The work is done in this process. Raises ReadError for a file that cannot be read.
        """
        with open_source(source, password, self.renderer) as file:
            found = tuple(
                replace(page, picture=PagePicture(file.content, page.number, password, self.renderer))
                for page in self.map_pages(self.read_page, file, pages)
            )
            return Document(file.name, self.info, found)

    def detect_many(
        self,
        sources: Iterable[Source],
        *,
        pages: Iterable[int] | None = None,
        password: str | None = None,
        jobs: int | None = None,
        time_limit: float | None = None,
    ) -> Iterator[Result]:
        """A result for each source, lazily and in order, from `jobs` worker processes; by default one a core.

        A file that cannot be read, crashes its worker or takes over `time_limit` seconds on a page gives a Failure.
        """
        from omrkit.batch.many import detect_many

        return detect_many(self, sources, pages=pages, password=password, jobs=jobs, time_limit=time_limit)

    def read_page(self, page: SourcePage) -> Page:
        """Read one page of a file from `omrkit.reading.open_source`."""
        return self.page_from(page, find_boxes(page, self.model, self.threshold))

    def page_from(self, page: SourcePage, findings: PageFindings, *, ocr: bool = True) -> Page:
        """The result for a page on which the boxes have been found. `ocr=False` saves reading its picture."""
        return build_page(page, findings, self._ocr_models if ocr else None)

    def map_pages(
        self, work: Callable[[SourcePage], T], file: SourceFile, pages: Iterable[int] | None = None
    ) -> Iterator[T]:
        """Do some work on each chosen page, a page a thread, and give the results in order.

        Decoding and the network both release the GIL, so threads keep every core busy.
        """

        def on_page(number: int) -> T:
            with file.page(number) as page:
                return work(page)

        numbers = file.select(pages)
        at_once = min(self.threads, len(numbers), MAX_PAGES_AT_ONCE)
        if at_once == 1:
            yield from map(on_page, numbers)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(at_once, "omrkit") as pool:
            yield from pool.map(on_page, numbers)  # an error cancels the pages that have not begun
