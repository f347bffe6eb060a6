"""From a page to its boxes, each with a state and a confidence."""

from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Box, as_boxes
from omrkit.inference.candidates import FAINTEST_SCORE, Candidates
from omrkit.inference.evidence import gather_evidence
from omrkit.inference.findings import Finding, PageFindings
from omrkit.inference.judging import joint_scores
from omrkit.inference.looks import box_sides, look_closely
from omrkit.inference.model import Model
from omrkit.inference.prepare import page_scale
from omrkit.reading.page import SourcePage

REVIEW_BELOW = 0.85  # confidence: 1 or 2% of real boxes fall under it, with most of the wrong ones
HALF_SEEN = 0.25  # the probability from which a place that is not reported flags its page
EXPECTED_ZOOM, LARGEST_EXPECTED_SIDE = 1.5, 48  # of the working scale; px, so that a box fits its close-up
EXPECTED_ODDS = 2.0  # the logit added where the form has a box; with more, bare paper over a box would pass for it


def find_boxes(page: SourcePage, model: Model, threshold: float) -> PageFindings:
    found, raster, skew = gather_evidence(page, model)
    presence = model.contract.final_calibration.presence(found.scores)
    half_seen = found.boxes[(presence >= HALF_SEEN) & (presence < threshold)]
    findings = _findings(found[presence >= threshold], model)
    return PageFindings(findings, list(map(tuple, half_seen.tolist())), raster, skew)


def look_again(page: SourcePage, model: Model, page_boxes: Sequence[Box]) -> list[Finding | None]:
    """Read the places where boxes are expected. None stands for a place where nothing like a box is seen."""
    boxes = as_boxes(page_boxes)
    scale = EXPECTED_ZOOM * page_scale(page, model.contract.long_side)
    seen = look_closely(page, model, boxes, np.minimum(scale, LARGEST_EXPECTED_SIDE / box_sides(page, boxes)))
    if model.contract.judge:  # which can read a box that the first network does not see
        seen = Candidates(seen.boxes, joint_scores(page, model, seen, prior=EXPECTED_ODDS))
    findings = zip(_findings(seen, model), seen.strength, strict=True)
    return [finding if strength >= FAINTEST_SCORE else None for finding, strength in findings]


def _findings(found: Candidates, model: Model) -> list[Finding]:
    calibration = model.contract.final_calibration
    checked = calibration.checked(found.scores)
    confidences = calibration.presence(found.scores) * np.maximum(checked, 1 - checked)
    return [
        Finding(tuple(box), state > 0.5, confidence, confidence < REVIEW_BELOW)
        for box, state, confidence in zip(found.boxes.tolist(), checked.tolist(), confidences.tolist(), strict=True)
    ]
