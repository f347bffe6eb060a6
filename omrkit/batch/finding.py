"""From the names on a command line to the files that they mean."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from omrkit.batch.job import Input
from omrkit.batch.storage import is_remote, list_remote
from omrkit.output.annotating import is_marked_copy
from omrkit.reading.kinds import EXTENSIONS, HEAD_BYTES, image_kind
from omrkit.results import Failure

STANDARD_INPUT = "-"
# What archivers, NAS boxes and Windows leave beside people's files. Their thumbnails would pass for forms.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})
RESULT_EXTENSIONS = (".json", ".jsonl", ".ndjson")
UNFINISHED = (".part", ".partial", ".crdownload", ".filepart", ".tmp")  # still being written, by browsers and scanners


def is_form(path: str | Path) -> bool:
    """Whether a file is a PDF or an image, by its name or else by its first bytes."""
    if Path(path).suffix.lower() in EXTENSIONS:  # a broken link counts, so that it is reported; a pipe would hang
        return os.path.isfile(path) or not os.path.exists(path)  # noqa: PTH110, PTH113  (no name makes these raise)
    return _starts_a_form(_head(path))


def holds_results(name: str) -> bool:
    """Whether an input is JSON or JSON Lines, by its first bytes or else by its name."""
    head = sys.stdin.buffer.peek(HEAD_BYTES) if name == STANDARD_INPUT else _head(name)  # type: ignore[union-attr]
    if _starts_a_form(head):
        return False
    text = head.decode(json.detect_encoding(head), "replace")
    is_named_so = name.lower().endswith(RESULT_EXTENSIONS) and not os.path.isdir(name)  # noqa: PTH112
    return is_named_so or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def _starts_a_form(head: bytes) -> bool:
    return head.startswith(b"%PDF-") or image_kind(head) is not None


def _head(path: str | Path) -> bytes:
    with suppress(OSError, ValueError):
        if Path(path).is_file():  # opening a pipe would wait for ever
            with Path(path).open("rb") as file:
                return file.read(HEAD_BYTES)
    return b""


class Finder:
    """Walks folders lazily and in name order. `is_output` tells the run's own files and folders, which it passes by."""

    def __init__(self, given: Sequence[str], is_output: Callable[[str], bool]) -> None:
        self._given, self._is_output = given, is_output
        self.skipped = 0
        """The files in folders that are no PDF or image."""
        self.marked_copies = 0
        """The files in folders that `--annotate` wrote."""

    def __iter__(self) -> Iterator[str | Failure]:
        for name in self._given:
            if is_remote(name):
                yield from self._list(name)
            elif name != STANDARD_INPUT and os.path.isdir(name):  # noqa: PTH112  (Path would take "" for ".")
                yield from self._walk(name, frozenset())
            else:
                yield name

    def _list(self, uri: str) -> Iterator[str | Failure]:
        """Objects go by their extension alone, since a look inside each would cost a request."""
        for found in list_remote(uri):
            if isinstance(found, Failure):
                yield found
                continue
            address, below = found
            if any(map(_is_hidden, below.split("/"))):
                continue
            if is_marked_copy(below):
                self.marked_copies += 1
            elif not below or Path(below).suffix.lower() in EXTENSIONS:
                yield address
            else:
                self.skipped += 1

    def _walk(self, folder: str, above: frozenset[str]) -> Iterator[str | Failure]:
        if (real := os.path.realpath(folder)) in above:  # a link back up
            return
        try:
            names = sorted(os.listdir(folder))  # noqa: PTH208  (Path would respell the name that was given)
        except OSError as problem:
            yield Failure(folder, f"{folder} cannot be listed: {problem.strerror}")
            return
        for name in names:
            path = os.path.join(folder, name)  # noqa: PTH118
            if _is_hidden(name) or self._is_output(path):
                continue
            if os.path.isdir(path):  # noqa: PTH112
                yield from self._walk(path, above | {real})
            elif is_marked_copy(name):
                self.marked_copies += 1
            elif not name.lower().endswith(UNFINISHED) and is_form(path):
                yield path
            else:
                self.skipped += 1


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


def local_input(name: str) -> Input | Failure:
    return Input.of(sys.stdin.buffer.read() if name == STANDARD_INPUT else name, name)
