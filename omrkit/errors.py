"""The errors that omrkit raises. Each has a message for a person and the exit status of a command that it ends."""

from collections.abc import Iterator
from contextlib import contextmanager


class OmrkitError(Exception):
    """The base of every error that omrkit raises on purpose."""

    exit_status = 1


class UsageError(OmrkitError, ValueError):
    """The call itself is wrong, whatever the files hold."""

    exit_status = 2


class ReadError(OmrkitError):
    """One input file cannot be read. A batch goes on with the others."""


class WriteError(OmrkitError):
    """A result cannot be written."""


class ModelError(UsageError):
    """A model or checkpoint cannot be used."""


class DatasetError(OmrkitError):
    """A labelled dataset cannot be used."""


class MissingExtraError(UsageError):
    """A feature needs libraries that the base install leaves out."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as problem:
        raise MissingExtraError(
            f'{feature} needs {problem.name}: run pip install ".[{extra}]" in your copy of omrkit'
        ) from problem
