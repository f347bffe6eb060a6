"""The state of each box that the reference expects on a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from omrkit.answers.like.added_ink import Sight, compare
from omrkit.answers.like.fitting import nearest
from omrkit.answers.like.placing import FormPage, Placing
from omrkit.geometry import Floats, Transform, as_boxes, centres, holds, sizes
from omrkit.inference.locate import look_again
from omrkit.inference.model import Model
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Checkbox

REACH = 0.7  # box sizes between where a box is expected and where it is found


class Cell(NamedTuple):
    checked: bool | None
    doubtful: bool


UNKNOWN = Cell(None, doubtful=True)


def read_cells(
    page: SourcePage, raster: Raster, model: Model, known: FormPage, placing: Placing, found: Sequence[Checkbox]
) -> tuple[Cell, ...]:
    expected = placing.boxes
    partners = _partners(expected, found)
    cells = [Cell(box.checked, box.needs_review) if box else UNKNOWN for box in partners]
    in_view = holds(as_boxes((0, 0, page.width, page.height)), centres(expected))[0]
    missing = [index for index, box in enumerate(partners) if not box and in_view[index]]
    findings = look_again(page, model, [tuple(box) for box in expected[missing].tolist()]) if missing else []
    leanings = {index: finding.checked for index, finding in zip(missing, findings, strict=True) if finding}
    for index, finding in zip(missing, findings, strict=True):
        if finding and not finding.needs_review:
            cells[index] = Cell(finding.checked, doubtful=False)
    pictured = [index for index, box in enumerate(partners) if in_view[index] and not (box and box.field)]
    if pictured and known.blanks is not None:
        picture = Image.fromarray(raster.pixels).convert("L")
        bends = centres(expected) - placing.transform.points(centres(known.boxes))
        for index in pictured:
            to_picture = placing.transform.then(Transform.shift(*bends[index])).then(raster.to_page.inverse())
            sight = compare(picture, to_picture, known.boxes[index], known.blanks[index])
            cells[index] = _weighed(cells[index], leanings.get(index, cells[index].checked), sight)
    for index in placing.changed:
        cells[index] = cells[index]._replace(doubtful=True)
    return tuple(cells)


def _partners(expected: Floats, found: Sequence[Checkbox]) -> list[Checkbox | None]:
    if not len(expected) or not found:
        return [None] * len(expected)
    places = as_boxes([box.bbox for box in found])
    partners, gaps = nearest(centres(expected), centres(places))
    reach = np.maximum(REACH * sizes(expected).max(1), sizes(places[partners]).min(1) / 2)  # a widget may be large
    return [found[at] if at >= 0 and is_near else None for at, is_near in zip(partners, gaps < reach, strict=True)]


def _weighed(cell: Cell, leaning: bool | None, sight: Sight) -> Cell:
    """A cell after a look at the ink. A box that was not found gets a state only if ink and model agree."""
    if sight in (Sight.NO_BOX, Sight.UNCLEAR):
        return cell
    checked = sight is not Sight.CLEAN
    if not cell.doubtful:
        return cell._replace(doubtful=sight is Sight.MARKED and not cell.checked)
    if leaning == checked:
        return Cell(checked, doubtful=sight is Sight.GRAZED)
    return Cell(True, doubtful=True) if checked and cell is not UNKNOWN else cell  # a faint mark can look clean
