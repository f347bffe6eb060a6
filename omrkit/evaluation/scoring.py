"""Score an exported model on labelled pages, through the same Detector that users call."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from omrkit.datasets.classes import Classes
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.detector import Detector
from omrkit.errors import MissingExtraError, needs_extra
from omrkit.evaluation.results import AveragePrecision, Evaluation, FoundBoxes, ScoredPage
from omrkit.geometry import as_boxes

AP_THRESHOLD = 0.05  # AP ranks doubtful boxes too; this is the usual floor in COCO work

log = logging.getLogger(__name__)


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
        pictures.prepare_folder(Path(report))
    detector = Detector(model, classes=classes)
    evaluation = score_pages(read_scored_pages(dataset, classes, names_first=detector.model.needs_classes), detector)
    if report is not None:
        pictures.write_report(evaluation, Path(report))
    return evaluation


def score_pages(pages: Sequence[DatasetPage], detector: Detector, *, with_ap: bool = True) -> Evaluation:
    """Count errors at the detector's threshold. `with_ap` runs the model again, at a low one."""
    scored = tuple(map(ScoredPage, pages, _find_on_pages(detector, pages, "errors")))
    precision = _average_precision(pages, detector) if with_ap else None
    return Evaluation(detector.model.name, detector.threshold, scored, precision)


def _find_on_pages(detector: Detector, pages: Sequence[DatasetPage], purpose: str) -> list[FoundBoxes]:
    found = []
    for page in tqdm(pages, desc=purpose, unit="page", leave=False, disable=None):
        boxes = detector.detect(page.path).checkboxes
        found.append(
            FoundBoxes(
                as_boxes([box.bbox for box in boxes]),
                np.array([CHECKED if box.checked else UNCHECKED for box in boxes], dtype=np.int64),
                np.array([box.confidence for box in boxes]),
            )
        )
    return found


def _average_precision(pages: Sequence[DatasetPage], detector: Detector) -> AveragePrecision | None:
    try:
        with needs_extra("train", "COCO AP"):
            from omrkit.evaluation.precision import average_precision
    except MissingExtraError as lack:
        log.warning("%s", lack)
        return None
    eager = Detector(**{**detector.settings, "threshold": AP_THRESHOLD})
    return average_precision(pages, _find_on_pages(eager, pages, "AP"))
