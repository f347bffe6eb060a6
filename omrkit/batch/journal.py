"""The record of a run's finished files, from which `--resume` goes on.

It is JSON Lines: a header with the format and the options, then a line a file. A line counts only while the output
still holds the very bytes that it describes, so a kill, a full disk or a power cut at any moment costs only time.
"""

import errno
import hashlib
import json
import os
import sys
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, BinaryIO

from omrkit.batch.tally import Tally
from omrkit.errors import UsageError

FORMAT = 1
BLOCK = 1 << 20  # bytes read at a time


def file_key(name: str) -> str:
    """A file counts as done under its full path and its size: scanners use names again, and copying changes dates."""
    try:
        identity = f"{os.path.abspath(name)} {Path(name).stat().st_size}"  # noqa: PTH100  (it also drops "..")
    except (OSError, ValueError):
        identity = name
    return hashlib.blake2b(os.fsencode(identity), digest_size=10).hexdigest()


class Journal:
    """Holds a lock while it is open, so that two runs never write the same output."""

    def __init__(self, output: Path) -> None:
        self._output = output
        self._path = output.with_name(f".{output.name}.resume")
        self._file = self._path.open("a+b")
        self._lock()
        self._file.seek(0)
        header = self._file.readline()
        self.is_new = not header
        self.has_files = bool(self._file.readline())
        self._header = header
        self.done: Counter[str] = Counter()
        self.tally = Tally()
        self.length, self.checksum = 0, 0
        """Of the output that the recorded files fill."""

    def start(self, options: dict[str, Any]) -> None:
        self._file.truncate(0)
        self._append({"format": FORMAT, "options": options})

    def check_options(self, options: dict[str, Any]) -> None:
        try:
            header = json.loads(self._header)
            before = dict(header["options"]) if header["format"] == FORMAT else {}
        except (ValueError, LookupError, TypeError):
            raise UsageError(f"{self._path} is damaged, so {self._output} cannot be resumed: delete it") from None
        if changed := [name for name, value in json.loads(json.dumps(options)).items() if before.get(name) != value]:
            raise UsageError(
                f"{self._output} cannot be resumed, because it was begun with another {' and '.join(changed)}: "
                "repeat the first command, or choose another output"
            )

    def replay(self, written: BinaryIO) -> None:
        """Take as done the files whose results are in `written`, and forget the rest."""
        self._file.seek(kept := len(self._header))
        for line in self._file:
            try:
                key, length, checksum, *counts = json.loads(line)
                tally, found = Tally(*counts), self.checksum
                for start in range(self.length, length, BLOCK):
                    found = zlib.crc32(written.read(min(BLOCK, length - start)), found)
            except (ValueError, TypeError):
                break
            if found != checksum or not line.endswith(b"\n"):
                break
            self.done[key] += 1
            self.tally += tally
            self.length, self.checksum, kept = length, checksum, kept + len(line)
        self._file.truncate(kept)

    def record(self, key: str, length: int, checksum: int, tally: Tally) -> None:
        self._append([key, length, checksum, *astuple(tally)])

    def close(self, *, keep: bool) -> None:
        with suppress(OSError):  # on a full disk, the last line is lost and its file is read again
            self._file.close()
        if not keep:
            self._path.unlink(missing_ok=True)

    def _append(self, value: object) -> None:
        self._file.write(json.dumps(value, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def _lock(self) -> None:
        if sys.platform == "win32":
            return
        import fcntl

        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, it is not passed on to workers
        except OSError as problem:
            if problem.errno in (errno.EACCES, errno.EAGAIN):  # others mean a file system that has no locks
                self._file.close()
                raise UsageError(f"another run is writing {self._output}: wait for it, or stop it") from None
