"""Pages a second and peak memory, from the start of the process to its last result."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.timing import CORES, DETECT_FORMS, Timing, files_of, hardware, inputs, parser_for, timed
from benchmarks.tables import print_table

HERE = Path(__file__).parent
WORK = {
    "real": "Real pages, as image files",
    "real.pdf": "The same, as a 300 dpi PDF",
    "scanned.pdf": "Scanned PDF, 300 dpi colour JPEG",
    "digital.pdf": "Digital PDF, with captions",
    "faxes": "Fax TIFFs, 204 x 196 dpi",
    "photos": "Phone photos, 12 megapixels",
}
REPEATS = 3  # omrkit's runs are short, so each is the median of several
START_REPEATS = 9
BARE_IMPORTS = "import os; os.environ['ORT_DISABLE_TELEMETRY'] = '1'; import onnxruntime, pikepdf, pypdfium2, PIL.Image"


def detect_forms(*arguments: object, repeats: int = REPEATS) -> Timing:
    return timed(DETECT_FORMS, *arguments, "--format", "jsonl", repeats=repeats)


def throughput(folder: Path, boxdetect: Path | None, baselines: dict[str, Timing]) -> Iterator[list[str]]:
    """A row for each kind of work. The tutorial's timings are left in `baselines`."""
    for name, title in WORK.items():
        if not (folder / name).exists():
            continue
        files = files_of(folder / name)
        ours = [detect_forms(folder / name), timed(sys.executable, HERE / "run_omrkit.py", *files, repeats=REPEATS)]
        tutorial = timed(sys.executable, HERE / "run_tutorial.py", folder / "tutorial.onnx", CORES, *files)
        baselines[name] = tutorial
        peaks = " / ".join(f"{timing.megabytes:.0f}" for timing in (*ours, tutorial))
        row = [title, *(f"{timing.rate:.1f}" for timing in ours), *against(tutorial, ours), peaks]
        if boxdetect and not name.endswith(".pdf"):
            row += against(timed(boxdetect, HERE / "run_boxdetect.py", *files), ours)
        yield row


def against(other: Timing, ours: list[Timing]) -> list[str]:
    return [f"{other.rate:.2f}", " / ".join(f"{timing.rate / other.rate:.1f}x" for timing in ours)]


def comparisons(folder: Path, tutorial: Timing) -> Iterator[list[str]]:
    scanned = folder / "scanned.pdf"
    cold = detect_forms(folder / "one-page.pdf", repeats=START_REPEATS).seconds
    bare = timed(sys.executable, "-c", BARE_IMPORTS, repeats=START_REPEATS).seconds
    title = "One scanned page from a cold start, against importing onnxruntime, pikepdf, pypdfium2 and Pillow"
    yield [title, f"{cold:.3f} s", f"{bare:.3f} s", f"{cold / bare:.2f}x"]
    two, one = (detect_forms(*[scanned] * 4, "--jobs", jobs, repeats=1) for jobs in (2, 1))
    yield [f"Two workers against one, on {len(one.pages)} scanned pages", *rates(two, one)]
    same = detect_forms(scanned, "--model", folder / "tutorial.onnx", "--classes", "checked,unchecked", repeats=1)
    yield ["The tutorial's own YOLO-NAS-S file in `detect-forms`, against the tutorial", *rates(same, tutorial)]


def rates(ours: Timing, other: Timing) -> list[str]:
    return [f"{ours.rate:.2f} pages/s", f"{other.rate:.2f} pages/s", f"{ours.rate / other.rate:.2f}x"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--boxdetect", type=Path, metavar="PYTHON", help="the python of an environment that has it")
    args = parser.parse_args()
    with inputs(args) as folder:
        print(f"Pages a second on {args.pages} pages, on {hardware()}. Each pair is `detect-forms` / Python.")
        peaks = "Peak MB: `detect-forms` / Python / tutorial"
        headings = ["Work", "`detect-forms`", "Python", "Tutorial", "Times the tutorial", peaks]
        headings += ["boxdetect", "Times boxdetect"] if args.boxdetect else []
        baselines: dict[str, Timing] = {}
        boxdetect = args.boxdetect and args.boxdetect.absolute()
        print_table(headings, throughput(folder, boxdetect, baselines))
        print_table(["Comparison", "omrkit", "Against", "Ratio"], comparisons(folder, baselines["scanned.pdf"]))


if __name__ == "__main__":
    main()
