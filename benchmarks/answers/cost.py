"""The time that captions add to a page, on pages that have boxes."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import omrkit
from benchmarks.speed.timing import hardware
from benchmarks.tables import print_table
from omrkit.inference.locate import find_boxes
from omrkit.reading import open_source

FILES = 40  # of each folder, evenly spread


def measure(detector: omrkit.Detector, forms: Path, scans: Path) -> None:
    print(hardware())
    rest, text = zip(*_text_layers(detector, _some(forms, "*.pdf")), strict=True)
    ocr = list(_ocr(detector, _some(scans, "*")))
    rows = [
        ["Text layer", str(len(text)), f"{1000 * median(text):.1f} ms", f"{sum(text) / sum(rest):.0%} of the rest"],
        ["`--ocr`", str(len(ocr)), f"{median(ocr):.2f} s", f"{mean(ocr):.2f} s, at most {max(ocr):.2f} s"],
    ]
    print_table(["Captions from", "Pages", "Median", "Mean"], rows)


def _some(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    return paths[:: len(paths) // FILES + 1]


def _text_layers(detector: omrkit.Detector, paths: list[Path]) -> Iterator[tuple[float, float]]:
    """For each first page, the seconds to find its boxes and the seconds that fields and questions add."""
    for at, path in enumerate(paths[:1] + paths):  # the first time pays for imports
        start = time.perf_counter()
        with open_source(path) as file, file.page(1) as page:
            findings = find_boxes(page, detector.model, detector.threshold)
            found = time.perf_counter()
            if detector.page_from(page, findings, ocr=False).checkboxes and at:
                yield found - start, time.perf_counter() - found


def _ocr(detector: omrkit.Detector, paths: list[Path]) -> Iterator[float]:
    """The seconds of each whole page, detection included."""
    for path in paths:
        start = time.perf_counter()
        if detector.detect(path, pages=[1]).checkboxes:
            yield time.perf_counter() - start
