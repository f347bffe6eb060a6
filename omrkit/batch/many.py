"""`Detector.detect_many`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from omrkit.batch.job import TIME_LIMIT, Input, Job, Outcome
from omrkit.batch.pool import Pool
from omrkit.detector import Detector
from omrkit.errors import UsageError
from omrkit.reading import PagePicture, Source
from omrkit.reading.page import listed_pages
from omrkit.results import Document, Result

MOST_GPU_JOBS = 4  # by default: each holds its own CUDA context of several hundred megabytes


def detect_many(
    detector: Detector,
    sources: Iterable[Source],
    *,
    pages: Iterable[int] | None = None,
    password: str | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
) -> Iterator[Result]:
    """A wrong call is refused at once. Nothing is read, and no worker started, until a result is asked for."""
    if isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read") or not isinstance(sources, Iterable):
        raise UsageError("detect_many takes several sources: put a single one in a list, or use detect")
    chosen = None if pages is None else tuple(listed_pages(pages))
    settings = detector.settings | {"threshold": detector.threshold, "renderer": detector.renderer}  # as they are now
    job = Job(settings, detector.info, chosen, password, checked_time_limit(time_limit))
    return _results(Pool(job, checked_jobs(jobs) or usual_jobs(detector, detector.threads)), job, sources)


def usual_jobs(detector: Detector, cores: int) -> int:
    return cores if detector.model.device == "cpu" else min(cores, MOST_GPU_JOBS)


def checked_jobs(jobs: int | None) -> int | None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs is at least 1, not {jobs}")
    return jobs


def checked_time_limit(seconds: float | None) -> float:
    if seconds is not None and not seconds > 0:
        raise UsageError(f"the time limit is a number of seconds above 0, not {seconds}")
    return seconds or TIME_LIMIT


def _results(pool: Pool, job: Job, sources: Iterable[Source]) -> Iterator[Result]:
    with closing(pool):
        for outcome in pool.run(map(Input.of, sources)):
            yield _drawable(outcome, job)


def _drawable(outcome: Outcome, job: Job) -> Result:
    content, result = outcome.content, outcome.result
    if content is None or not isinstance(result, Document):
        return result
    pages = (
        replace(page, picture=PagePicture(content, page.number, job.password, job.settings["renderer"]))
        for page in result.pages
    )
    return replace(result, pages=tuple(pages))
