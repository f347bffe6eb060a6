"""`Detector.detect_many`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from omrkit.batch.job import PAGE_TIME_LIMIT, BatchInput, FileOutcome, Job
from omrkit.batch.pool import Pool
from omrkit.detector import Detector
from omrkit.errors import UsageError
from omrkit.reading import PagePicture, Source
from omrkit.reading.page import listed_pages
from omrkit.results import Document, Result

MAX_GPU_JOBS = 4  # by default: each holds its own CUDA context of several hundred megabytes


def detect_many(
    detector: Detector,
    sources: Iterable[Source],
    pages: Iterable[int] | None,
    password: str | None,
    jobs: int | None,
    time_limit: float | None,
) -> Iterator[Result]:
    """A lazy iterator of each source's result. A wrong call is refused at once; workers start at the first `next`."""
    if isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read") or not isinstance(sources, Iterable):
        raise UsageError("detect_many takes several sources: put a single one in a list, or use detect")
    chosen = None if pages is None else tuple(listed_pages(pages))
    check_limits(jobs, time_limit)
    job = Job(detector.settings, detector.info, chosen, password, time_limit or PAGE_TIME_LIMIT)
    return _results(Pool(job, jobs or default_jobs(detector, detector.threads)), job, sources)


def default_jobs(detector: Detector, cores: int) -> int:
    return cores if detector.model.device == "cpu" else min(cores, MAX_GPU_JOBS)


def check_limits(jobs: int | None, time_limit: float | None) -> None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs is at least 1, not {jobs}")
    if time_limit is not None and not time_limit > 0:
        raise UsageError(f"the time limit is a number of seconds above 0, not {time_limit}")


def _results(pool: Pool, job: Job, sources: Iterable[Source]) -> Iterator[Result]:
    with closing(pool):
        for outcome in pool.run(map(BatchInput.of, sources)):
            yield _with_pictures(outcome, job)


def _with_pictures(outcome: FileOutcome, job: Job) -> Result:
    """The outcome's result, with its pages loaded and able to draw themselves, as those of `detect` are."""
    content, result = outcome.content, outcome.result
    if content is None or not isinstance(result, Document):
        return result
    pages = (
        replace(page, picture=PagePicture(content, page.number, job.password, job.settings["renderer"]))
        for page in result.pages
    )
    return replace(result, pages=tuple(pages))
