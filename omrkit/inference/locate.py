"""From a page to its boxes, each with a state and a confidence."""

from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Box, as_boxes, overlaps
from omrkit.inference.candidates import Candidates
from omrkit.inference.findings import Finding, PageFindings
from omrkit.inference.model import Model
from omrkit.inference.prepare import page_scale
from omrkit.inference.scan import scan
from omrkit.reading.page import SourcePage

REVIEW_BELOW = 0.8
HALF_SEEN = 0.25


def find_boxes(page: SourcePage, model: Model, threshold: float) -> PageFindings:
    found = _first_look(page, model)
    presence = model.contract.calibration.presence(found.scores)
    half_seen = found.boxes[(presence >= HALF_SEEN) & (presence < threshold)]
    return PageFindings(_findings(found[presence >= threshold], model), [tuple(box) for box in half_seen.tolist()])


def look_again(page: SourcePage, model: Model, page_boxes: Sequence[Box]) -> list[Finding | None]:
    """Read the places where boxes are expected. None stands for a place where nothing like a box is seen."""
    found = _first_look(page, model)
    findings = _findings(found, model)
    return [findings[row.argmax()] if row.max(initial=0) > 0.3 else None for row in overlaps(as_boxes(page_boxes), found.boxes)]


def _first_look(page: SourcePage, model: Model) -> Candidates:
    raster = page.render(page_scale(page, model.contract.long_side), colour=model.contract.channels == 3)
    return scan(raster.pixels, model).mapped(raster.to_page)


def _findings(found: Candidates, model: Model) -> list[Finding]:
    calibration = model.contract.calibration
    checked = calibration.checked(found.scores)
    confidences = calibration.presence(found.scores) * np.maximum(checked, 1 - checked)
    return [
        Finding(tuple(box), state > 0.5, confidence, confidence < REVIEW_BELOW)
        for box, state, confidence in zip(found.boxes.tolist(), checked.tolist(), confidences.tolist(), strict=True)
    ]
