"""What is worked out once for each page of a reference, so that any number of copies can be compared with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from omrkit.geometry import Box, Floats, as_boxes, overlaps
from omrkit.inference.findings import Finding
from omrkit.questions.attach import whole_page
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox, Page
from omrkit.template.editions import Wording
from omrkit.template.ink import Ink
from omrkit.template.landmarks import Landmarks
from omrkit.template.pair_crops import Blanks, blanks
from omrkit.template.patches import Patches
from omrkit.template.point_sets import Size

MIN_PATCHES = 6  # with less print than this, a page is known by its boxes
SAME_BOX = 0.3  # IoU
MIN_MARK_CONFIDENCE = 0.5  # under which a checked box is more likely a logo or a watermark


def is_filled(boxes: Sequence[Finding | Checkbox]) -> bool:
    """Whether somebody has marked a page, or it is a blank form."""
    return any(box.checked and box.confidence >= MIN_MARK_CONFIDENCE for box in boxes)


@dataclass(frozen=True, eq=False)
class Print:
    """What a page's picture gives."""

    landmarks: Landmarks
    patches: Patches
    wording: Wording
    looks: Sequence[Blanks]
    """Of its boxes. A fillable form has two, as it may be printed with its fields or without."""


@dataclass(frozen=True, eq=False)
class ReferencePage:
    boxes: Floats
    """Its columns, [N, 4]."""
    size: Size
    extent: Box
    """The bounds of its print and boxes."""
    print: Print | None = None
    left_out: Floats = field(default_factory=lambda: as_boxes([]))
    """The boxes that are found on it and have no column, as the user has dropped them."""

    @classmethod
    def of_boxes(cls, page: Page) -> Self:
        """For a result whose source is lost."""
        size = page.width, page.height
        return cls(as_boxes([box.bbox for box in page.checkboxes]), size, (0, 0, *size))

    @classmethod
    def of(cls, page: Page, shown: SourcePage, drawn: Raster | None, seen: Page) -> Self:
        """`page` holds the columns of `shown`. `drawn` is its picture, and `seen` what detection makes of it now.

        From then on, `shown` is drawn without its form fields.
        """
        boxes, size = as_boxes([box.bbox for box in page.checkboxes]), (page.width, page.height)
        checked = [box.checked for box in page.checkboxes] if is_filled(page.checkboxes) else [False] * len(boxes)
        looks = [blanks(shown, boxes, checked)] if checked else []
        if shown.hide_fields():  # only the page's own print is sure to be on the paper
            drawn = None
            looks += [blanks(shown, boxes, checked)] if checked else []
        if len(patches := Patches(ink := Ink.of(whole_page(shown, drawn)))) < MIN_PATCHES:
            return cls.of_boxes(page)
        landmarks = Landmarks(ink)
        known = Print(landmarks, patches, Wording(ink, boxes, checked, landmarks.skew), looks)
        printed = np.vstack([patches.extent, boxes])
        (x0, top), (x1, bottom) = printed[:, :2].min(0).tolist(), printed[:, 2:].max(0).tolist()
        others = as_boxes([box.bbox for box in seen.checkboxes])
        return cls(boxes, size, (x0, top, x1, bottom), known, others[~(overlaps(others, boxes) > SAME_BOX).any(1)])
