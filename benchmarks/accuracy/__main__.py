"""Print the accuracy tables, from the pages and files whose split is `test`.

python -m benchmarks.accuracy LABELLED... [--no-boxes DIR] [--forms DIR] [--changed] [--boxdetect PYTHON]
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.accuracy.mistakes import draw_mistakes
from benchmarks.accuracy.tally import CHANGES, ReadPage, crop_errors, tally, test_files, test_pages
from benchmarks.tables import print_table
from omrkit import Detector
from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import ErrorCounts, compare_boxes
from omrkit.geometry import Floats, overlaps, sizes
from omrkit.inference.locate import find_boxes
from omrkit.reading import open_source

PRODUCTION = Path(__file__).parents[2] / "docs" / "production.md"
CONFIDENCE_BANDS = ((0.0, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1.01))
SOURCE_HEADINGS = (
    *("Source", "Pages", "Clean", "Held", "Silently wrong", "Boxes", "Missed", "Spurious", "Wrong state"),
    *("Errors per 100", "Wrong answers per 100", "boxdetect"),
)

Row = tuple[object, ...]


def total(tallies: list[ReadPage]) -> ErrorCounts:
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


def wrong_answers(tallies: list[ReadPage]) -> float:
    """Per 100 checked boxes: those not reported as checked, and the boxes wrongly reported so."""
    confusion = sum(one.compared.confusion for one in tallies)
    checked, right = confusion[CHECKED].sum(), confusion[CHECKED, CHECKED]
    return 100 * (checked + confusion[:, CHECKED].sum() - 2 * right) / checked


def source_rows(sources: dict[str, list[ReadPage]], boxdetect: Path | None) -> Iterator[Row]:
    rates = []
    for name, tallies in sources.items():
        counts, passed = total(tallies), total([one for one in tallies if not one.result.needs_review])
        pages = counts.pages, counts.clean_pages, counts.pages - passed.pages, passed.pages - passed.clean_pages
        if counts.boxes:
            peer = boxdetect_errors(boxdetect, [one.labels for one in tallies]) if boxdetect else np.nan
            rates.append((counts.errors_per_100, wrong_answers(tallies), peer))
        boxes = counts.boxes, counts.missed, counts.spurious, counts.wrong_state
        yield name, *pages, *boxes, *(rates[-1] if counts.boxes else [""] * 3)
    yield "Mean over sources", *[""] * 8, *map(mean, zip(*rates, strict=True))


def other_page_rows(args: argparse.Namespace, pages: list[list[DatasetPage]], detector: Detector) -> Iterator[Row]:
    if args.changed:
        marked = [source for source in pages if any(len(page.boxes) for page in source)]
        for name, change in CHANGES.items():
            rates = [total([tally(page, detector, change) for page in source]).errors_per_100 for source in marked]
            yield f"{name}: errors per 100 boxes", mean(rates)
        crops = [sum((crop_errors(page, detector) for page in source), ErrorCounts()) for source in marked]
        yield "Tight crops of one box: errors per 100 boxes", mean(counts.errors_per_100 for counts in crops)
        rates = [sum((alone(detector.model.path, page) for page in source), ErrorCounts()) for source in marked]
        yield "The model file alone: errors per 100 boxes", mean(counts.errors_per_100 for counts in rates)
    if args.no_boxes:
        documents = [detector.detect(path) for path in test_files(args.no_boxes)]
        found, count = sum(len(one.checkboxes) for one in documents), sum(len(one.pages) for one in documents)
        yield "Spurious boxes on pages that have none", f"{found} on {count} pages"
    if args.forms:
        states = [state for path in test_files(args.forms) for state in pictured_states(path, detector)]
        yield "Boxes called checked on blank forms, from the picture alone", f"{sum(states)} of {len(states)}"


def alone(model: Path, page: DatasetPage) -> ErrorCounts:
    """By the program in the manual, which does without omrkit."""
    program: dict = {}
    exec(re.findall(r"```python\n(.*?)```", PRODUCTION.read_text("utf-8"), re.DOTALL)[0], program)
    found = program["find_checkboxes"](model, page.path)
    states = [CHECKED if checked else UNCHECKED for _, checked in found]
    return compare_boxes(page.boxes, page.states, [box for box, _ in found], states, page.complete).counts


def pictured_states(path: Path, detector: Detector) -> Iterator[bool]:
    with open_source(path) as file:
        for page in file.pages():
            yield from (box.checked for box in find_boxes(page, detector.model, detector.threshold).boxes)


def counted_boxes(tallies: list[ReadPage]) -> Floats:
    """Of each found box that counts, [3, N]: its confidence, its flag, and whether it is wrong."""
    boxes = []
    for one in tallies:
        found, wrong = one.result.checkboxes, {*one.compared.spurious, *one.compared.wrong_state[:, 1]}
        boxes += [(found[n].confidence, found[n].needs_review, n in wrong) for n in {*wrong, *one.compared.pairs[:, 1]}]
    return np.array(boxes).T


def review_rows(tallies: list[ReadPage]) -> Iterator[Row]:
    _, flagged, is_wrong = counted_boxes(tallies)
    fits = [overlaps(one.true_boxes, one.found_boxes)[tuple(one.compared.pairs.T)] for one in tallies]
    passed = total([one for one in tallies if not one.result.needs_review])
    yield "Mean IoU with the printed box", float(np.concatenate(fits).mean())
    yield "Boxes flagged `needs_review`", f"{flagged.mean():.1%}"
    yield "Spurious and wrong-state boxes that are flagged", f"{flagged @ is_wrong:.0f} of {is_wrong.sum():.0f}"
    yield "Pages flagged", f"{len(tallies) - passed.pages} of {len(tallies)}"
    yield "Pages not flagged that have no error", f"{passed.clean_pages} of {passed.pages}"


def confidence_rows(tallies: list[ReadPage]) -> Iterator[Row]:
    confidence, _, is_wrong = counted_boxes(tallies)
    for low, high in CONFIDENCE_BANDS:
        if (band := (low <= confidence) & (confidence < high)).any():
            right = 1 - is_wrong[band].mean()
            yield f"{low} to {min(high, 1)}", band.sum(), f"{confidence[band].mean():.1%}", f"{right:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labelled", type=Path, nargs="+", help="a COCO folder for each source")
    parser.add_argument("--model", type=Path, help="default: the bundled one")
    parser.add_argument("--changed", action="store_true", help="also score other views, and the model file alone")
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
