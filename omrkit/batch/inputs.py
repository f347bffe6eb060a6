"""From the names on a command line to the files that they mean."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from omrkit.batch.job import BatchInput
from omrkit.batch.storage import is_remote, list_remote
from omrkit.output.annotating import is_marked_copy
from omrkit.reading.kinds import EXTENSIONS, HEAD_BYTES, image_kind
from omrkit.results import Failure

STANDARD_INPUT = "-"
# What archivers, NAS boxes and Windows leave beside people's files. Their thumbnails would pass for forms.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})
RESULT_EXTENSIONS = (".json", ".jsonl", ".ndjson")
UNFINISHED_EXTENSIONS = (".part", ".partial", ".crdownload", ".filepart", ".tmp")  # still being written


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


class InputFinder:
    """Yields the name of each file that `given` means, or a Failure for a folder that cannot be listed.

    Folders are walked lazily and in name order. `leave_out` is one that the run itself fills with pictures.
    """

    def __init__(self, given: Sequence[str], leave_out: Path | None = None) -> None:
        self._given = given
        self._leave_out = frozenset([os.path.realpath(leave_out)] if leave_out else [])
        self.skipped = 0
        """The files in folders that are no PDF or image."""
        self.marked_copies = 0
        """The files in folders that `--annotate` wrote."""

    def __iter__(self) -> Iterator[str | Failure]:
        for name in self._given:
            if is_remote(name):
                yield from self._list(name)
            elif name != STANDARD_INPUT and os.path.isdir(name):  # noqa: PTH112  (Path would take "" for ".")
                yield from self._walk(name, self._leave_out - {os.path.realpath(name)})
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

    def _walk(self, folder: str, barred: frozenset[str]) -> Iterator[str | Failure]:
        if (real := os.path.realpath(folder)) in barred:  # which has the folders above, lest a link lead back up
            return
        try:
            names = sorted(os.listdir(folder))  # noqa: PTH208  (Path would respell the name that was given)
        except OSError as problem:
            yield Failure(folder, f"{folder} cannot be listed: {problem.strerror}")
            return
        for name in names:
            path = os.path.join(folder, name)  # noqa: PTH118
            if _is_hidden(name):
                continue
            if os.path.isdir(path):  # noqa: PTH112
                yield from self._walk(path, barred | {real})
            elif is_marked_copy(name):
                self.marked_copies += 1
            elif not name.lower().endswith(UNFINISHED_EXTENSIONS) and is_form(path):
                yield path
            else:
                self.skipped += 1


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


def local_input(name: str | Failure) -> BatchInput | Failure:
    """What an `InputFinder` has yielded, in the form that a `Pool` takes."""
    if isinstance(name, Failure):
        return name
    return BatchInput.of(sys.stdin.buffer.read() if name == STANDARD_INPUT else name, name)
