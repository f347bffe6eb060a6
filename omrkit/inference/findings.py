"""What the model found on one page."""

from dataclasses import dataclass

from omrkit.geometry import Box
from omrkit.reading.page import Raster


@dataclass(frozen=True)
class Finding:
    page_box: Box
    checked: bool
    confidence: float  # the probability that the box is there and its state is right
    needs_review: bool
    presence: float = 1.0  # the probability that the box is there, which a threshold applies to


@dataclass(frozen=True)
class PageFindings:
    boxes: list[Finding]
    weak_candidates: list[Box]  # candidates under the threshold where a box may have been missed
    raster: Raster | None = None  # the whole page as the model first saw it, so that nobody need draw it again
    skew: float = 0  # the clockwise degrees that were undone to read it
