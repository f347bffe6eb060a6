"""Print the accuracy tables, from the pages and files whose split is `test`.

python -m benchmarks.accuracy LABELLED... [--no-boxes DIR] [--forms DIR] [--changed] [--boxdetect PYTHON]
"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.accuracy.mistakes import draw_mistakes
from benchmarks.accuracy.tally import CHANGES, Tally, tally, test_files, test_pages
from omrkit import Detector
from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import ErrorCounts, compare_boxes
from omrkit.geometry import overlaps, sizes

CONFIDENCE_BANDS = ((0.0, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1.01))


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def total(tallies: list[Tally]) -> ErrorCounts:
    return sum((one.compared.counts for one in tallies), ErrorCounts())


def boxdetect_errors(python: Path, pages: list[DatasetPage]) -> float:
    jobs = [
        {
            "path": str(page.path),
            "sizes": sizes(page.boxes[page.states != IGNORED])[:, ::-1].round().astype(int).tolist(),
        }
        for page in pages
    ]
    call = [str(python), str(Path(__file__).with_name("run_boxdetect.py"))]
    done = subprocess.run(call, input="\n".join(map(json.dumps, jobs)), capture_output=True, text=True, check=True)
    counts = ErrorCounts()
    for page, line in zip(pages, done.stdout.splitlines(), strict=True):
        found = np.array(json.loads(line)).reshape(-1, 5)
        counts += compare_boxes(page.boxes, page.states, found[:, :4], np.where(found[:, 4], CHECKED, UNCHECKED)).counts
    return counts.errors_per_100


def print_sources(sources: dict[str, list[Tally]], boxdetect: Path | None) -> None:
    heading("Source", "Pages", "Boxes", "Missed", "Spurious", "Wrong state", "Errors per 100", "boxdetect")
    peers = []
    for name, tallies in sources.items():
        peers.append(boxdetect_errors(boxdetect, [one.labels for one in tallies]) if boxdetect else np.nan)
        counts = total(tallies)
        row(
            name,
            counts.pages,
            counts.boxes,
            counts.missed,
            counts.spurious,
            counts.wrong_state,
            counts.errors_per_100,
            peers[-1],
        )
    row("Mean over sources", *[""] * 5, mean(total(one).errors_per_100 for one in sources.values()), mean(peers))


def print_review(tallies: list[Tally]) -> None:
    boxes, fits = [], []  # each found box that counts: its confidence, its flag, and whether it is wrong
    for one in tallies:
        pairs, found = one.compared.pairs, one.result.checkboxes
        wrong = {*one.compared.spurious, *one.compared.wrong_state[:, 1]}
        boxes += [(found[n].confidence, found[n].needs_review, n in wrong) for n in {*wrong, *pairs[:, 1]}]
        fits += overlaps(one.true_boxes, one.found_boxes)[pairs[:, 0], pairs[:, 1]].tolist()
    confidence, flagged, is_wrong = np.array(boxes).T
    passed = total([one for one in tallies if not one.result.needs_review])
    row("Mean IoU with the printed box", mean(fits))
    row("Boxes flagged `needs_review`", f"{flagged.mean():.1%}")
    row("Spurious and wrong-state boxes that are flagged", f"{flagged @ is_wrong:.0f} of {is_wrong.sum():.0f}")
    row("Pages flagged", f"{len(tallies) - passed.pages} of {len(tallies)}")
    row("Pages not flagged that have no error", f"{passed.clean_pages} of {passed.pages}")
    heading("Confidence", "Boxes", "Mean confidence", "Right")
    for low, high in CONFIDENCE_BANDS:
        if (band := (low <= confidence) & (confidence < high)).any():
            row(
                f"{low} to {min(high, 1)}",
                band.sum(),
                f"{confidence[band].mean():.1%}",
                f"{1 - is_wrong[band].mean():.1%}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labelled", type=Path, nargs="+", help="a COCO folder for each source")
    parser.add_argument("--model", type=Path, help="default: the bundled one")
    parser.add_argument("--changed", action="store_true", help="also score the pages turned, skewed and at 100 dpi")
    parser.add_argument("--no-boxes", type=Path, help="pages with no checkbox, and their manifest.csv")
    parser.add_argument("--forms", type=Path, help="blank fillable PDFs, and their manifest.csv")
    parser.add_argument("--boxdetect", type=Path, metavar="PYTHON", help="an interpreter that has boxdetect")
    parser.add_argument("--mistakes", type=Path, metavar="OUT.png", help="draw every error")
    args = parser.parse_args()
    detector = Detector(args.model)
    pages = {folder.name: test_pages(folder) for folder in args.labelled}
    sources = {name: [tally(page, detector) for page in source] for name, source in pages.items()}
    tallies = [one for source in sources.values() for one in source]
    print_sources(sources, args.boxdetect)
    if args.mistakes:
        draw_mistakes(tallies, args.mistakes)
    heading("Measure", "Result")
    for name, change in CHANGES.items() if args.changed else ():
        rates = [total([tally(page, detector, change) for page in source]).errors_per_100 for source in pages.values()]
        row(f"{name}: errors per 100 boxes", mean(rates))
    if args.no_boxes:
        documents = [detector.detect(path) for path in test_files(args.no_boxes)]
        found, count = sum(len(one.checkboxes) for one in documents), sum(len(one.pages) for one in documents)
        row("Spurious boxes on pages that have none", f"{found} on {count} pages")
    if args.forms:
        boxes = [box for path in test_files(args.forms) for box in detector.detect(path).checkboxes]
        row("Boxes called checked on blank forms", f"{sum(box.checked for box in boxes)} of {len(boxes)}")
    print_review(tallies)


if __name__ == "__main__":
    main()
