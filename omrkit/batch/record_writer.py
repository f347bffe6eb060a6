"""Writes the records of a batch to a stream or an open file, as each input is finished."""

import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from omrkit.files import writing
from omrkit.output.rows import Record
from omrkit.output.text import TextFormat, encoded


class RecordWriter:
    """Writes records as `text` to a `file` that holds `length` bytes of them already. Errors call it `name`."""

    def __init__(self, name: object, file: BinaryIO, text: TextFormat, length: int = 0) -> None:
        self._name, self._file, self._text, self.length = name, file, text, length

    def add(self, records: Iterable[Record]) -> int:
        """Write one file's records, and give the CRC-32 of their bytes."""
        return self._write(self._pieces(records))

    def finish(self) -> None:
        self._write([self._text.tail])

    def _pieces(self, records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            yield self._text.separator if self.length else self._text.head(self._starts_a_file())
            yield from self._text.entry(record)

    def _write(self, pieces: Iterable[str]) -> int:
        checksum = 0
        with writing(self._name):
            for data in map(encoded, pieces):
                self._file.write(data)
                self.length, checksum = self.length + len(data), zlib.crc32(data, checksum)
            self._file.flush()
        return checksum

    def _starts_a_file(self) -> bool:
        """Whether what is written next is the start of a file on disk, as opposed to a pipe or a terminal."""
        try:
            status = os.fstat(self._file.fileno())
        except OSError:
            return False
        return stat.S_ISREG(status.st_mode) and not status.st_size


def is_stream(path: Path | None) -> bool:
    """Whether an output is standard output, a pipe or a device, which can be neither replaced nor resumed."""
    if path is None:
        return True
    return str(path).startswith(("/dev/std", "/dev/fd/")) or path.is_char_device() or path.is_fifo()


@contextmanager
def stream_writer(path: Path | None, text: TextFormat) -> Iterator[RecordWriter]:
    """A block in which to write records to a pipe or a device, or to standard output for None."""
    with writing(path), path.open("ab") if path else nullcontext(sys.stdout.buffer) as file:
        yield (writer := RecordWriter(path or "standard output", file, text))
        writer.finish()
