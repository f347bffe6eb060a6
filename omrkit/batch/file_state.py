"""How far one file of a batch has got, and which steps are left."""

import signal
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from omrkit.batch.job import BatchInput, FileOutcome, Job
from omrkit.batch.spool import PageSpool
from omrkit.errors import OmrkitError, ReadError
from omrkit.results import Document, Failure, Page

if TYPE_CHECKING:
    from omrkit.output.pictures import SavedPicture
    from omrkit.template.matching import PageMatch


@dataclass(frozen=True)
class Step:
    name: str
    """A method of `StepRunner`."""
    page: int = 0
    second_try: bool = False

    @property
    def place(self) -> str:
        places = {"count": "while it was opened", "annotate": "while it was annotated"}
        return places.get(self.name, f"on page {self.page}")


class FileState:
    """A file's steps are "count", then "read" for each page, and then "annotate" for a PDF that is to be marked."""

    def __init__(self, item: BatchInput | Failure, job: Job) -> None:
        self.item, self._job = item, job
        self.name = item.source if isinstance(item, Failure) else item.name
        self.todo = deque([Step("count")] if isinstance(item, BatchInput) else [])
        self.page_count = 0
        self._running = 0
        self._pages: PageSpool[Page] = PageSpool()
        self._pictures: PageSpool[SavedPicture] = PageSpool()
        self._matches: PageSpool[PageMatch] = PageSpool()
        self._notes: dict[int, Sequence[str]] = {}
        self._errors: dict[int, str] = {}

    @property
    def is_done(self) -> bool:
        return not self.todo and not self._running

    def begin(self) -> tuple[Step, list[Any], float]:
        """The next step, its arguments, and the seconds that it may take."""
        step = self.todo.popleft()
        self._running += 1
        if step.name == "annotate":
            return step, [self._pages], self._job.time_limit * self.page_count
        return step, [step.page] if step.name == "read" else [], self._job.time_limit

    def replied(self, step: Step, reply: Any) -> None:
        """Take in a worker's reply to a step. Raises an error that is not this file's own, such as a full disk."""
        if isinstance(reply, ReadError):
            return self._fail(step, str(reply))
        if isinstance(reply, OmrkitError):
            raise reply
        if isinstance(reply, Exception):
            return self._fail(step, f"{self.name} cannot be read: an unexpected error came {step.place} ({reply})")
        self._running -= 1
        if step.name == "count":
            self.page_count = len(reply)
            self.todo.extend(Step("read", number) for number in reply)
        elif step.name == "read":
            for kept, value in (self._pages, reply.page), (self._pictures, reply.picture), (self._matches, reply.match):
                if value is not None:
                    kept.put(step.page, value)
            self._notes[step.page] = reply.notes
            if self._job.annotator and reply.page.unit == "pt" and len(self._pages) == self.page_count:
                self.todo.append(Step("annotate"))
        else:
            self._notes[step.page] = reply
        return None

    def crashed(self, step: Step, status: int) -> None:
        """Take note that a worker ended with exit `status` during a step, which is tried once more."""
        if step.second_try:
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            self._fail(step, f"{self.name} crashed its worker twice {step.place} ({cause}): it may be damaged")
        else:  # the worker may have been killed from outside, through no fault of this file
            self._running -= 1
            self.todo.appendleft(Step(step.name, step.page, second_try=True))

    def timed_out(self, step: Step) -> None:
        self._fail(
            step,
            f"{self.name} ran past the time limit of {self._job.time_limit:g} s a page {step.place}: it may be "
            "damaged; if not, raise --time-limit",
        )

    def outcome(self) -> FileOutcome:
        if isinstance(self.item, Failure):
            return FileOutcome(self.item)
        if self._errors:  # the earliest page's, whichever worker was quicker
            return FileOutcome(Failure(self.name, self._errors[min(self._errors)]))
        document = Document(self.name, self._job.model, cast(tuple[Page, ...], self._pages))
        notes = dict.fromkeys(note for page in sorted(self._notes) for note in self._notes[page])
        return FileOutcome(document, self._pictures, self._matches, self.item.content, list(notes))

    def _fail(self, step: Step, error: str) -> None:
        self._running -= 1
        self._errors[step.page] = error
        self.todo = deque(other for other in self.todo if other.page < step.page)
