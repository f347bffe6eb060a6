"""Print the accuracy tables, from the pages and files whose split is `test`.

python -m benchmarks.accuracy LABELLED... [--no-boxes DIR] [--forms DIR] [--changed] [--boxdetect PYTHON]
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.accuracy.mistakes import draw_mistakes
from benchmarks.accuracy.tally import CHANGES, Tally, tally, test_files, test_pages
from benchmarks.tables import print_table
from omrkit import Detector
from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import ErrorCounts, compare_boxes
from omrkit.geometry import Floats, overlaps, sizes

CONFIDENCE_BANDS = ((0.0, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1.01))
SOURCE_HEADINGS = ("Source", "Pages", "Boxes", "Missed", "Spurious", "Wrong state", "Errors per 100", "boxdetect")

Row = tuple[object, ...]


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


def source_rows(sources: dict[str, list[Tally]], boxdetect: Path | None) -> Iterator[Row]:
    peers = []
    for name, tallies in sources.items():
        peers.append(boxdetect_errors(boxdetect, [one.labels for one in tallies]) if boxdetect else np.nan)
        counts = total(tallies)
        errors = counts.missed, counts.spurious, counts.wrong_state, counts.errors_per_100
        yield name, counts.pages, counts.boxes, *errors, peers[-1]
    yield "Mean over sources", *[""] * 5, mean(total(one).errors_per_100 for one in sources.values()), mean(peers)


def other_page_rows(args: argparse.Namespace, pages: list[list[DatasetPage]], detector: Detector) -> Iterator[Row]:
    for name, change in CHANGES.items() if args.changed else ():
        rates = [total([tally(page, detector, change) for page in source]).errors_per_100 for source in pages]
        yield f"{name}: errors per 100 boxes", mean(rates)
    if args.no_boxes:
        documents = [detector.detect(path) for path in test_files(args.no_boxes)]
        found, count = sum(len(one.checkboxes) for one in documents), sum(len(one.pages) for one in documents)
        yield "Spurious boxes on pages that have none", f"{found} on {count} pages"
    if args.forms:
        boxes = [box for path in test_files(args.forms) for box in detector.detect(path).checkboxes]
        yield "Boxes called checked on blank forms", f"{sum(box.checked for box in boxes)} of {len(boxes)}"


def counted_boxes(tallies: list[Tally]) -> Floats:
    """Of each found box that counts, [3, N]: its confidence, its flag, and whether it is wrong."""
    boxes = []
    for one in tallies:
        found, wrong = one.result.checkboxes, {*one.compared.spurious, *one.compared.wrong_state[:, 1]}
        boxes += [(found[n].confidence, found[n].needs_review, n in wrong) for n in {*wrong, *one.compared.pairs[:, 1]}]
    return np.array(boxes).T


def review_rows(tallies: list[Tally]) -> Iterator[Row]:
    _, flagged, is_wrong = counted_boxes(tallies)
    fits = [overlaps(one.true_boxes, one.found_boxes)[tuple(one.compared.pairs.T)] for one in tallies]
    passed = total([one for one in tallies if not one.result.needs_review])
    yield "Mean IoU with the printed box", float(np.concatenate(fits).mean())
    yield "Boxes flagged `needs_review`", f"{flagged.mean():.1%}"
    yield "Spurious and wrong-state boxes that are flagged", f"{flagged @ is_wrong:.0f} of {is_wrong.sum():.0f}"
    yield "Pages flagged", f"{len(tallies) - passed.pages} of {len(tallies)}"
    yield "Pages not flagged that have no error", f"{passed.clean_pages} of {passed.pages}"


def confidence_rows(tallies: list[Tally]) -> Iterator[Row]:
    confidence, _, is_wrong = counted_boxes(tallies)
    for low, high in CONFIDENCE_BANDS:
        if (band := (low <= confidence) & (confidence < high)).any():
            right = 1 - is_wrong[band].mean()
            yield f"{low} to {min(high, 1)}", band.sum(), f"{confidence[band].mean():.1%}", f"{right:.1%}"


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
    print_table(SOURCE_HEADINGS, source_rows(sources, args.boxdetect))
    if args.mistakes:
        draw_mistakes(tallies, args.mistakes)
    print_table(["Measure", "Result"], chain(other_page_rows(args, [*pages.values()], detector), review_rows(tallies)))
    print_table(["Confidence", "Boxes", "Mean confidence", "Right"], confidence_rows(tallies))


if __name__ == "__main__":
    main()
