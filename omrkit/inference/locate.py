"""From a page to its boxes, each with a state and a confidence."""

from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Box, as_boxes
from omrkit.inference.candidates import Candidates
from omrkit.inference.evidence import gather_evidence
from omrkit.inference.findings import Finding, PageFindings
from omrkit.inference.looks import look_closely
from omrkit.inference.model import Model
from omrkit.inference.prepare import page_scale
from omrkit.reading.page import SourcePage

REVIEW_BELOW = 0.8
HALF_SEEN = 0.25


def find_boxes(page: SourcePage, model: Model, threshold: float) -> PageFindings:
    found, raster = gather_evidence(page, model)
    presence = model.contract.calibration.presence(found.scores)
    half_seen = found.boxes[(presence >= HALF_SEEN) & (presence < threshold)]
    return PageFindings(_findings(found[presence >= threshold], model), list(map(tuple, half_seen.tolist())), raster)


def look_again(page: SourcePage, model: Model, page_boxes: Sequence[Box]) -> list[Finding | None]:
    """Read the places where boxes are expected. None stands for a place where nothing like a box is seen."""
    boxes = as_boxes(page_boxes)
    seen = look_closely(page, model, boxes, np.full(len(boxes), 1.5 * page_scale(page, model.contract.long_side)))
    return [
        finding if strength else None for finding, strength in zip(_findings(seen, model), seen.strength, strict=True)
    ]


def _findings(found: Candidates, model: Model) -> list[Finding]:
    calibration = model.contract.calibration
    checked = calibration.checked(found.scores)
    confidences = calibration.presence(found.scores) * np.maximum(checked, 1 - checked)
    return [
        Finding(tuple(box), state > 0.5, confidence, confidence < REVIEW_BELOW)
        for box, state, confidence in zip(found.boxes.tolist(), checked.tolist(), confidences.tolist(), strict=True)
    ]
