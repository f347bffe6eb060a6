"""Hands each file's outcome to the text output, the dataset and the review."""

import hashlib
import json
import os
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from omrkit import __version__
from omrkit.batch.destination import Destination, is_stream, to_file, to_stream
from omrkit.batch.job import Job, Outcome
from omrkit.batch.options import Options
from omrkit.batch.tally import Tally
from omrkit.files import make_folder
from omrkit.output.text import TextFormat
from omrkit.results import ROW_KEYS, Document

if TYPE_CHECKING:
    from omrkit.datasets.coco_writer import CocoWriter
    from omrkit.output.review import Review
    from omrkit.template.copies import Copy


class Outputs:
    """Every output is opened on entry, so that one that cannot be written is known before any work is done."""

    def __init__(self, job: Job, options: Options) -> None:
        self._job, self._options = job, options
        self._dataset: CocoWriter | None = None
        self._review: Review | None = None
        columns: tuple[str, ...] = ROW_KEYS
        if job.reference:
            from omrkit.template.copies import LEADING_COLUMNS

            columns = (*LEADING_COLUMNS, *job.reference.columns)
        self._format = TextFormat(options.chosen_format, columns)

    def __enter__(self) -> Self:
        options = self._options
        with ExitStack() as stack:
            if options.annotate:
                make_folder(options.annotate)
            if options.review:
                from omrkit.output.review import Review

                self._review = Review(options.review)
                stack.push(self._finish_review)  # last, so that its failure costs no other output
            if options.dataset:
                from omrkit.datasets.coco_writer import CocoWriter

                self._dataset = CocoWriter(options.dataset)
                stack.callback(self._finish_dataset)
            self._text = stack.enter_context(self._open_text())
            self.done = self._text.done
            self._head = "" if self._text.length else self._format.head(self._text.starts_a_file)
            stack.push(self._finish_text)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *problem: Any) -> None:
        self._stack.__exit__(*problem)

    @property
    def tally(self) -> Tally:
        return self._text.tally

    def check_room(self, pages: int) -> None:
        if self._review:
            self._review.check_room(pages)

    def add(self, outcome: Outcome, key: str) -> None:
        result, copies = outcome.result, self._copies(outcome)
        pictures = outcome.pictures
        if self._dataset and isinstance(result, Document):
            from omrkit.output.dataset import add_to_dataset

            pictures = add_to_dataset(self._dataset, result, pictures)
        if self._review:
            self._review.add(result, pictures)
        if not self._dataset:
            self._text.write([self._head])
            self._head = ""
            for index, record in enumerate(copies or [result]):
                self._text.write(self._format.entry(record, first=not (index or self.tally.files)))
        self._text.finish_file(key, Tally.of(result, copies))

    def _copies(self, outcome: Outcome) -> "list[Copy]":
        reference, result = self._job.reference, outcome.result
        if reference is None:
            return []
        if result.error is not None:
            return [reference.failed(result.source, result.error)]
        return reference.copies(result.source, outcome.matches)

    def _open_text(self) -> AbstractContextManager[Destination]:
        path = None if self._dataset else self._options.output
        if path is None or is_stream(path):
            return to_stream(path)
        return to_file(path, self._what_decides_results(), resume=self._options.resume)

    def _what_decides_results(self) -> dict[str, Any]:
        """By the names that a refusal to resume gives them. The password itself is never stored."""
        job, options = self._job, self._options
        like = options.like and Path(options.like).is_file() and _digest(Path(options.like).read_bytes())
        return {
            "version of omrkit": __version__,
            "model": job.model.sha256,
            "--threshold": job.model.threshold,
            "--format": self._format.name,
            "--pages": job.pages and _digest(json.dumps(job.pages).encode()),
            "--password": bool(job.password),
            "--like": like,
            "--annotate": options.annotate and os.path.realpath(options.annotate),
        } | {f"--{name}": job.settings[name] for name in ("ocr", "renderer", "classes")}

    def _finish_text(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            lacks_captions = self.tally.pages_without_captions and not (
                self._job.settings["ocr"] or self._job.reference
            )
            self._text.write([self._format.tail(bool(lacks_captions))])

    def _finish_dataset(self) -> None:
        if self._dataset and self.tally.pages:  # after an error too: the pages that are there are whole
            self._dataset.close()

    def _finish_review(self, error: type[BaseException] | None, *_: object) -> None:
        if self._review and error is None and self.tally.pages:
            self._review.write()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
