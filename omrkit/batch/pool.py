"""Spreads the pages of many files over worker processes, and gives each file's outcome in order."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait

from omrkit.batch.file_state import FileState, Step
from omrkit.batch.job import BatchInput, FileOutcome, Job, StepRunner
from omrkit.batch.worker import EXIT_GRACE_SECONDS, Worker, can_fork
from omrkit.detector import Detector
from omrkit.errors import OmrkitError
from omrkit.results import Failure

MAX_FILES_AHEAD = 16  # for each worker: it bounds the results that wait behind a slow file
START_TIME_LIMIT = 120.0  # seconds for a worker to import its libraries and load the model, from a slow disk too
# Time is charged to a step in waits of at most this many seconds, so that Ctrl-Z or a slow consumer uses up no limit.
POLL_SECONDS = 0.5


@dataclass(eq=False)
class _Slot:
    worker: Worker
    seconds_left: float = START_TIME_LIMIT
    ready: bool = False
    file: FileState | None = None
    """The file that the worker has open."""
    step: Step | None = None


class Pool:
    """Workers are started only when there is a step for them to take. Close the pool to end them.

    With `fork_from`, a detector of one thread on the CPU, they are copies of this process where that is safe.
    `on_page` is called after each page, with the number of pages in its file.
    """

    def __init__(
        self, job: Job, size: int, *, fork_from: Detector | None = None, on_page: Callable[[int], None] | None = None
    ) -> None:
        self._job, self._size, self._fork_from, self._on_page = job, size, fork_from, on_page
        self._slots: list[_Slot] = []
        self._files: deque[FileState] = deque()

    def run(self, items: Iterable[BatchInput | Failure]) -> Iterator[FileOutcome]:
        """Yield each item's outcome, in order. Items are taken only as workers come to need them."""
        waiting = iter(items)
        while True:
            while self._backlog() < self._size and len(self._files) < MAX_FILES_AHEAD * self._size:
                if (item := next(waiting, None)) is None:
                    break
                self._files.append(FileState(item, self._job))
            if not self._files:
                return
            self._dispatch()
            if self._files[0].is_done:
                yield self._files.popleft().outcome()
            else:
                self._poll()

    def close(self) -> None:
        while self._slots:
            self._slots.pop().worker.stop()

    def _backlog(self) -> int:
        return sum(len(file.todo) for file in self._files)

    def _dispatch(self) -> None:
        """Give each idle worker a step, from the file that it has open if possible, and start more as needed."""
        idle = [slot for slot in self._slots if slot.ready and not slot.step]
        for slot in idle:
            if slot.file and slot.file.todo:
                self._submit(slot, slot.file)
        for slot in idle:
            if not slot.step and (file := next((file for file in self._files if file.todo), None)):
                self._submit(slot, file)
        while len(self._slots) < self._size and self._backlog() > sum(not slot.ready for slot in self._slots):
            inherited = self._fork_from if can_fork() else None
            try:
                worker = Worker(partial(StepRunner, self._job, inherited), fork=inherited is not None)
            except OSError as problem:
                raise OmrkitError(f"a worker cannot be started: {problem.strerror}; try fewer --jobs") from problem
            self._slots.append(_Slot(worker))

    def _submit(self, slot: _Slot, file: FileState) -> None:
        slot.step, arguments, slot.seconds_left = file.begin()
        slot.worker.submit(None if slot.file is file else file.item, slot.step.name, *arguments)
        slot.file = file

    def _poll(self) -> None:
        """Wait a moment for replies, and end the workers whose time is up."""
        busy = [slot for slot in self._slots if slot.step or not slot.ready]
        longest = min(POLL_SECONDS, *(slot.seconds_left for slot in busy))
        began = time.monotonic()
        answered = wait([slot.worker.connection for slot in busy], longest)
        spent = min(time.monotonic() - began, longest)
        for slot in busy:
            slot.seconds_left -= spent
            if slot.worker.connection in answered:
                self._receive(slot)
            elif slot.seconds_left <= 0:
                self._remove(slot, grace_seconds=0)
                if not (slot.file and slot.step):
                    raise OmrkitError(f"a worker did not start within {START_TIME_LIMIT:g} s")
                slot.file.timed_out(slot.step)

    def _receive(self, slot: _Slot) -> None:
        try:
            reply = slot.worker.reply()
        except EOFError:
            status = self._remove(slot, EXIT_GRACE_SECONDS)
            if not (slot.file and slot.step):
                raise OmrkitError(f"a worker ended as it started, with status {status}") from None
            slot.file.crashed(slot.step, status)
            return
        if slot.file and slot.step:
            step, slot.step = slot.step, None
            slot.file.replied(step, reply)
            if self._on_page and step.name == "read":
                self._on_page(slot.file.page_count)
        elif reply is not None:
            raise reply if isinstance(reply, OmrkitError) else OmrkitError(f"a worker cannot start: {reply}")
        slot.ready = True

    def _remove(self, slot: _Slot, grace_seconds: float) -> int:
        self._slots.remove(slot)
        return slot.worker.stop(grace_seconds)
