"""The file that `-o` names. A run's results gather in OUT.part, and go into OUT only when the run is complete.

With `--resume` they are added to OUT as it then stands, so neither its rows nor a person's corrections are ever lost.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from omrkit.batch.identity import FileIdentity, match_inputs
from omrkit.batch.journal import Journal, JournalEntry, JournalRun, without_retried
from omrkit.batch.record_writer import RecordWriter
from omrkit.batch.tally import Tally, count_of
from omrkit.errors import ReadError, UsageError, WriteError
from omrkit.files import create, locked, move_into_place, writing
from omrkit.output.blocks import SourceBlock, read_blocks, shown_source
from omrkit.output.rows import Record
from omrkit.output.text import TextFormat, encoded
from omrkit.results import Failure, Result


class Task(NamedTuple):
    """An input that is to be read."""

    item: str | Failure
    identity: FileIdentity
    """Taken beforehand, since a file may still be growing when it is read."""
    failure: JournalEntry | None = None
    """The entry of an earlier try that failed."""


class OutputFile:
    def __init__(self, path: Path, text: TextFormat, options: dict[str, Any]) -> None:
        """`options` are those that decide the results: a run can be resumed only with the same."""
        self._name, self._text = path, text
        self.path = Path(os.path.realpath(path))
        self._part = self.path.with_name(f"{self.path.name}.part")
        self._next = self.path.with_name(f".{self.path.name}.next")
        self._journal = Journal(self.path)
        self._committed: JournalRun | None = None
        """What OUT holds."""
        self._pending = JournalRun(options)
        """What OUT.part holds."""
        self._unfinished: JournalRun | None = None
        """What the journal said of OUT.part at the start."""
        self._foreign: set[tuple[str, bool]] = set()
        """The keys of the rows that something else has put in OUT."""

    @property
    def entries(self) -> list[JournalEntry]:
        """One for each file that the output is to hold."""
        return without_retried(self._every_entry())

    @contextmanager
    def opened(self, *, resume: bool, keep_journal: bool) -> Iterator[None]:
        """A block in which to `add` results. They go into OUT if it succeeds, and else stay in OUT.part."""
        with locked(self.path, wait=False), ExitStack() as stack:
            with writing(self._name):
                self._recover()
                self._start_or_resume(resume)
                self._save_journal()
                if not self._pending.entries:
                    create(self._part, like=self.path)
                file = self._part.open("ab")
                stack.callback(_close, file)
                file.truncate(length := self._pending.entries[-1].end if self._pending.entries else 0)
            self._writer = RecordWriter(self._name, file, self._text, length)
            try:
                yield
                with writing(self._name):
                    file.close()
                    self._finish(keep_journal)
            except BaseException as problem:
                _close(file)
                self._stop(problem)
                raise

    def remaining_tasks(self, found: Iterable[str | Failure]) -> tuple[Iterator[Task], Tally]:
        """The inputs that have no result yet or have failed, and the counts of the other results."""
        folder, entries = self.path.parent, self.entries
        tasks = (Task(item, FileIdentity.of(item if isinstance(item, str) else item.source, folder)) for item in found)
        if not entries:
            return tasks, Tally()
        inputs = list(tasks)
        failed = {index for index, entry in enumerate(entries) if entry.error}
        pairs = match_inputs([task.identity for task in inputs], [entry.identity for entry in entries], failed, folder)
        to_do = []
        for at, task in enumerate(inputs):
            if at in pairs:
                entries[pairs[at]].identity = task.identity  # it may move again
            if at not in pairs or pairs[at] in failed:
                to_do.append(task._replace(failure=entries[pairs[at]] if at in pairs else None))
        for source in (task.item for task in to_do if isinstance(task.item, str)):
            if (shown_source(self._text, source), False) in self._foreign:
                raise UsageError(
                    f"{self._name} cannot be resumed, because it has rows of {source} from another run: "
                    "delete them, or choose another output"
                )
        if to_do and self._text.name == "xlsx" and self._adds_to_rows:
            raise UsageError(
                f"{self._name} is a finished workbook, to which nothing is added: "
                f"gather a growing batch in a .jsonl file, and convert that with -o {self._name}"
            )
        with writing(self._name):
            self._save_journal()
        retried = failed.intersection(pairs.values())
        return iter(to_do), sum((entry.tally for index, entry in enumerate(entries) if index not in retried), Tally())

    def add(self, task: Task, result: Result, records: Iterable[Record], tally: Tally) -> None:
        """Append one file's records to OUT.part, and then its entry to the journal."""
        if task.failure and task.failure.error == result.error:  # its row stands
            return
        checksum = self._writer.add(records)
        retries = task.failure.source if task.failure else None
        entry = JournalEntry(task.identity, result.source, result.error, tally, retries, self._writer.length, checksum)
        with writing(self._name):
            self._journal.record(entry)
        self._pending.entries.append(entry)

    def _save_journal(self) -> None:
        self._journal.rewrite(filter(None, [self._committed, self._pending]))

    def _recover(self) -> None:
        """Read the journal, and settle a run that was killed while it replaced the output."""
        runs = self._journal.read()
        if runs and runs[-1].finished and self._next.exists():
            runs[-1].finished = False
            self._journal.rewrite(runs)
        self._next.unlink(missing_ok=True)
        self._unfinished = runs.pop() if runs and not runs[-1].finished else None
        if runs:
            last = runs[-1]
            earlier = runs[0].entries if last.adds and last is not runs[0] else []
            self._committed = JournalRun(last.options, entries=_compacted([*earlier, *last.entries]), finished=True)
            if not self._unfinished and self._part.exists() and last.is_intact_in(self._part):
                self._part.unlink()

    def _start_or_resume(self, resume: bool) -> None:
        """Choose the run to go on with. Raises UsageError where that could lose or double a row."""
        options, unfinished = self._pending.options, self._unfinished
        if self._part.exists() and not unfinished:
            raise UsageError(
                f"{self._part} is in the way, and is not from a run that can be resumed: move or delete it"
            )
        if unfinished and self._part.exists() and unfinished.entries:
            if not resume:
                raise UsageError(
                    f"{self._part} holds an unfinished run: add --resume to go on with it, or delete it to start again"
                )
            self._journal.check_options(unfinished, options)
            self._pending = unfinished.verified_against(self._part)
        elif resume:
            self._pending.adds = True
        if not self._has_content():
            self._committed = None
        elif self._pending.adds:
            if not self._committed:
                raise UsageError(
                    f"{self._name} cannot be resumed, because there is no journal of the files that it holds: "
                    "choose another output, or leave out --resume to replace it"
                )
            self._journal.check_options(self._committed, options)
            if self._text.name != "xlsx":
                self._committed.entries = self._still_in_output(self._committed.entries)

    def _still_in_output(self, entries: list[JournalEntry]) -> list[JournalEntry]:
        """The entries whose rows OUT still has. A file whose rows were deleted is read again."""
        present = {(block.source, block.failed) for block in self._blocks(self.path)[1]}
        keys = [self._key(entry) for entry in entries]
        if not present.issuperset(keys) and not present.issubset(keys):
            raise UsageError(
                f"{self._name} cannot be resumed, because its sources are not those that were written to it: "
                "put them back, or choose another output"
            )
        self._foreign = present.difference(keys)
        return [entry for entry, key in zip(entries, keys, strict=True) if key in present]

    def _finish(self, keep_journal: bool) -> None:
        """Replace OUT, in steps that `_recover` can settle after a kill between any two."""
        run = self._pending
        if not run.adds and self.path.exists() and all(entry.error for entry in self.entries):
            run.entries.clear()
            raise WriteError(f"no file could be read, so {self._name} is left as it was")
        if not run.entries:
            self._stop(None)
            return
        create(self._next, like=self.path)
        with self._next.open("wb") as file:
            self._write_whole(file)
            file.flush()
            os.fsync(file.fileno())
        self._journal.finish()  # it counts only once `_next` has gone
        move_into_place(self._next, self.path)
        self._committed = JournalRun(run.options, entries=_compacted(self.entries), finished=True)
        self._pending = JournalRun(run.options, adds=True)
        self._part.unlink()
        if keep_journal:
            self._journal.rewrite([self._committed])
        else:
            self._journal.path.unlink()

    def _write_whole(self, file: BinaryIO) -> None:
        """Write the new OUT: the rows that it keeps and those of OUT.part, less the failures that were retried."""
        text = self._text
        replaced = Counter(map(self._key, self._every_entry())) - Counter(map(self._key, self.entries))
        if not (self._adds_to_rows or replaced or text.name == "xlsx"):
            with self._part.open("rb") as part:
                shutil.copyfileobj(part, file)
            file.write(encoded(text.tail))
            return
        head, blocks = self._blocks(self._part, text.tail)
        if self._adds_to_rows:
            head, earlier = self._blocks(self.path)
            blocks = [*earlier, *blocks]
        kept = []
        for block in blocks:
            if replaced[block.source, block.failed]:
                replaced[block.source, block.failed] -= 1
            else:
                kept.append(block.text)
        if text.name == "xlsx":
            from omrkit.output.saved import load_record
            from omrkit.output.workbook import write_workbook

            write_workbook((load_record(json.loads(line)) for line in kept), file)
        else:
            file.write(encoded(head + text.separator.join(kept) + text.tail))

    def _stop(self, problem: BaseException | None) -> None:
        """Keep the finished files for `--resume`. If there are none, leave things as they were before the run."""
        with suppress(OSError, WriteError):  # the journal alone is enough for the next run to settle it
            if self._pending.entries and problem:
                finished = count_of(len(self._pending.entries), "file")
                problem.add_note(f"The results of {finished} are in {self._part}. To go on, add --resume.")
                self._recover()
                return
            self._part.unlink(missing_ok=True)
            if self._committed:
                self._journal.rewrite([self._committed])
            else:
                self._journal.path.unlink()

    @property
    def _adds_to_rows(self) -> bool:
        return self._pending.adds and (self._committed is not None or self._has_content())

    def _has_content(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _every_entry(self) -> list[JournalEntry]:
        return [*(self._committed.entries if self._committed and self._pending.adds else ()), *self._pending.entries]

    def _key(self, entry: JournalEntry) -> tuple[str, bool]:
        return shown_source(self._text, entry.source), entry.error is not None

    def _blocks(self, path: Path, tail: str = "") -> tuple[str, list[SourceBlock]]:
        try:
            return read_blocks(self._text, path.read_bytes().decode() + tail)
        except (ValueError, ReadError) as problem:
            cause = "it is no longer UTF-8" if isinstance(problem, UnicodeError) else problem
            raise UsageError(
                f"{self._name} cannot be added to, because {cause}: save it as it was written, or choose another output"
            ) from None


def _compacted(entries: Iterable[JournalEntry]) -> list[JournalEntry]:
    """The entries, with no trace of the failures that were retried."""
    return [replace(entry, retries=None) for entry in without_retried(entries)]


def _close(file: BinaryIO) -> None:
    with suppress(OSError):  # what a full disk left unwritten was never recorded as done
        file.close()
