"""Saved results as the command's input: they are written in another format, with no detection."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from json import detect_encoding
from pathlib import Path
from typing import TYPE_CHECKING

from omrkit.batch.inputs import STANDARD_INPUT
from omrkit.batch.options import BatchOptions
from omrkit.batch.progress import print_message
from omrkit.batch.record_writer import RecordWriter, is_stream, stream_writer
from omrkit.batch.tally import Tally
from omrkit.errors import ReadError, UsageError
from omrkit.files import atomic_write, locked
from omrkit.output.rows import Record
from omrkit.output.saved import json_records, load_record
from omrkit.output.text import TextFormat
from omrkit.results import ROW_KEYS, Result

if TYPE_CHECKING:
    from omrkit.template.columns import ColumnKind


def convert(given: Sequence[str], options: BatchOptions) -> None:
    """Write the saved results in the files `given` to the output of `options`, which have been checked."""
    for name in ("annotate", "review", "dataset", "pages", "resume", "ray"):
        if getattr(options, name):
            option = "--format coco" if name == "dataset" else f"--{name}"
            raise UsageError(f"{option} needs the forms themselves, and {given[0]} holds saved results: leave it out")
    records = [record for name in given for record in _load(name)]
    if not records:
        raise ReadError(f"there is no result in {', '.join(given)}")
    text = TextFormat(options.chosen_format, _headings(records, options), options.columns)
    if options.like:
        print_message("--like changes nothing here: a saved table keeps its own columns")
    _write(records, text, options.output)
    print_message(str(sum((Tally.of(own) for _, own in groupby(records, lambda record: record.source)), Tally())))


def _load(name: str) -> Iterator[Record]:
    try:
        data = sys.stdin.buffer.read() if name == STANDARD_INPUT else Path(name).read_bytes()
        for value, _ in json_records(data.decode(detect_encoding(data))):  # PowerShell's > writes UTF-16
            yield load_record(value)
    except OSError as problem:
        raise ReadError(f"{name} cannot be read: {problem.strerror}") from problem
    except UnicodeError as problem:
        raise ReadError(f"{name} cannot be read as saved results: save it as UTF-8") from problem
    except ReadError as problem:
        raise ReadError(f"{name} cannot be read as saved results: {problem}") from problem


def _headings(records: Sequence[Record], options: BatchOptions) -> Sequence[str]:
    """The columns that all the records share. Raises UsageError if they differ."""
    if all(isinstance(record, Result) for record in records):
        if options.like or options.columns != "boxes":
            raise UsageError(
                "these results were saved without --like, so they are no table: read the forms with --like"
            )
        return ROW_KEYS
    if options.chosen_format != "xlsx":
        return _table_headings(records, options.columns)
    _table_headings(records, "questions")  # a workbook has that sheet too
    return _table_headings(records, "boxes")


def _table_headings(records: Sequence[Record], columns: "ColumnKind") -> Sequence[str]:
    tables = {() if isinstance(record, Result) else tuple(record.to_row(columns)) for record in records}
    if len(tables) > 1:
        raise UsageError("the saved results are not all of one form, with the same columns: convert each alone")
    return tables.pop()


def _write(records: Sequence[Record], text: TextFormat, path: Path | None) -> None:
    if path is None or is_stream(path):
        with stream_writer(path, text) as stream:
            stream.add(records)
        return
    with locked(path.resolve(), wait=False):  # only to refuse, rather than wait for, a batch that is writing it
        pass
    with atomic_write(path) as file:
        if text.name == "xlsx":
            from omrkit.output.workbook import write_workbook

            write_workbook(records, file)
        else:
            writer = RecordWriter(path, file, text)
            writer.add(records)
            writer.finish()
