"""The one place where an error becomes a message and an exit status."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from omrkit.errors import OmrkitError
from omrkit.files import fill_standard_descriptors, writing

SIGNAL_STATUS_BASE = 128  # plus a signal's number: what a shell reports for a command that it ended
BROKEN_PIPE_STATUS = 141  # that of SIGPIPE


class Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """In the block, `kill` and a closed terminal act as Ctrl-C does, so that no half-written file stays behind."""

    def stop(number: int, _: object) -> None:
        raise Stopped(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores one
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def run_command(program: str, command: Callable[[], int | None]) -> int:
    """Call `command` and give the exit status: its own, or that of the error that ended it."""
    _replace_closed_streams()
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
        return SIGNAL_STATUS_BASE + getattr(interrupt, "signal_number", signal.SIGINT)
    except BrokenPipeError:  # as under `| head`
        return BROKEN_PIPE_STATUS
    finally:
        _drop_unwritable_output()


def _replace_closed_streams() -> None:
    """Stand in for closed standard streams: input is empty, messages go nowhere, and output fails with the cause."""
    fill_standard_descriptors()
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout = sys.stdout or open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115, PTH123


def _drop_unwritable_output() -> None:
    """Discard what a closed pipe or a full disk left unwritten, lest the interpreter's last flush change the status."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _report(program: str, message: str, cause: BaseException) -> None:
    with suppress(OSError):
        print(f"{program}: {message}", *getattr(cause, "__notes__", ()), sep="\n", file=sys.stderr)
