"""Hands each file's outcome to the text output, the dataset and the review."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from omrkit import __version__
from omrkit.batch.identity import FileIdentity
from omrkit.batch.job import FileOutcome, Job
from omrkit.batch.options import BatchOptions
from omrkit.batch.progress import print_message
from omrkit.batch.record_writer import RecordWriter, is_stream, stream_writer
from omrkit.batch.tally import Tally
from omrkit.files import digest_of, make_folder
from omrkit.output.missed_boxes import MissedBoxes
from omrkit.output.rows import Record
from omrkit.output.text import TextFormat
from omrkit.results import ROW_KEYS, Document, Failure

if TYPE_CHECKING:
    from omrkit.batch.output_file import OutputFile
    from omrkit.datasets.coco_writer import CocoWriter
    from omrkit.output.review import Review
    from omrkit.template.copies import Copy


class Outputs:
    """Every output is opened on entry, so that one that cannot be written is known before any work is done."""

    def __init__(self, job: Job, options: BatchOptions, *, is_batch: bool) -> None:
        """A batch leaves a journal beside its output."""
        self._job, self._options, self._is_batch = job, options, is_batch
        self._dataset: CocoWriter | None = None
        self._review: Review | None = None
        self._stream: RecordWriter | None = None
        self._file: OutputFile | None = None
        self.tally = Tally()
        self.missed_boxes = MissedBoxes()

    def __enter__(self) -> Self:
        options, reference = self._options, self._job.reference
        with ExitStack() as stack:
            if options.annotate:
                make_folder(options.annotate)
            if options.review:
                from omrkit.output.review import Review

                self._review = stack.enter_context(closing(Review(options.review, reference, options.columns)))
                stack.push(self._finish_review)  # last, so that its failure costs no other output
            headings = reference.form.headings(options.columns) if reference else ROW_KEYS
            text = TextFormat(options.chosen_format, headings, options.columns)
            if options.dataset:
                from omrkit.datasets.coco_writer import CocoWriter

                self._dataset = CocoWriter(options.dataset)
                stack.callback(self._finish_dataset)
            elif options.output is None or is_stream(options.output):
                self._stream = stack.enter_context(stream_writer(options.output, text))
            else:
                from omrkit.batch.output_file import OutputFile

                self._file = OutputFile(options.output, text, self._settings_of_results(options.output))
                keep_journal = self._is_batch or options.resume
                stack.enter_context(self._file.opened(resume=options.resume, keep_journal=keep_journal))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *problem: Any) -> None:
        self._stack.__exit__(*problem)

    def to_read(self, found: Iterable[str | Failure]) -> Iterator[str | Failure]:
        """The inputs that are still to be read, whose outcomes `add` takes in this order. `tally` counts the others."""
        if not self._file:
            return iter(found)
        tasks, self.tally = self._file.remaining_tasks(found)
        tasks, self._unwritten = tee(tasks)
        return (task.item for task in tasks)

    def check_room(self, pages: int) -> None:
        """Raise UsageError if a file of so many pages would not fit in the review."""
        if self._review:
            self._review.check_room(pages)

    def add(self, outcome: FileOutcome) -> None:
        result, copies = outcome.result, self._copies(outcome)
        records: list[Record] = [*copies] or [result]
        tally = Tally.of(records)
        if self._dataset and isinstance(result, Document):
            from omrkit.output.dataset import add_to_dataset

            add_to_dataset(self._dataset, result, outcome.pictures)
        if self._review:
            self._review.add(result, outcome.pictures, copies)
        if self._stream:
            self._stream.add(records)
        if self._file:
            self._file.add(next(self._unwritten), result, records, tally)
        self.tally += tally
        self.missed_boxes.add(copies)

    def _copies(self, outcome: FileOutcome) -> "list[Copy]":
        reference, result = self._job.reference, outcome.result
        if reference is None:
            return []
        if result.error is not None:
            return [reference.failed(result.source, result.error)]
        return reference.copies(result.source, outcome.matches)

    def _settings_of_results(self, output: Path) -> dict[str, Any]:
        """The settings that may not change on resuming, by the names that a refusal gives them."""
        job, options = self._job, self._options
        return {
            "version of omrkit": __version__,
            "model": job.model.sha256,
            "--threshold": job.model.threshold,
            "--format": options.chosen_format,
            "--columns": options.columns,
            "--pages": job.pages and digest_of(json.dumps(job.pages).encode()),
            "--like": options.like and FileIdentity.of(options.like, output.parent).digest,
            "--annotate": options.annotate and FileIdentity.of(os.fspath(options.annotate), output.parent).path,
        } | {f"--{name}": job.settings[name] for name in ("ocr", "renderer", "classes")}

    def _finish_dataset(self) -> None:
        if self._dataset and self.tally.pages:  # after an error too: the pages that are there are whole
            self._dataset.close()

    def _finish_review(self, error: type[BaseException] | None, *_: object) -> None:
        assert self._review
        has_results = self.tally.files > self.tally.failed
        if error is None and (has_results or not self._review.path.exists()):
            self._review.write()
        elif self._review.path.exists():  # a browser may hold someone's corrections to it
            cause = "" if error else ": no file could be read"
            print_message(f"{self._review.path} is left as an earlier run wrote it{cause}")
