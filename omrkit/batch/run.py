"""A whole run: files found, read by workers, and written to every output that was asked for."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from omrkit.batch.finding import Finder, local_input
from omrkit.batch.job import Input, Job, Outcome
from omrkit.batch.many import checked_jobs, checked_time_limit, usual_jobs
from omrkit.batch.options import Options
from omrkit.batch.output_file import Task
from omrkit.batch.outputs import Outputs
from omrkit.batch.pool import Pool
from omrkit.batch.progress import Progress, say
from omrkit.batch.storage import is_remote
from omrkit.batch.tally import Tally, counted
from omrkit.detector import Detector
from omrkit.errors import ReadError, UsageError
from omrkit.inference.model import available_cores
from omrkit.results import Failure


def detect_forms(given: Sequence[str], detector: Detector, options: Options) -> Tally:
    """Read the files, folders and "-" in `given`. Progress, failures and the last line go to standard error."""
    options.check(given, detector.model.path)
    jobs = checked_jobs(options.jobs)
    job = _job(given, detector, options)
    is_batch = len(given) > 1 or is_remote(given[0]) or os.path.isdir(given[0])  # noqa: PTH112
    with Outputs(job, options, is_batch=is_batch) as outputs, ExitStack() as stack:
        finder = Finder(given, _own_files(options))
        tasks = outputs.tasks(finder)
        progress = Progress(lambda: sum(1 for _ in Finder(given, _own_files(options))), outputs.tally.files)
        stack.enter_context(closing(progress))
        if outputs.tally.files:
            say(f"going on after {counted(outputs.tally.files, 'finished file')}")

        def on_page(pages_in_file: int) -> None:
            outputs.check_room(pages_in_file)
            progress.page_done(pages_in_file)

        begun: deque[Task] = deque()

        def names() -> Iterator[str | Failure]:
            for task in tasks:
                begun.append(task)
                yield task.item

        if options.ray:
            from omrkit.batch.on_ray import run_on_ray

            outcomes = stack.enter_context(run_on_ray(options.ray, job, names(), jobs))
        else:
            inherited = detector if detector.threads == 1 and detector.model.device == "cpu" else None
            pool = Pool(job, jobs or usual_jobs(detector, available_cores()), fork_from=inherited, on_page=on_page)
            outcomes = stack.enter_context(closing(pool)).run(map(_as_input, names()))
        for outcome in outcomes:
            _write(outcome, begun.popleft(), outputs, progress, options)
        if not outputs.tally.files:
            but = " but marked copies, which are read only when they are named" * bool(finder.marked_copies)
            raise ReadError(f"there is no PDF or image in {', '.join(given)}{but}")
    for line in _last_lines(finder, outputs.tally, job):
        say(line)
    return outputs.tally


def _job(given: Sequence[str], detector: Detector, options: Options) -> Job:
    reference = annotator = None
    time_limit = checked_time_limit(options.time_limit)
    if options.like:
        from omrkit.template.reference import Reference

        reference = Reference.load(options.like, detector, password=options.password)
    elif options.columns != "boxes":
        raise UsageError("--columns questions makes a table of copies of one form: name that form with --like")
    if options.annotate:
        from omrkit.output.annotating import Annotator

        annotator = Annotator.for_inputs(options.annotate, given)
        if name := next(filter(annotator.may_write, given), None):
            raise UsageError(f"{name} is an input that --annotate could replace: annotate into another folder")
    pictures = bool(options.dataset or options.review)
    return Job(
        detector.settings, detector.info, options.pages, options.password, time_limit, reference, annotator, pictures
    )


def _own_files(options: Options) -> Callable[[str], bool]:
    """Tells the folder of pictures that this run writes, lest it be read as input."""
    images = options.dataset and os.path.realpath(options.dataset / "images")
    return lambda path: Path(path).name == "images" and os.path.realpath(path) == images


def _last_lines(finder: Finder, tally: Tally, job: Job) -> Iterator[str]:
    if finder.skipped:
        yield f"passed over {counted(finder.skipped, 'file')} of other kinds"
    if finder.marked_copies:
        yield f"passed over {counted(finder.marked_copies, 'marked copy', 'marked copies')}"
    if not job.settings["ocr"]:
        if tally.pages_without_text:
            yield f"no text on {counted(tally.pages_without_text, 'page')}: to read captions and questions, add --ocr"
        elif job.reference and Tally.of([job.reference.document]).pages_without_text:
            yield f"no text on {job.reference.name}: to name the columns by their questions, add --ocr"
    if job.reference and tally.suggests_a_poor_reference:
        yield (
            f"many pages were refused or are doubtful, so {job.reference.name} may be a poor reference: "
            "if they are of this form, use the blank PDF, or the cleanest and flattest scan"
        )
    yield str(tally)


def _as_input(item: str | Failure) -> Input | Failure:
    return item if isinstance(item, Failure) else local_input(item)


def _write(outcome: Outcome, task: Task, outputs: Outputs, progress: Progress, options: Options) -> None:
    on_screen = options.output is None and sys.stdout.isatty()
    if outcome.result.error and not (on_screen and options.chosen_format == "table"):
        progress.say(outcome.result.error)
    for note in outcome.notes:
        progress.say(note)
    with progress.aside() if on_screen else ExitStack():
        outputs.add(outcome, task)
    progress.file_done()
