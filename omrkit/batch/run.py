"""A whole run: files found, read by workers, and written to every output that was asked for."""

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from omrkit.batch.finding import Finder, local_input
from omrkit.batch.job import Input, Job, Outcome
from omrkit.batch.journal import file_key
from omrkit.batch.many import checked_jobs, checked_time_limit, usual_jobs
from omrkit.batch.options import Options
from omrkit.batch.outputs import Outputs
from omrkit.batch.pool import Pool
from omrkit.batch.progress import Progress
from omrkit.batch.tally import Tally, counted
from omrkit.detector import Detector
from omrkit.errors import ReadError, UsageError
from omrkit.inference.model import available_cores
from omrkit.results import Failure


def detect_forms(given: Sequence[str], detector: Detector, options: Options) -> Tally:
    """Read the files, folders and "-" in `given`. Progress, failures and the last line go to standard error."""
    options.check(given, detector.model.path)
    jobs = checked_jobs(options.jobs)
    with ExitStack() as stack:
        job = _job(given, detector, options, stack)
        outputs = stack.enter_context(Outputs(job, options))
        finder = Finder(given, _own_files(job, options))
        progress = Progress(lambda: sum(1 for _ in Finder(given, _own_files(job, options))), outputs.tally.files)
        stack.enter_context(closing(progress))
        if outputs.tally.files:
            progress.say(f"going on after {counted(outputs.tally.files, 'finished file')}")

        def on_page(pages_in_file: int) -> None:
            outputs.check_room(pages_in_file)
            progress.page_done(pages_in_file)

        keys: deque[str] = deque()
        names = _still_to_do(finder, outputs.done, keys)
        if options.ray:
            from omrkit.batch.on_ray import run_on_ray

            outcomes = stack.enter_context(run_on_ray(options.ray, job, names, jobs))
        else:
            inherited = detector if detector.threads == 1 and detector.model.device == "cpu" else None
            pool = Pool(job, jobs or usual_jobs(detector, available_cores()), fork_from=inherited, on_page=on_page)
            outcomes = stack.enter_context(closing(pool)).run(map(_as_input, names))
        for outcome in outcomes:
            _write(outcome, keys.popleft(), outputs, progress, options)
        if not outputs.tally.files:
            raise ReadError(f"there is no PDF or image in {', '.join(given)}")
    if finder.skipped:
        progress.say(f"passed over {counted(finder.skipped, 'file')} of other kinds")
    progress.say(str(outputs.tally))
    return outputs.tally


def _job(given: Sequence[str], detector: Detector, options: Options, stack: ExitStack) -> Job:
    reference = annotator = pictures = None
    time_limit = checked_time_limit(options.time_limit)
    if options.like:
        from omrkit.template.reference import Reference

        reference = Reference.load(options.like, detector, password=options.password)
    if options.annotate:
        from omrkit.output.annotating import Annotator

        annotator = Annotator.for_inputs(options.annotate, given)
        if name := next(filter(annotator.may_write, given), None):
            raise UsageError(f"{name} is an input that --annotate could replace: annotate into another folder")
    if folder := options.dataset or (options.review and options.review.parent):
        from omrkit.output.pictures import scratch_folder

        pictures = Path(stack.enter_context(scratch_folder(folder)))
    return Job(
        detector.settings, detector.info, options.pages, options.password, time_limit, reference, annotator, pictures
    )


def _own_files(job: Job, options: Options) -> Callable[[str], bool]:
    """Tells what this run writes, lest it be read as input when it lies in a folder of inputs."""
    images = options.dataset and os.path.realpath(options.dataset / "images")

    def is_output(path: str) -> bool:
        if job.annotator and job.annotator.may_write(path):
            return True
        return bool(images) and Path(path).name == "images" and os.path.realpath(path) == images

    return is_output


def _still_to_do(found: Iterable[str | Failure], done: Counter[str], keys: deque[str]) -> Iterator[str | Failure]:
    """Also leaves each one's key in `keys`. It is taken now, since a file may still be growing when it is read."""
    for item in found:
        key = file_key(item.source if isinstance(item, Failure) else item)
        if done[key]:
            done[key] -= 1
        else:
            keys.append(key)
            yield item


def _as_input(item: str | Failure) -> Input | Failure:
    return item if isinstance(item, Failure) else local_input(item)


def _write(outcome: Outcome, key: str, outputs: Outputs, progress: Progress, options: Options) -> None:
    on_screen = options.output is None and sys.stdout.isatty()
    if outcome.result.error and not (on_screen and options.chosen_format == "table"):
        progress.say(outcome.result.error)
    with progress.aside() if on_screen else ExitStack():
        outputs.add(outcome, key)
    progress.file_done()
