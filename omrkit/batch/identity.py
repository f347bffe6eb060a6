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


class FileIdentity(NamedTuple):
    path: str
    """From the output's folder, so that it holds when the two move together. An object's is its address."""
    digest: str | None = None
    """Of its content. None for what cannot be read, or can be read only once. Empty for an object in storage."""
    inode: str | None = None
    """Its number and the time of its last change, which a new name keeps and a copy does not."""

    @classmethod
    def of(cls, name: str, folder: Path) -> Self:
        """The identity of the input `name`, for an output in `folder`."""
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


def match_inputs(
    inputs: Sequence[FileIdentity], earlier: Sequence[FileIdentity], failed: set[int], folder: Path
) -> dict[int, int]:
    """Map the index of each input that was read before to its index in `earlier`.

    `failed` has the indexes of the earlier failures, and `folder` is the output's.
    Equal bytes are not enough: two people may hand in the same file, and each has a row.
    """
    pairs: dict[int, int] = {}
    unpaired = set(range(len(earlier)))

    def pair(key: Callable[[FileIdentity], Hashable], allowed: Callable[[int], bool]) -> None:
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
        return bool(digest) and FileIdentity.of(str(folder / path), folder).digest != digest

    pair(lambda file: (file.digest, file.path), lambda index: earlier[index].digest is not None)
    pair(lambda file: (file.digest, file.inode), lambda index: bool(earlier[index].digest))  # renamed, or linked to
    pair(lambda file: (file.digest, Path(file.path).name), has_moved)  # to another disk, or out of a backup
    pair(lambda file: file.path, failed.__contains__)  # mended
    return pairs
