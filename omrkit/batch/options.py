"""What a run of `detect-forms` is asked to do, and the calls that are refused before any work begins."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from omrkit.batch.inputs import STANDARD_INPUT, is_form
from omrkit.batch.many import check_limits
from omrkit.batch.record_writer import is_stream
from omrkit.batch.storage import is_remote
from omrkit.errors import UsageError
from omrkit.files import writing

if TYPE_CHECKING:
    from omrkit.template.columns import ColumnKind

FORMATS_BY_SUFFIX = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".md": "markdown",
    ".markdown": "markdown",
}


@dataclass(frozen=True)
class BatchOptions:
    """The command's options, under the same names, except those that make the detector."""

    format: str | None = None
    output: Path | None = None
    pages: tuple[int, ...] | None = None
    password: str | None = field(default=None, repr=False)
    annotate: Path | None = None
    like: str | None = None
    columns: "ColumnKind" = "boxes"
    review: Path | None = None
    jobs: int | None = None
    time_limit: float | None = None
    resume: bool = False
    ray: str | None = None

    @property
    def chosen_format(self) -> str:
        return self.format or FORMATS_BY_SUFFIX.get(self.output.suffix.lower() if self.output else "", "table")

    @property
    def dataset(self) -> Path | None:
        """The folder of `--format coco`, or None for another format."""
        return self.output if self.chosen_format == "coco" else None

    def check(self, given: Sequence[str], model: Path | None = None) -> None:
        """Raise UsageError if the options clash, or if an output would replace a form, an input or `model`."""
        check_limits(self.jobs, self.time_limit)
        coco = self.chosen_format == "coco"
        refusals = {
            "--format coco writes a folder: name it with -o DIR": coco and not self.output,
            "--format xlsx writes a file: name it with -o FILE.xlsx": (
                self.chosen_format == "xlsx" and is_stream(self.output)
            ),
            "--like gives rows, not a dataset: use it with another --format": coco and self.like,
            "--resume needs the results in a file: repeat the first command, with its -o FILE": (
                self.resume and is_stream(self.output)
            ),
            "--resume cannot go on with a dataset or a review: use it with another format, alone": (
                self.resume and (coco or self.review)
            ),
            "--resume cannot tell what standard input held before: pass a file": (
                self.resume and STANDARD_INPUT in given
            ),
            "only --ray reads object storage: add --ray local, or download the files": (
                not self.ray and any(map(is_remote, given))
            ),
            "standard input can be read only once: give - once": given.count(STANDARD_INPUT) > 1,
            "--review writes a web page, and never replaces results: give it a name that ends in .html": (
                self.review and self.review.suffix.lower() in FORMATS_BY_SUFFIX
            ),
            "-o and --review name the same file: give each its own": (
                self.output and self.review and os.path.realpath(self.output) == os.path.realpath(self.review)
            ),
        }
        for message, applies in refusals.items():
            if applies:
                raise UsageError(message)
        suffix = self.output.suffix.lower() if self.output else ""
        if suffix in (".xls", ".ods") or (suffix == ".xlsx" and self.chosen_format != "xlsx"):
            raise UsageError(f"{self.output} would not be such a workbook: write a .xlsx file, with no other --format")
        for path in (None if coco else self.output, self.review):
            with writing(path):
                if path and not is_stream(path):
                    _check_replaceable(path, [*given, self.like or "", model or ""])


def _check_replaceable(path: Path, inputs: Sequence[str | Path]) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder: name a file in it")
    if is_form(path):  # also what `-o *.pdf` comes to
        raise UsageError(f"{path} is a PDF or an image, which results never replace: choose another name")
    for name in inputs if path.exists() else ():
        with suppress(OSError):
            if path.samefile(name):
                raise UsageError(f"{path} is an input, which results never replace: choose another name")
