"""The time and peak memory of the other options and commands, each on a small and a large input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.timing import DETECT_FORMS, OMRKIT, ROOT, hardware, inputs, parser_for, timed
from benchmarks.tables import print_table

DATASET_PAGES = (5, 50)


def commands(folder: Path, pages: int, out: Path) -> Iterator[tuple[str, list[tuple[int, list[object]]]]]:
    """Each row's title, and for the small and the large input its pages and its command."""
    scan, small = folder / "scanned.pdf", ROOT / "samples" / "scan.pdf"
    options = {
        "`detect-forms`": [],
        "`--annotate`, PDF": ["--annotate", out / "marked"],
        "`--ocr`": ["--ocr"],
        "`--like`": ["--like", ROOT / "samples" / "blank.pdf"],
    }
    for title, extra in options.items():
        yield title, [(count, [DETECT_FORMS, path, *extra]) for count, path in ((3, small), (pages, scan))]
    photos = ((1, folder / "photos" / "0000.jpg"), (pages, folder / "photos"))
    yield "`--annotate`, photos", [(n, [DETECT_FORMS, path, "--annotate", out / f"photos-{n}"]) for n, path in photos]
    yield "`omrkit synth`", [(n, [OMRKIT, "synth", out / f"set-{n}", "--pages", n]) for n in DATASET_PAGES]
    yield "`omrkit evaluate`", [(n, [OMRKIT, "evaluate", out / f"set-{n}" / "train.json"]) for n in DATASET_PAGES]
    yield (
        "`omrkit train --epochs 1`",
        [(n, [OMRKIT, "train", out / f"set-{n}", "-o", out / f"run-{n}", "--epochs", 1]) for n in DATASET_PAGES],
    )


def cells(pages: int, command: list[object]) -> list[str]:
    timing = timed(*command)
    return [str(pages), f"{timing.seconds:.2f}", f"{timing.megabytes:.0f}"]


def main() -> None:
    args = parser_for(__doc__).parse_args()
    if args.forms:
        raise SystemExit("--like needs copies of the sample form: leave out --forms")
    with inputs(args) as folder, tempfile.TemporaryDirectory() as out:
        print(f"Whole processes, on {hardware()}.")
        rows = (
            [title, *cells(*small), *cells(*large)] for title, (small, large) in commands(folder, args.pages, Path(out))
        )
        print_table(["Command", *["Pages", "Seconds", "Peak MB"] * 2], rows)


if __name__ == "__main__":
    main()
