"""Telling whether an input is one that an earlier run has read, though it may have moved since."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from omrkit.batch.storage import is_remote
from omrkit.files import digest_of


class Identity(NamedTuple):
    path: str
    """From the output's folder, so that it holds when the two move together. An object's is its address."""
    digest: str | None = None
    """Of its content. None for what cannot be read, or can be read only once. Empty for an object in storage."""
    inode: str | None = None
    """Its number and the time of its last change, which a new name keeps and a copy does not."""

    @classmethod
    def of(cls, name: str, folder: Path) -> Self:
        if is_remote(name):
            return cls(name, "")
        path = os.path.abspath(name)  # noqa: PTH100  (it also drops "..")
        with suppress(ValueError):  # on another drive
            path = os.path.relpath(path, folder)
        with suppress(OSError, ValueError):
            if Path(name).is_file():
                status = Path(name).stat()
                return cls(path, digest_of(Path(name)), f"{status.st_ino} {status.st_mtime_ns}")
        return cls(path)


def recognise(
    inputs: Sequence[Identity], earlier: Sequence[Identity], failed: set[int], folder: Path
) -> dict[int, int]:
    """For each input that was read before, its index in `earlier`, of which `failed` are the failures.

    Equal bytes are not enough: two people may hand in the same file, and each has a row.
    """
    pairs: dict[int, int] = {}
    unpaired = set(range(len(earlier)))

    def pair(key: Callable[[Identity], Hashable], allowed: Callable[[int], bool]) -> None:
        candidates: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in sorted(unpaired):
            candidates[key(earlier[index])].append(index)
        for at, identity in enumerate(inputs):
            same = candidates.get(key(identity))
            while same and at not in pairs:
                if allowed(index := same.popleft()):
                    pairs[at] = index
                    unpaired.remove(index)

    @cache
    def has_moved(index: int) -> bool:
        path, digest, _ = earlier[index]
        return bool(digest) and Identity.of(str(folder / path), folder).digest != digest

    pair(lambda file: (file.digest, file.path), lambda index: earlier[index].digest is not None)
    pair(lambda file: (file.digest, file.inode), lambda index: bool(earlier[index].digest))  # renamed, or linked to
    pair(lambda file: (file.digest, Path(file.path).name), has_moved)  # to another disk, or out of a backup
    pair(lambda file: file.path, failed.__contains__)  # mended
    return pairs
