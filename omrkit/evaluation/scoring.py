"""Score an exported model on labelled pages."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from omrkit.datasets.classes import Classes
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.detector import MAX_PAGES_AT_ONCE, Detector
from omrkit.errors import needs_extra
from omrkit.evaluation.precision import average_precision
from omrkit.evaluation.results import Evaluation, FoundBoxes, ScoredPage
from omrkit.files import make_folder
from omrkit.geometry import as_boxes
from omrkit.inference.contract import fingerprint
from omrkit.inference.findings import Finding
from omrkit.inference.locate import find_boxes
from omrkit.reading import open_source

AP_THRESHOLD = 0.05  # AP ranks doubtful boxes too; this is the usual floor in COCO work


def evaluate(
    dataset: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    classes: Classes | None = None,
    report: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Score `model` (the bundled one by default) on a COCO dataset: its validation part, or all of it if it has none.

    `classes` gives each class's state in id order, for a dataset or a model that does not say. `report` is a folder
    for the precision-recall curves, the confusion matrix and pictures of the worst pages.
    """
    if report is not None:
        with needs_extra("train", "--report"):
            from omrkit.evaluation import report as pictures
        make_folder(Path(report))
    detector = Detector(model, classes=classes)
    evaluation = score_pages(read_scored_pages(dataset, classes, names_first=detector.model.needs_classes), detector)
    if report is not None:
        pictures.write_report(evaluation, Path(report))
    return evaluation


def score_pages(pages: Sequence[DatasetPage], detector: Detector) -> Evaluation:
    """Count the errors at the detector's threshold, and measure the average precision."""
    with ThreadPoolExecutor(min(detector.threads, MAX_PAGES_AT_ONCE)) as pool:
        read = pool.map(partial(_read, detector), pages)
        found, ranked = zip(*tqdm(read, total=len(pages), unit="page", leave=False, disable=None), strict=True)
    precision = average_precision(pages, ranked)
    seen = (fingerprint(page.path) in detector.model.contract.trained_on for page in pages)
    return Evaluation(detector.model.name, detector.threshold, tuple(map(ScoredPage, pages, found, seen)), precision)


def _read(detector: Detector, page: DatasetPage) -> tuple[FoundBoxes, FoundBoxes]:
    """The boxes that `detect` reports and those down to AP_THRESHOLD, from one reading, with no captions sought."""
    with open_source(page.path) as file, file.page(1) as source_page:
        findings = find_boxes(source_page, detector.model, min(AP_THRESHOLD, detector.threshold)).boxes
    return _as_arrays([box for box in findings if box.presence >= detector.threshold]), _as_arrays(findings)


def _as_arrays(findings: Sequence[Finding]) -> FoundBoxes:
    return FoundBoxes(
        as_boxes([box.page_box for box in findings]),
        np.array([CHECKED if box.checked else UNCHECKED for box in findings], dtype=np.int64),
        np.array([box.confidence for box in findings]),
    )
