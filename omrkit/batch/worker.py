"""One worker process, as its parent sees it, and the loop that runs inside it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn

from omrkit.errors import OmrkitError
from omrkit.files import fill_standard_descriptors

PARENT_POLL_SECONDS = 0.25  # between a worker's looks at whether its parent still lives
EXIT_GRACE_SECONDS = 2.0  # for a worker that has closed its pipe to end, so that its own exit status is the one told
THREAD_POLL_SECONDS = 0.0005  # between looks at whether a thread has gone
THREADS = Path("/proc/self/task")  # on Linux, a folder for each of this process's

# multiprocessing would run the caller's script again in each worker, and cannot do so at all from a notebook.
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[3:]; from omrkit.batch.worker import _main; _main(*sys.argv[1:3])"


def can_fork() -> bool:
    """Whether this process has a single thread. Only Linux can tell, and elsewhere a fork is unsafe anyway."""
    return sys.platform == "linux" and THREADS.is_dir() and len(list(THREADS.iterdir())) == 1


@contextmanager
def in_background(work: Callable[[], object]) -> Iterator[None]:
    """Do `work` on a thread during the block. The thread is gone afterwards, so it is no bar to a fork."""
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        thread.join()
        while (THREADS / str(thread.native_id)).exists():  # it outlives `join` by a moment
            time.sleep(THREAD_POLL_SECONDS)


class Worker:
    """Calls `make` in another process, and then the function that it gave, once for each `submit`.

    Each reply is the value returned or the exception raised. The first is None, once the function is made.
    """

    def __init__(self, make: Callable[[], Any], *, fork: bool) -> None:
        """`fork` saves the imports and the model's loading, but is safe only where `can_fork` says so."""
        fill_standard_descriptors()
        self.connection, theirs = Pipe()
        self._process: subprocess.Popen[bytes] | None = None
        with theirs:
            if fork:
                self.pid = _fork(theirs, make)
                return
            self._process = _start_python(theirs.fileno())
            self.pid = self._process.pid
        self._send(make)

    def submit(self, *arguments: Any) -> None:
        self._send(arguments)

    def reply(self) -> Any:
        """Wait for the next reply. Raises EOFError if the worker has died."""
        try:
            return self.connection.recv()
        except OSError as problem:
            raise EOFError from problem

    def stop(self, grace_seconds: float = 0) -> int:
        """End the process, and give its exit status: minus the signal's number if one ended it."""
        self.connection.close()
        if self._process is None:
            os.kill(self.pid, signal.SIGKILL)
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._process.kill()
        return self._process.wait()

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # it has died, as the reply will show
            self.connection.send(message)


def _fork(connection: Connection, make: Callable[[], object]) -> int:
    parent = os.getpid()
    # A signal in the worker's first instant would unwind it through its parent's code.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    try:
        return os.fork() or _serve(connection, make, parent)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _start_python(handle: int) -> "subprocess.Popen[bytes]":
    options: dict[str, Any]
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        options = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
    else:
        options = {"pass_fds": [handle], "process_group": 0}  # Ctrl-C is for the parent, which ends its workers
    return subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP, str(handle), str(os.getpid()), *map(str, sys.path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        **options,
    )


def _main(handle: str, parent: str) -> NoReturn:
    if sys.platform == "win32":
        from multiprocessing.connection import PipeConnection as Inherited
    else:
        Inherited = Connection
    connection = Inherited(int(handle))
    _serve(connection, lambda: connection.recv()(), int(parent))


def _serve(connection: Connection, make: Callable[[], object], parent: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
            threading.Thread(target=_exit_with_parent, args=[parent], daemon=True).start()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # whatever a library prints must stay out of the results
        function = _attempt(make)
        connection.send(function if isinstance(function, Exception) else None)
        while True:
            connection.send(_attempt(function, *connection.recv()))
    finally:
        os._exit(0)  # a forked worker must never return into its parent's code, or flush its parent's files


def _attempt(function: Callable[..., object], *arguments: Any) -> Any:
    """The function's value, or the exception that it raised."""
    try:
        return function(*arguments)
    except Exception as problem:
        # Another library's exception may not survive pickling, and its text is all that the parent needs.
        return problem if isinstance(problem, OmrkitError) else RuntimeError(f"{type(problem).__name__}: {problem}")


def _exit_with_parent(parent: int) -> NoReturn:
    """Exit once `parent` is gone: if it is killed it cannot end its workers, and one that hangs would not notice."""
    while os.getppid() == parent:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(0)
