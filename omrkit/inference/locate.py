"""From a page to its boxes, each with a state and a confidence."""

import numpy as np

from omrkit.inference.detections import Detections
from omrkit.inference.findings import Finding, PageFindings
from omrkit.inference.model import Model
from omrkit.inference.views import read_page
from omrkit.reading.page import SourcePage

REVIEW_BELOW = 0.85  # confidence
MIN_WEAK_SCORE = 0.25  # the probability from which a candidate that is not reported flags its page


def find_boxes(page: SourcePage, model: Model, threshold: float) -> PageFindings:
    view = read_page(page, model)
    presence = model.contract.final_calibration.presence(view.found.scores)
    weak_candidates = view.found.boxes[(presence >= MIN_WEAK_SCORE) & (presence < threshold)]
    findings = _findings(view.found[presence >= threshold], model)
    return PageFindings(findings, list(map(tuple, weak_candidates.tolist())), view.raster, view.skew)


def _findings(found: Detections, model: Model) -> list[Finding]:
    calibration = model.contract.final_calibration
    checked = calibration.checked(found.scores)
    presence = calibration.presence(found.scores)
    columns = found.boxes, checked > 0.5, presence * np.maximum(checked, 1 - checked), presence
    return [
        Finding(tuple(box), state, confidence, confidence < REVIEW_BELOW, there)
        for box, state, confidence, there in zip(*(column.tolist() for column in columns), strict=True)
    ]
