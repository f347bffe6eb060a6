"""The record of which files an output holds, from which `--resume` goes on.

It is JSON Lines. A run is a header, a line for each file, and FINISHED once its results are in the output. There are at
most two: the one that the output holds, and the one in progress.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from omrkit.batch.identity import FileIdentity
from omrkit.batch.tally import Tally
from omrkit.errors import UsageError
from omrkit.files import atomic_write

FORMAT = 2
FINISHED = "finished"


@dataclass(slots=True)
class JournalEntry:
    """One finished file. A line of the journal lists these fields in order."""

    identity: FileIdentity
    source: str
    error: str | None
    tally: Tally
    retries: str | None = None
    """The source of the failure whose place this result takes."""
    end: int = 0
    """The length of the unfinished output after this file."""
    checksum: int = 0
    """The CRC-32 of what this file added to it."""

    @classmethod
    def from_list(cls, values: list[Any]) -> Self:
        identity, source, error, tally, retries, end, checksum = values
        return cls(FileIdentity(*identity), source, error, Tally(*tally), retries, int(end), checksum)


@dataclass
class JournalRun:
    options: dict[str, Any]
    """Those that decide the results."""
    adds: bool = False
    """Whether it adds to the output, as opposed to replacing it."""
    entries: list[JournalEntry] = field(default_factory=list)
    finished: bool = False

    def lines(self) -> Iterator[object]:
        yield {"format": FORMAT, "options": self.options, "adds": self.adds}
        yield from map(astuple, self.entries)
        if self.finished:
            yield FINISHED

    def is_intact_in(self, part: Path) -> bool:
        return bool(self.entries) and self._first_change(part) is None

    def verified_against(self, part: Path) -> Self:
        """The run up to the first file whose results in `part` a power cut has torn. Raises UsageError for an edit."""
        if (change := self._first_change(part)) is None:
            return self
        index, found, length = change
        if found and b"\0" not in found and (len(found) == length or found.endswith((b"\n", b"}"))):
            raise UsageError(
                f"{part} has been edited, and going on would undo that: "
                "take the edit back, or move the file away to have its inputs read again"
            )
        return replace(self, entries=self.entries[:index])

    def _first_change(self, part: Path) -> tuple[int, bytes, int] | None:
        """The index of the first entry whose bytes differ, the bytes that are there, and how many were written."""
        with part.open("rb") as file:
            for index, entry in enumerate(self.entries):
                found = file.read(length := entry.end - file.tell())
                if zlib.crc32(found) != entry.checksum:
                    return index, found, length
        return None


class Journal:
    """The hidden file beside an output. Use it only while the output is locked."""

    def __init__(self, output: Path) -> None:
        self._output = output
        self.path = output.with_name(f".{output.name}.resume")

    def read(self) -> list[JournalRun]:
        """The runs, up to the first line that a kill, a full disk or a power cut has spoilt."""
        runs: list[JournalRun] = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            try:
                value = json.loads(line)
                if isinstance(value, dict) and value["format"] != FORMAT:
                    return []  # so the output is one without a journal, which is never added to
                if isinstance(value, dict):
                    runs.append(JournalRun(dict(value["options"]), value["adds"]))
                elif value == FINISHED:
                    runs[-1].finished = True
                else:
                    runs[-1].entries.append(JournalEntry.from_list(value))
            except (ValueError, LookupError, TypeError):
                break
        return runs

    def rewrite(self, runs: Iterable[JournalRun]) -> None:
        with atomic_write(self.path, like=self._output) as file:  # it names the files
            file.writelines(_line(value) for run in runs for value in run.lines())
            file.flush()
            os.fsync(file.fileno())

    def record(self, entry: JournalEntry) -> None:
        self._append(astuple(entry))

    def finish(self) -> None:
        self._append(FINISHED, sync=True)

    def check_options(self, run: JournalRun, options: dict[str, Any]) -> None:
        """Raise UsageError unless `run` was begun with these options."""
        changed = [name for name, value in json.loads(json.dumps(options)).items() if run.options.get(name) != value]
        if changed:
            raise UsageError(
                f"{self._output} cannot be resumed, because it was begun with another {' and '.join(changed)}: "
                "go on with the same, or choose another output"
            )

    def _append(self, value: object, sync: bool = False) -> None:
        with self.path.open("ab") as file:
            file.write(_line(value))
            file.flush()
            if sync:
                os.fsync(file.fileno())


def without_retried(entries: Iterable[JournalEntry]) -> list[JournalEntry]:
    """The entries, without the failures that a later try has replaced."""
    kept: dict[int, JournalEntry] = {}
    failures: dict[str | None, list[int]] = {}
    for index, entry in enumerate(entries):
        if failures.get(entry.retries):
            del kept[failures[entry.retries].pop(0)]
        if entry.error is not None:
            failures.setdefault(entry.source, []).append(index)
        kept[index] = entry
    return list(kept.values())


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
