"""Writing a file whole or not at all, one process at a time, with an error that says why."""

import errno
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from omrkit.errors import UsageError, WriteError

DIGEST_DIGITS = 24  # hexadecimal: 96 bits, so no two of a billion files share them
RETRY_SECONDS = 0.05  # between tries at a file that another process holds
REPLACE_TRIES = 20  # on Windows, where a virus scanner or an indexer holds each new file open for a moment


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failure of the disk inside the block into an error that names what was being written."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise WriteError(f"{name} cannot be written: {problem.strerror or problem}") from problem


def fill_standard_descriptors() -> None:
    """Put the null device, for reading only, in place of a closed standard stream, lest a file take its number."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def digest_of(content: Path | bytes) -> str:
    """A short hash of a file's bytes."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()[:DIGEST_DIGITS]
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_DIGITS]


def make_folder(folder: Path) -> None:
    """Make a folder with its parents, if need be. Raises WriteError unless files can be written in it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """An atomic write: a temporary path that becomes `path` when the block succeeds, so no kill leaves half a file.

    It gets the permissions of `like`, by default those of the file that it replaces.
    """
    target = Path(os.path.realpath(path))
    # The name is always the same, so the next write clears what a kill left. Some libraries go by its suffix.
    temporary = target.with_name(f".{target.stem}.part{target.suffix}")
    with writing(path), locked(target, wait=True):
        try:
            create(temporary, like or target)
            yield temporary
            move_into_place(temporary, target, like)
        finally:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def atomic_write(path: Path, like: Path | None = None) -> Iterator[BinaryIO]:
    """As `replacing`, but it gives the temporary file open."""
    with replacing(path, like) as temporary, temporary.open("w+b") as file:
        yield file


def create(path: Path, like: Path) -> None:
    """Make a new, empty file. If `like` exists, it is the owner's alone until `move_into_place`."""
    path.unlink(missing_ok=True)
    path.touch(0o600 if like.exists() else 0o666, exist_ok=False)


def move_into_place(written: Path, target: Path, like: Path | None = None) -> None:
    """Rename a file over `target`, with the mode and group of `like` or `target`: what was private stays private."""
    with suppress(FileNotFoundError):
        before = (like or target).stat()
        with suppress(PermissionError):  # a group that this user is not in, or a file system without owners
            if sys.platform != "win32":
                written.chmod(stat.S_IMODE(before.st_mode))
                shutil.chown(written, group=before.st_gid)
    for _ in range(REPLACE_TRIES):
        try:
            written.replace(target)
            return
        except PermissionError:
            if sys.platform != "win32":
                raise
            time.sleep(RETRY_SECONDS)
    raise PermissionError(errno.EACCES, "it is read-only or open in another program: close it")


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Keep other processes that ask for `path` out of the block. Without `wait`, raise UsageError if one is in it."""
    lock = path.with_name(f".{path.name}.lock")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        while (held := _try_lock(lock)) is None:
            if not wait:
                raise UsageError(f"another run is writing {path}: wait for it, or stop it")
            time.sleep(RETRY_SECONDS)
    try:
        yield
    finally:
        with held:
            if sys.platform == "win32":  # which deletes no open file, and so none that another process has locked
                held.close()
            with suppress(OSError):
                lock.unlink()


def _try_lock(lock: Path) -> BinaryIO | None:
    """The lock file, open and locked, or None if another process holds it."""
    file = lock.open("ab")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, it is not passed on to workers
        if os.path.samestat(os.fstat(file.fileno()), lock.stat()):  # else its last holder has just deleted it
            return file
    except OSError as problem:
        if problem.errno not in (errno.EACCES, errno.EAGAIN, errno.ENOENT):  # a file system that has no locks
            return file
    file.close()
    return None
