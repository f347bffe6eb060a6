"""A whole run: files found, read by workers, and written to every output that was asked for."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext

from omrkit.batch.inputs import InputFinder, local_input
from omrkit.batch.job import PAGE_TIME_LIMIT, FileOutcome, Job
from omrkit.batch.many import default_jobs
from omrkit.batch.options import BatchOptions
from omrkit.batch.outputs import Outputs
from omrkit.batch.pool import Pool
from omrkit.batch.progress import Progress, print_message
from omrkit.batch.storage import is_remote
from omrkit.batch.tally import Tally, count_of
from omrkit.detector import Detector
from omrkit.errors import ReadError, UsageError
from omrkit.inference.model import available_cores
from omrkit.output.annotating import Annotator


def detect_forms(given: Sequence[str], detector: Detector, options: BatchOptions) -> Tally:
    """Read the files, folders and "-" in `given` into the outputs, and give the counts.

    `detector` has one thread, so that workers can be forked with its model loaded, and `options` have been checked.
    Progress, failures and the last line go to standard error.
    """
    job = _job(given, detector, options)
    is_batch = len(given) > 1 or is_remote(given[0]) or os.path.isdir(given[0])  # noqa: PTH112
    with Outputs(job, options, is_batch=is_batch) as outputs, ExitStack() as stack:
        own_images = options.dataset and options.dataset / "images"
        finder = InputFinder(given, own_images)
        names = outputs.to_read(finder)
        progress = Progress(lambda: sum(1 for _ in InputFinder(given, own_images)), outputs.tally.files)
        stack.enter_context(closing(progress))
        if outputs.tally.files:
            print_message(f"going on after {count_of(outputs.tally.files, 'finished file')}")

        def on_page(pages_in_file: int) -> None:
            outputs.check_room(pages_in_file)
            progress.page_done(pages_in_file)

        if options.ray:
            from omrkit.batch.on_ray import run_on_ray

            outcomes = stack.enter_context(run_on_ray(options.ray, job, names, options.jobs))
        else:
            inherited = detector if detector.model.device == "cpu" else None
            jobs = options.jobs or default_jobs(detector, available_cores())
            pool = Pool(job, jobs, fork_from=inherited, on_page=on_page)
            outcomes = stack.enter_context(closing(pool)).run(map(local_input, names))
        for outcome in outcomes:
            _write(outcome, outputs, progress, options)
        if not outputs.tally.files:
            but = " but marked copies, which are read only when they are named" * bool(finder.marked_copies)
            raise ReadError(f"there is no PDF or image in {', '.join(given)}{but}")
    for line in _last_lines(finder, outputs, job):
        print_message(line)
    return outputs.tally


def _job(given: Sequence[str], detector: Detector, options: BatchOptions) -> Job:
    reference = annotator = None
    if options.like:
        from omrkit.template.reference import Reference

        reference = Reference.load(options.like, detector, password=options.password)
    elif options.columns != "boxes":
        raise UsageError("--columns questions makes a table of copies of one form: name that form with --like")
    if options.annotate:
        annotator = Annotator.for_inputs(options.annotate, given)
        if name := next(filter(annotator.may_write, given), None):
            raise UsageError(f"{name} is an input that --annotate could replace: annotate into another folder")
    time_limit, pictures = options.time_limit or PAGE_TIME_LIMIT, bool(options.dataset or options.review)
    return Job(
        detector.settings, detector.info, options.pages, options.password, time_limit, reference, annotator, pictures
    )


def _last_lines(finder: InputFinder, outputs: Outputs, job: Job) -> Iterator[str]:
    tally = outputs.tally
    if finder.skipped:
        yield f"passed over {count_of(finder.skipped, 'file')} of other kinds"
    if finder.marked_copies:
        yield f"passed over {count_of(finder.marked_copies, 'marked copy', 'marked copies')}"
    if not job.settings["ocr"]:
        if tally.pages_without_text:
            yield f"no text on {count_of(tally.pages_without_text, 'page')}: to read captions and questions, add --ocr"
        elif job.reference and Tally.of([job.reference.document]).pages_without_text:
            yield f"no text on {job.reference.name}: to name the columns by their questions, add --ocr"
    if job.reference and tally.suggests_a_poor_reference:
        yield (
            f"many pages were refused or are doubtful, so {job.reference.name} may be a poor reference: "
            "if they are of this form, use the blank PDF, or the cleanest and flattest scan"
        )
    for page, count in outputs.missed_boxes.counts.items():
        boxes = count_of(count, "box", "boxes")
        yield f"page {page} of the reference has no column for {boxes} on its copies: to add the columns, use --review"
    yield str(tally)


def _write(outcome: FileOutcome, outputs: Outputs, progress: Progress, options: BatchOptions) -> None:
    on_screen = options.output is None and sys.stdout.isatty()
    error = None if on_screen and options.chosen_format == "table" else outcome.result.error  # the table shows it
    messages = list(filter(None, [error, *outcome.notes]))
    with progress.paused() if on_screen or messages else nullcontext():
        for message in messages:
            print_message(message)
        outputs.add(outcome)
    progress.file_done()
