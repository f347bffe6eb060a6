"""`detect-forms`: the checkboxes of PDFs and images."""

import argparse
import gc
import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from omrkit import __version__
from omrkit.cli.running import run_command, stopping_cleanly
from omrkit.errors import UsageError

PROGRAM = "detect-forms"
MAX_PAGE_DIGITS = 6  # above any file's page count, and few enough for a range to be listed
REUSED_IMAGE_BLOCKS = 4  # of Pillow's memory: fresh ones from the kernel cost an eighth of a marked photo's time
EXAMPLES = """\
examples:
  detect-forms claim.pdf
  detect-forms scans/ -o results.csv --resume
  detect-forms scans/ --ocr -o answers.md
  detect-forms returns/ --like blank.pdf -o answers.xlsx --review review.html
  detect-forms review-results.json -o answers.xlsx

exit status: 0 when every file was read, 1 when some file failed, 2 for a wrong call"""


def page_numbers(text: str) -> tuple[int, ...]:
    """The pages that "1-3,7" means, in order."""
    pages: set[int] = set()
    number = rf"\s*(\d{{1,{MAX_PAGE_DIGITS}}})\s*"
    for part in text.strip(", ").split(","):
        found = re.fullmatch(f"{number}(?:[-–]{number})?", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
            raise argparse.ArgumentTypeError(f"{part!r} is not a page or a range: count from 1, as in 1-3,7")
        pages.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(sorted(pages))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        usage="%(prog)s FILE_OR_FOLDER... [options]",
        description="Find the checkboxes in PDFs and images, and read their state.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="FILE_OR_FOLDER", help="forms, folders, or saved results; - is standard input")
    add("--version", action="version", version=f"omrkit {__version__}")

    add = parser.add_argument_group("reading").add_argument
    add("--pages", type=page_numbers, metavar="1-3,7", help="only these pages of each file")
    add("--password", metavar="P", help="for encrypted PDFs")
    add("--ocr", action="store_true", help="read the captions of scans and photos (needs the ocr extra)")
    add("--like", metavar="FORM", help="a row for each copy of this form: a blank or filled copy, or its result JSON")
    add("--renderer", choices=["pdfium", "poppler"], default="pdfium", help="what draws PDFs (default: pdfium)")

    add = parser.add_argument_group("output").add_argument
    formats = ["table", "markdown", "json", "jsonl", "csv", "xlsx", "coco"]
    add("--format", choices=formats, help="default: by the extension of OUT, or else table")
    add("-o", "--output", type=Path, metavar="OUT", help="a file, or a folder for coco (default: standard output)")
    add("--columns", choices=["boxes", "questions"], default="boxes", help="of a --like table (default: boxes)")
    add("--annotate", type=Path, metavar="DIR", help="also save a copy of each file with its boxes marked")
    add("--review", type=Path, metavar="OUT.html", help="also write a page on which to correct the results")

    add = parser.add_argument_group("model").add_argument
    add("--model", type=Path, metavar="M.onnx", help="an exported model (default: the bundled one)")
    add("--threshold", type=float, metavar="T", help="the probability from which a box counts (default: the model's)")
    add("--device", default="cpu", metavar="D", help="cpu, cuda or cuda:N (default: cpu)")
    add("--classes", metavar="STATES", help="checked, unchecked or skip for each class, if the model does not say")

    add = parser.add_argument_group("batches").add_argument
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core)")
    add("--time-limit", type=float, metavar="S", help="seconds a page, after which its file fails (default: 45)")
    add("--resume", action="store_true", help="keep what an earlier run finished in OUT, and read only the rest")
    add("--ray", metavar="ADDRESS", help="run on a Ray cluster, or start one with 'local' (needs the ray extra)")
    return parser


def expand_patterns(patterns: Sequence[str]) -> list[str]:
    """The names that * and ? match, which Windows shells leave to the program. scan[1].pdf is a name, not a pattern."""
    return [name for pattern in patterns for name in sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]]  # noqa: PTH207


@stopping_cleanly()
def run(args: argparse.Namespace) -> int:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy starts a thread a core: the workers are the parallelism
    os.environ.setdefault("PILLOW_BLOCKS_MAX", str(REUSED_IMAGE_BLOCKS))
    values = vars(args).copy()
    given = expand_patterns(values.pop("inputs")) if sys.platform == "win32" else values.pop("inputs")
    settings = {name: values.pop(name) for name in ("model", "threshold", "device", "ocr", "renderer", "classes")}
    if values["output"] == Path("-"):
        values["output"] = None
    with _without_garbage_collection():
        from omrkit.batch.inputs import holds_results
        from omrkit.batch.options import BatchOptions
        from omrkit.batch.run import detect_forms
        from omrkit.batch.worker import in_background
        from omrkit.detector import Detector

    options = BatchOptions(**values)
    options.check(given, args.model)
    if saved := list(filter(holds_results, given)):
        from omrkit.batch.convert import convert

        if len(saved) < len(given):
            raise UsageError(f"{saved[0]} holds saved results, which are converted alone: leave out it or the forms")
        convert(given, options)
        return 0
    with _without_garbage_collection():
        import onnxruntime  # noqa: F401  (first, since it then lets go of the GIL while it loads the model)

        with in_background(lambda: _preload(given)):
            detector = Detector(threads=1, **settings)
    return int(detect_forms(given, detector, options).failed > 0)


def _preload(given: Sequence[str]) -> None:
    """Load once what each forked worker would otherwise load on its first page."""
    import numpy.ma  # noqa: F401  (for np.median)

    from omrkit.questions.linking.ranker import bundled_weights

    bundled_weights()
    if any(name.lower().endswith(".pdf") for name in given):
        import omrkit.reading.pdf_file
        import omrkit.text.box_characters
        import omrkit.text.pdf_layer  # noqa: F401


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """For imports, which make no garbage. Later collections skip their objects too, so a fork need not copy them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    """Give the exit status. Without `argv` this is the command itself, which ends the process."""
    args = make_parser().parse_intermixed_args(argv)
    status = run_command(PROGRAM, lambda: run(args))
    if argv is None and not args.ray:  # Ray tidies up at exit
        os._exit(status)  # all is written and closed, and unloading the libraries takes half as long as a page
    return status


if __name__ == "__main__":
    sys.exit(main())
