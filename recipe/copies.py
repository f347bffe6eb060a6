"""What the pair classifier learns from: the boxes of a filled copy, each beside the same box of a reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from omrkit.datasets import stream
from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.datasets.synth import marks
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.capture import capture
from omrkit.datasets.synth.handling import handle
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.pages import filled_in
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet, Spot
from omrkit.evaluation.errors import NO_BOX
from omrkit.geometry import Floats, Pixels, as_boxes, centres, holds, sizes
from omrkit.reading import open_source
from omrkit.template.pair_crops import Blanks, blanks, pairs

PART = (700, 520)  # px: small, so that a mishap is seldom far from a box
COPIES = 8  # of each sheet
MAX_BOXES_A_SHEET = 48
MAX_INKED = 12  # boxes of a copy that have new ink on them
MAX_UNTOUCHED = 3  # those that have none: they are most of a page, and the easiest
MIN_NEW_INK = 2  # tones, as the mean over a box
ROUGHNESS = 1.3
COVERED_SHARE = 0.025  # of the boxes
BOX_ERROR = 0.035  # box sides by which a model misplaces an edge
FILLABLE_SHARE = 0.18  # of the sheets that are no grids
UNPRINTED_SHARE = 0.2  # of those: only the fields draw boxes
MAX_FIELD_GROWTH = 18  # px by which a field is wider than its printed box
REAL_COPIES = 2  # drawn from a labelled page each time that it is read
MAX_REAL_EMPTY = 6  # boxes in each
STATES = (CHECKED, UNCHECKED)
SHRUNK_SHARE = 0.35  # of the sheets
SHRUNK_SIDE = (13, 21)  # px: boxes of 5 to 7.5 pt, which a pen's mark dwarfs

# Corrections and ticks that graze, at twice their usual share.
marks.CORRECTING_SHARE *= 2
marks.BY_HAND["graze"] *= 2
stream.FORM_SHARE = 0.55  # new layouts are often grids, which are soon learned


def compared_boxes(forms: BlankForms, rng: Rng) -> Iterator[tuple[Pixels, list[int]]]:
    """Endlessly, the pairs [N, 2, VIEW, VIEW] of some boxes of one copy, and their classes."""
    while True:
        printed = stream.blank_part(forms, rng, PART)
        if sum(spot.state != IGNORED for spot in printed.spots) < rng.choice((1, 6, 9, 12, 15)):
            continue
        if rng.chance(SHRUNK_SHARE):
            printed = _shrunk(printed, rng.uniform(*SHRUNK_SIDE))
        is_fillable = rng.chance(FILLABLE_SHARE) and not any(spot.bubble or spot.plain_cell for spot in printed.spots)
        original, printed = _with_fields(printed, rng) if is_fillable else (printed, printed)
        reference = _reference(_duplicate(original), rng)
        if not len(chosen := rng.arrays.permutation(_readable(reference))[:MAX_BOXES_A_SHEET]):
            continue
        boxes = _as_detected(as_boxes([reference.spots[index].box for index in chosen]), rng)
        with open_source(reference.pixels) as file, file.page(1) as page:
            known = blanks(page, boxes, [reference.spots[index].state == CHECKED for index in chosen])
        for _ in range(COPIES):
            copy, inked = _copy(printed, rng)
            order = rng.arrays.permutation(np.flatnonzero(np.isin(chosen, _readable(copy))))
            kept = [*order[inked[chosen[order]]][:MAX_INKED], *order[~inked[chosen[order]]][:MAX_UNTOUCHED]]
            if kept:
                views = _pairs(copy, reference, boxes[kept], known.of(kept), rng)
                yield views, [copy.spots[index].state for index in chosen[kept]]


def real_boxes(pages: Sequence[DatasetPage], rng: Rng) -> Iterator[tuple[Pixels, list[int]]]:
    """The same from labelled pages. As on a filled reference, an empty box stands in for the others' blank look."""
    while True:
        image = rng.choice(pages).load()
        with open_source(image.pixels) as file, file.page(1) as page:
            for _ in range(REAL_COPIES):
                checked, empty = (rng.arrays.permutation(np.flatnonzero(image.states == state)) for state in STATES)
                if not len(empty) or not (kept := [*checked[:MAX_INKED], *empty[1 : 1 + MAX_REAL_EMPTY]]):
                    break
                boxes = _as_detected(image.boxes[[*kept, empty[0]]], rng)
                known = blanks(page, boxes, [True] * len(kept) + [False]).of(range(len(kept)))
                yield pairs(page, boxes[:-1], [known], np.asarray), image.states[kept].tolist()


def _as_detected(boxes: Floats, rng: Rng) -> Floats:
    return boxes + rng.arrays.normal(0, BOX_ERROR, boxes.shape) * np.tile(sizes(boxes), 2)


def _with_fields(printed: Sheet, rng: Rng) -> tuple[Sheet, Sheet]:
    """A fillable form as the reference shows it, and as the copies do: either may have been drawn without its fields.

    A field is mostly larger than its printed box. It draws an outline of its own, and may hide that box.
    """
    fielded, bare = _duplicate(printed), _duplicate(printed)
    shape, line, ground = rng.pick({"square": 3, "circle": 1}), rng.uniform(1, 3), rng.pick({None: 2, 255: 1})
    growth, offset = rng.spread(0.9, 1.9), rng.arrays.normal(0, 0.1, 2)
    for spot in printed.spots if rng.chance(UNPRINTED_SHARE) else ():
        for sheet in (fielded, bare):
            sheet.fill(tuple(np.add(spot.box, [-1, -1, 1, 1])), sheet.view(spot.box).max(initial=0))
    for spot, on_bare in zip(fielded.spots, bare.spots, strict=True):
        width, height = (round(min(side * growth, side + MAX_FIELD_GROWTH)) + 1 for side in spot.size)
        x, y = spot.centre + offset * spot.size - [width / 2, height / 2]
        style = BoxStyle(shape, width, height, line, tone=0, inside=ground)
        spot.box = on_bare.box = style.draw(Sheet(fielded.pixels), x, y, rng).box
    reference = rng.choice((fielded, fielded, bare))
    return reference, fielded if reference is bare and rng.chance(0.5) else printed


def _duplicate(sheet: Sheet) -> Sheet:
    return replace(sheet, pixels=sheet.pixels.copy(), spots=[replace(spot) for spot in sheet.spots], decoys=[])


def _shrunk(sheet: Sheet, box_side: float) -> Sheet:
    """The sheet in smaller print, with boxes that may be ticked as well as shaded."""
    sheet = sheet.resized(min(1, box_side / np.median([min(spot.size) for spot in sheet.spots])))
    return replace(sheet, spots=[replace(spot, bubble=False) for spot in sheet.spots])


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


def _copy(printed: Sheet, rng: Rng) -> tuple[Sheet, np.ndarray]:
    """A filled copy as it is captured, and whether each of its boxes was drawn on or hidden."""
    copy, _ = filled_in(marked := _duplicate(printed), rng, ROUGHNESS)
    for spot in copy.spots:
        if spot.state != IGNORED and rng.chance(min(COVERED_SHARE, 0.15 / len(copy.spots))):
            _cover(copy, spot, rng)
    new_ink = Sheet(cv2.absdiff(printed.pixels, marked.pixels))
    inked = [(view := new_ink.view(spot.box)).sum() > MIN_NEW_INK * view.size for spot in marked.spots]
    return copy, np.array(inked) | [spot.state != UNCHECKED for spot in copy.spots]


def _pairs(copy: Sheet, reference: Sheet, boxes: Floats, known: Blanks, rng: Rng) -> Pixels:
    to_copy, error = reference.from_paper.inverse().then(copy.from_paper), rng.spread(0.03, 0.16)
    misplaced = boxes + np.tile(rng.arrays.normal(0, error, (len(boxes), 2)) * sizes(boxes), 2)
    with open_source(copy.pixels) as file, file.page(1) as page:
        return pairs(page, misplaced, [known], to_copy.points)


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
