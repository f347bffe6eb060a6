"""What a person sees on standard error while a batch runs."""

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

from omrkit.output.table import printable

BAR_DELAY_SECONDS = 0.5  # a job that ends sooner gets no bar, and does not pay for importing one


def print_message(message: str) -> None:
    with suppress(OSError):  # the results matter more than a message that nobody can receive
        print(printable(message), file=sys.stderr, flush=True)


class Progress:
    """A bar, on a terminal only: of pages for a single file, or else of files."""

    def __init__(self, count_files: Callable[[], int], done: int) -> None:
        self._count_files, self._files, self._pages = count_files, done, 0
        self._due = time.monotonic() + BAR_DELAY_SECONDS if sys.stderr.isatty() else None
        self._bar: Any = None

    def page_done(self, pages_in_file: int) -> None:
        self._pages += 1
        self._show(pages_in_file)

    def file_done(self) -> None:
        self._files += 1
        self._show(0)

    def paused(self) -> Any:
        """A block in which to print, with the bar out of the way."""
        return nullcontext() if self._bar is None else self._bar.external_write_mode(file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = self._due = None

    def _show(self, pages_in_file: int) -> None:
        if self._bar is None:
            if self._due is None or time.monotonic() < self._due:
                return
            self._bar = self._open_bar(pages_in_file)
        by_page = self._bar.unit == "page"
        if self._pages and not by_page:
            self._bar.set_postfix_str(f"{self._pages:,} pages", refresh=False)
        self._bar.update((self._pages if by_page else self._files) - self._bar.n)

    def _open_bar(self, pages_in_file: int) -> Any:
        import threading

        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its monitor is a thread, and a process with threads must not fork
        tqdm.set_lock(threading.RLock())
        files = self._count_files()
        by_page = files == 1 and pages_in_file > 0
        total, done, unit = (pages_in_file, self._pages, "page") if by_page else (files, self._files, "file")
        return tqdm(total=total, initial=done, unit=unit, leave=False, miniters=0, dynamic_ncols=True, smoothing=0.05)
