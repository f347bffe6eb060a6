"""Score an exported model on labelled pages, through the same Detector that users call."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
from tqdm import tqdm

from omrkit.datasets.classes import Classes
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.detector import Detector
from omrkit.errors import MissingExtraError, needs_extra
from omrkit.evaluation.results import Evaluation, FoundBoxes, ScoredPage
from omrkit.geometry import Floats, Pixels, as_boxes
from omrkit.inference.contract import fingerprint
from omrkit.inference.model import Model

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
    """Count errors at the detector's threshold. `with_ap` also reads each page at a low one, for AP."""
    progress = tqdm(pages, unit="page", leave=False, disable=None)
    if with_ap and _can_measure_ap():
        from omrkit.evaluation.precision import average_precision

        found, ranked = zip(*_at_both_thresholds(detector, progress), strict=True)
        precision = average_precision(pages, ranked)
    else:
        found, precision = tuple(_find(detector, page) for page in progress), None
    seen = (fingerprint(page.path) in detector.model.contract.trained_on for page in pages)
    return Evaluation(detector.model.name, detector.threshold, tuple(map(ScoredPage, pages, found, seen)), precision)


def _at_both_thresholds(detector: Detector, pages: Iterable[DatasetPage]) -> Iterator[tuple[FoundBoxes, FoundBoxes]]:
    usual, eager = copy.copy(detector), copy.copy(detector)
    usual.model = eager.model = model = _RememberingModel(detector.model)
    eager.threshold = AP_THRESHOLD
    for page in pages:
        yield _find(usual, page), _find(eager, page)
        model.outputs.clear()


class _RememberingModel(Model):
    """A model that runs once for each input, so that reading a page at a second threshold costs little."""

    def __init__(self, model: Model) -> None:
        vars(self).update(vars(model))
        self.outputs: dict[tuple[tuple[int, ...], bytes], tuple[Floats, Floats]] = {}

    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        key = images.shape, images.tobytes()
        if key not in self.outputs:
            self.outputs[key] = super().run(images)
        boxes, scores = self.outputs[key]
        return boxes.copy(), scores.copy()


def _find(detector: Detector, page: DatasetPage) -> FoundBoxes:
    boxes = detector.detect(page.path).checkboxes
    return FoundBoxes(
        as_boxes([box.bbox for box in boxes]),
        np.array([CHECKED if box.checked else UNCHECKED for box in boxes], dtype=np.int64),
        np.array([box.confidence for box in boxes]),
    )


def _can_measure_ap() -> bool:
    try:
        with needs_extra("train", "COCO AP"):
            import_module("pycocotools")
    except MissingExtraError as lack:
        log.warning("%s", lack)
        return False
    return True
