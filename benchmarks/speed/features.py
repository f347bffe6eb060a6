"""What each option costs beside plain detection of the same pages, and `--ocr` beside RapidOCR."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.timing import (
    CORES,
    DETECT_FORMS,
    OMRKIT,
    ROOT,
    Timing,
    files_of,
    hardware,
    inputs,
    parser_for,
    timed,
)
from benchmarks.tables import print_table


def comparisons(folder: Path, out: Path) -> Iterator[tuple[str, Timing, str, Timing]]:
    """Each row's work and its timing, and what it is set against."""
    scanned, scans, photos = (folder / name for name in ("scanned.pdf", "scans", "photos"))
    pages, kind = (folder / "real", "real pages") if (folder / "real").exists() else (scans, "scans")
    plain = {path: timed(DETECT_FORMS, path) for path in {scanned, scans, photos, pages}}
    for title, path, *option in (
        ("`--like`, scanned PDF", scanned, "--like", ROOT / "samples" / "blank.pdf"),
        ("`--annotate`, scanned PDF", scanned, "--annotate", out),
        ("`--annotate`, photos", photos, "--annotate", out),
    ):
        yield title, timed(DETECT_FORMS, path, *option), "Without it", plain[path]
    timed(DETECT_FORMS, pages, "--format", "coco", "-o", out / "dataset")
    detection = timed(DETECT_FORMS, out / "dataset" / "images")
    yield f"`omrkit evaluate`, {kind}", timed(OMRKIT, "evaluate", out / "dataset"), "`detect-forms`", detection
    timed(sys.executable, "-m", "benchmarks.speed.answer_sheet", out / "sheet.jpg")
    sheets = timed(DETECT_FORMS, *[out / "sheet.jpg"] * len(files_of(scans)))
    yield "Scans of a sheet of 1,000 bubbles", sheets, "Scans of the sample form", plain[scans]
    ocr = timed(DETECT_FORMS, pages, "--ocr")
    yield f"`--ocr`, {kind}", ocr, "Without it", plain[pages]
    whole = timed(sys.executable, Path(__file__).with_name("run_rapidocr.py"), CORES, *files_of(pages))
    yield f"RapidOCR, the same {kind} whole", whole, "`--ocr`", ocr


def main() -> None:
    args = parser_for(__doc__).parse_args()
    if args.forms:
        raise SystemExit("--like needs copies of the sample form: leave out --forms")
    with inputs(args) as folder, tempfile.TemporaryDirectory() as out:
        print(f"Whole processes on {args.pages} pages, on {hardware()}.")
        rows = (
            [title, f"{own.seconds:.1f}", f"{own.megabytes:.0f}", against, f"{own.seconds / other.seconds:.1f}x"]
            for title, own, against, other in comparisons(folder, Path(out))
        )
        print_table(["Work", "Seconds", "Peak MB", "Against", "Times as long"], rows)


if __name__ == "__main__":
    main()
