"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omrkit.answers.like.fitting import nearest
from omrkit.geometry import Floats, as_boxes, centres, holds, sizes
from omrkit.inference.locate import look_again
from omrkit.inference.model import Model
from omrkit.reading.page import SourcePage
from omrkit.results import Checkbox

REACH = 0.7  # box sizes between where a box is expected and where it is found


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


def read_cells(page: SourcePage, model: Model, expected: Floats, found: Sequence[Checkbox]) -> tuple[Cell, ...]:
    cells = [UNKNOWN] * len(expected)
    if len(expected) and found:
        places = as_boxes([box.bbox for box in found])
        partners, gaps = nearest(centres(expected), centres(places))
        # A widget may be far larger than the box that is printed under it.
        paired = (partners >= 0) & (
            (gaps < REACH * sizes(expected).max(1)) | (gaps < sizes(places[partners]).min(1) / 2)
        )
        for index in np.flatnonzero(paired).tolist():
            cells[index] = Cell(found[partners[index]].checked, found[partners[index]].needs_review)
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    missing = [index for index, cell in enumerate(cells) if cell is UNKNOWN and in_view[index]]
    findings = look_again(page, model, [tuple(box) for box in expected[missing].tolist()]) if missing else []
    for index, finding in zip(missing, findings, strict=True):
        if finding and not finding.needs_review:
            cells[index] = Cell(finding.checked, doubtful=False)
    return tuple(cells)
