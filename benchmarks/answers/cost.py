"""The CPU time of pages that have boxes, on one thread: with their captions, and as RapidOCR reads them whole."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from time import process_time
from typing import Any

import omrkit
from benchmarks.speed.timing import hardware
from benchmarks.tables import print_table
from omrkit.inference.locate import find_boxes
from omrkit.reading import open_source


def measure(detector: omrkit.Detector, forms: Path, scans: list[Path], files: int) -> None:
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    whole = RapidOCR(params=threads | {"Global.log_level": "error"})
    rows: dict[str, list[float]] = {}

    def timed(title: str, work: Callable[..., Any], *arguments: object) -> Any:
        start, result = process_time(), work(*arguments)
        rows.setdefault(title, []).append(1000 * (process_time() - start))
        return result

    for path in _some(forms, "*.pdf", files):
        detector.detect(path, pages=[1])  # the first time pays for imports
        with open_source(path) as file, file.page(1) as page:
            findings = timed("A PDF with text: finding boxes", find_boxes, page, detector.model, detector.threshold)
            timed("A PDF with text: fields and questions", detector.page_from, page, findings)
    for path in (path for folder in scans for path in _some(folder, "*", files)):
        if timed("A scan: `--ocr`, all told", detector.detect, path).checkboxes:
            timed("A scan: RapidOCR", whole, path)
        else:
            rows["A scan: `--ocr`, all told"].pop()
    print(hardware())
    table = [[title, str(len(own)), f"{median(own):.0f}", f"{mean(own):.0f}"] for title, own in rows.items()]
    print_table(["Work", "Pages", "Median ms", "Mean ms"], table)


def _some(folder: Path, pattern: str, count: int) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    return paths[:: len(paths) // count + 1]
