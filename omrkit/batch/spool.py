"""The finished pages of a long file, held in a small part of the memory that their objects would take."""

import os
import pickle
import tempfile
import weakref
import zlib
from bisect import insort
from collections.abc import Sequence
from typing import Any, TypeVar

from omrkit.files import writing

T = TypeVar("T")

MAX_BYTES_IN_MEMORY = 4_000_000  # a file's: the results of some thousand pages, or the pictures of a dozen


class PageSpool(Sequence[T]):
    """A value for each page, in page order, kept pickled and compressed, and loaded on each access.

    Those that outgrow memory go to a temporary file that has no name, so that not even a kill leaves one behind.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: list[tuple[int, int, int]] = []
        """Page number, start and length."""

    def put(self, page: int, value: T) -> None:
        self._append(page, zlib.compress(pickle.dumps(value), 1))

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(zlib.decompress(self._read(*self._spans[index][1:])))

    def __reduce__(self) -> tuple[Any, ...]:
        return PageSpool, (), [(page, self._read(start, length)) for page, start, length in self._spans]

    def __setstate__(self, pages: list[tuple[int, bytes]]) -> None:
        for page, data in pages:
            self._append(page, data)

    def _append(self, page: int, data: bytes) -> None:
        with writing("a temporary file"):
            insort(self._spans, (page, self._file.seek(0, os.SEEK_END), len(data)))
            self._file.write(data)
            self._file.flush()

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)
