"""Writing a file whole or not at all, with an error that says why."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from omrkit.errors import WriteError


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failure of the disk inside the block into an error that names what was being written."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise WriteError(f"{name} cannot be written: {problem.strerror or problem}") from problem


def make_folder(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write that becomes `path` when the block succeeds, so that a kill never leaves half a file."""
    target = Path(os.path.realpath(path))
    aside = target.with_name(f".{target.stem}.part{target.suffix}")  # some libraries choose a format by the suffix
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield aside
            aside.replace(target)
        finally:
            with suppress(OSError):
                aside.unlink()


@contextmanager
def written_aside(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as aside, aside.open("wb") as file:
        yield file
