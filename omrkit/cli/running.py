"""The one place where an error becomes a message and an exit status."""

import os
import signal
import sys
from collections.abc import Callable

from omrkit.errors import OmrkitError
from omrkit.files import writing

# What a shell reports for a command that the signal ended.
INTERRUPTED = 128 + signal.SIGINT
READER_GONE = 141


def run_command(program: str, command: Callable[[], int | None]) -> int:
    """Call `command` and give the exit status: its own, or that of the error that ended it."""
    try:
        status = command() or 0
        with writing("standard output"):
            sys.stdout.flush()
        return status
    except OmrkitError as error:
        _report(program, str(error), error)
        return error.exit_status
    except KeyboardInterrupt as interrupt:
        _report(program, "stopped", interrupt)
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        return READER_GONE
    finally:
        _drop_unwritable_output()


def _drop_unwritable_output() -> None:
    """Else the interpreter's last flush would meet the closed pipe or the full disk again, and change the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _report(program: str, message: str, cause: BaseException) -> None:
    print(f"{program}: {message}", *getattr(cause, "__notes__", ()), sep="\n", file=sys.stderr)
