"""What the pair classifier learns from: the boxes of a filled copy, each beside the same box of a reference."""

from copy import deepcopy

import numpy as np
from shards import Rows

from omrkit.datasets.labelled import CHECKED, IGNORED
from omrkit.datasets.stream import blank_part
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.capture import capture
from omrkit.datasets.synth.handling import handle
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.pages import filled_in
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet, Spot
from omrkit.evaluation.errors import NO_BOX
from omrkit.geometry import Floats, Transform, as_boxes, centres, holds, sizes
from omrkit.reading import open_source
from omrkit.template.pair_crops import Blank, blanks, pairs

PART = (760, 600)  # px: small, so that a mishap is seldom far from a box
COPIES = 4  # of each sheet
BOXES = 14  # of each sheet, at most
ROUGHNESS = 2.0
COVERED_SHARE = 0.025  # of the boxes


def compared_boxes(forms: BlankForms, rng: Rng) -> Rows:
    while True:
        printed = blank_part(forms, rng, PART)
        if sum(spot.state != IGNORED for spot in printed.spots) < rng.choice((1, 3, 5)):
            continue
        reference = _reference(deepcopy(printed), rng)
        chosen = rng.arrays.permutation(_readable(reference))[:BOXES]
        if not len(chosen):
            continue
        boxes = as_boxes([reference.spots[index].box for index in chosen])
        boxes += rng.arrays.normal(0, 0.035, boxes.shape) * np.tile(sizes(boxes), 2)  # as a model would place them
        with open_source(reference.pixels) as file, file.page(1) as page:
            known = blanks(page, boxes, [reference.spots[index].state == CHECKED for index in chosen])
        for _ in range(COPIES):
            yield from _rows(filled_in(deepcopy(printed), rng, ROUGHNESS)[0], reference, chosen, boxes, known, rng)


def _reference(sheet: Sheet, rng: Rng) -> Sheet:
    kind = rng.pick({"digital": 55, "scanned": 15, "filled": 30})
    if kind == "filled":
        return filled_in(sheet, rng)[0]
    handle(sheet, rng, Hand.random(rng), roughness=0)
    return sheet if kind == "digital" else capture(sheet, rng)[0]


def _readable(sheet: Sheet) -> list[int]:
    boxes, picture = as_boxes([spot.box for spot in sheet.spots]), as_boxes([0, 0, sheet.width, sheet.height])
    whole = holds(picture, boxes[:, :2])[0] & holds(picture, boxes[:, 2:])[0]
    return [index for index, spot in enumerate(sheet.spots) if whole[index] and spot.state != IGNORED]


def _rows(copy: Sheet, reference: Sheet, chosen: np.ndarray, boxes: Floats, known: list[Blank], rng: Rng) -> Rows:
    for spot in copy.spots:
        if spot.state != IGNORED and rng.chance(min(COVERED_SHARE, 0.3 / len(copy.spots))):
            _cover(copy, spot, rng)
    kept = np.flatnonzero(np.isin(chosen, _readable(copy)))
    if not len(kept):
        return
    to_copy, error = reference.from_paper.inverse().then(copy.from_paper), rng.spread(0.03, 0.16)
    ways = [Transform.shift(*rng.arrays.normal(0, error, 2) * size).then(to_copy) for size in sizes(boxes[kept])]
    with open_source(copy.pixels) as file, file.page(1) as page:
        views = pairs(page, boxes[kept], [known[index] for index in kept], ways)
    yield from zip(views, (copy.spots[index].state for index in chosen[kept]), strict=True)


def _cover(sheet: Sheet, spot: Spot, rng: Rng) -> None:
    """Hide a box, as a label, a thumb, glare or a redaction does."""
    half = np.array(spot.size) * [rng.spread(0.7, 5), rng.spread(0.7, 3)]
    patch = as_boxes([*(spot.centre - half), *(spot.centre + half)])
    around = sheet.view(tuple(patch[0] + [-20, -20, 20, 20]))
    if not around.size:
        return
    sheet.fill(tuple(patch[0]), np.median(around) if rng.chance(0.5) else rng.choice((255, rng.uniform(0, 255))))
    boxes = as_boxes([other.box for other in sheet.spots])
    hidden, touched = holds(patch, boxes[:, :2])[0] & holds(patch, boxes[:, 2:])[0], holds(patch, centres(boxes))[0]
    for index in np.flatnonzero(touched):
        sheet.spots[index].state = NO_BOX if hidden[index] else IGNORED
