"""Where a batch's text goes as each file finishes: a stream, or a file that appears only when it is complete."""

import os
import shutil
import stat
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from omrkit.batch.journal import Journal
from omrkit.batch.tally import Tally, counted
from omrkit.errors import UsageError, WriteError
from omrkit.files import writing, written_aside


class Destination:
    def __init__(self, name: object, file: BinaryIO, journal: Journal | None = None) -> None:
        self._name, self._file, self._journal = name, file, journal
        self.tally = journal.tally if journal else Tally()
        self.done: Counter[str] = journal.done if journal else Counter()
        """The keys of the files that an earlier run finished."""
        self.length, self._checksum = (journal.length, journal.checksum) if journal else (0, 0)

    @property
    def starts_a_file(self) -> bool:
        """Whether what is written next is the start of a file on disk, as opposed to a pipe or a terminal."""
        try:
            status = os.fstat(self._file.fileno())
        except OSError:
            return False
        return stat.S_ISREG(status.st_mode) and not status.st_size

    def write(self, pieces: Iterable[str]) -> None:
        with writing(self._name):
            for piece in pieces:
                data = piece.encode(errors="backslashreplace")  # a file's name may not be valid text
                self._file.write(data)
                self.length, self._checksum = self.length + len(data), zlib.crc32(data, self._checksum)
            self._file.flush()

    def finish_file(self, key: str, tally: Tally) -> None:
        if self._journal:
            with writing(self._name):
                self._journal.record(key, self.length, self._checksum, tally)
        self.tally += tally


def is_stream(path: Path | None) -> bool:
    """Standard output, a pipe or a device, which can be neither replaced nor resumed."""
    if path is None:
        return True
    return str(path).startswith(("/dev/std", "/dev/fd/")) or path.is_char_device() or path.is_fifo()


@contextmanager
def to_stream(path: Path | None) -> Iterator[Destination]:
    if path is None:
        yield Destination("standard output", sys.stdout.buffer)
        return
    with writing(path), path.open("ab") as file:
        yield Destination(path, file)


@contextmanager
def to_file(path: Path, options: dict[str, Any], *, resume: bool) -> Iterator[Destination]:
    """Results gather in `path` + ".part", which takes the place of `path` when the block ends without an error."""
    target = Path(os.path.realpath(path))
    part = target.with_name(f"{target.name}.part")
    with ExitStack() as stack:
        with writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            journal = Journal(target)
            keep_journal = not journal.is_new
            stack.callback(lambda: journal.close(keep=keep_journal))
            _prepare(journal, target, part, options, resume)
            keep_journal = True
            file = part.open("ab")
            stack.callback(_close, file)
            file.truncate(journal.length)
        destination = Destination(path, file, journal)
        try:
            yield destination
            with writing(path):
                os.fsync(file.fileno())
                file.close()
        except BaseException as problem:
            if keep_journal := destination.tally.files > 0:
                finished = counted(destination.tally.files, "file")
                problem.add_note(f"The results of {finished} are in {part}. To go on, add --resume.")
            else:
                _close(file)
                part.unlink(missing_ok=True)
            raise
        tally = destination.tally
        if tally.failed == tally.files and target.exists() and not (resume and journal.length):
            keep_journal = False
            part.unlink()
            raise WriteError(f"no file could be read, so {path} is left as it was")
        keep_journal = resume or tally.files > 1
        with writing(path):
            if target.exists():
                shutil.copymode(target, part)  # results that were private stay private
            part.replace(target)


def _prepare(journal: Journal, target: Path, part: Path, options: dict[str, Any], resume: bool) -> None:
    if part.exists() and journal.is_new:
        raise UsageError(f"{part} is in the way, and is not from a run that can be resumed: move or delete it")
    if part.exists() and journal.has_files and not resume:
        raise UsageError(f"{part} holds an unfinished run: add --resume to go on with it, or delete it to start again")
    if not (resume and journal.has_files and (part.exists() or target.exists())):
        journal.start(options)
        return
    journal.check_options(options)
    if not part.exists():  # the run had finished, and files may have arrived since
        with target.open("rb") as finished, written_aside(part) as copy:
            shutil.copyfileobj(finished, copy)
    with part.open("rb") as written:
        journal.replay(written)


def _close(file: BinaryIO) -> None:
    with suppress(OSError):  # what a full disk left unwritten was never recorded as done
        file.close()
