"""Which page of the reference a page shows, and where on it that page's boxes are to be expected."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from omrkit.geometry import Box, Floats, Transform, as_boxes, carried, centres, holds, overlaps
from omrkit.template.ink import Ink
from omrkit.template.landmarks import Landmarks
from omrkit.template.patches import Registration
from omrkit.template.point_sets import FEW_BOXES, Size, align_by_boxes, fits_by_boxes
from omrkit.template.reference_page import SAME_BOX, Print, ReferencePage

SCALES = ((1.0, 0.88), (0.77, 0.67, 0.58, 1.14), (0.5, 1.3, 1.5, 1.75))  # of a copy's print, in the order tried
MIN_AGREEMENT = 0.6  # the share of the reference's print that a copy must show
# Less will do where more speaks for the page, since a reference may show handwriting or a desk as well as print.
MIN_AGREEMENT_WITH_SUPPORT = 0.35  # the print at its boxes agrees, or its few boxes are found
MIN_AGREEMENT_WITH_BOXES = 0.2  # its many boxes are found
MIN_BOXES_FOUND = 0.7  # the share that must be where the print puts them
SAME_AT_BOXES = 0.68  # the mean share of the print around the boxes from which it agrees
CHANGED = 0.35  # the share of the print around a box under which its words may be others
MAX_CHANGED = 0.4  # of the boxes on a page of this form
PLAINLY_SAME = 0.65  # the similarity from which no other scale is tried
MIN_SLIPPED = 2  # boxes: the shortest row of a grid
RIVAL_VOTES = 0.45  # of the best guess's, from which another page is looked at too
MAX_TRIED = 6  # guesses at each set of scales
MIN_LEAD = 0.03  # in similarity, over the page upside down
TIE = 0.01  # in similarity, between pages of the reference that look the same


@dataclass(frozen=True, eq=False)
class Alignment:
    index: int
    """Of the reference's page."""
    transform: Transform
    """From its page coordinates to the copy's, for a sheet that lies flat."""
    warp: Callable[[Floats], Floats]
    """The same for points [N, 2], following the sheet's bends."""
    similarity: float

    def boxes(self, reference_boxes: Floats) -> Floats:
        """Where boxes [N, 4] of the reference's page are in the copy."""
        flat = carried(reference_boxes, self.transform)
        return flat + np.tile(self.warp(centres(reference_boxes)) - centres(flat), 2)


class Target(NamedTuple):
    """What registration uses of the page of a copy."""

    ink: Ink
    boxes: Floats
    size: Size


def align(form: Sequence[ReferencePage], target: Target) -> list[Alignment]:
    """The page of the form that a page shows; several where the form repeats a page; none for a page of another."""
    ways = sorted(_by_print(form, target) or _by_boxes(form, target), key=lambda way: way.similarity)
    if not ways:
        return []
    best = ways[-1]
    are_here = holds(as_boxes(extent(form, best)), centres(as_boxes([extent(form, way) for way in ways])))[0]
    close = [way for way in compress(ways, are_here) if way.similarity > best.similarity - MIN_LEAD]
    turned = [way for way in close if np.vdot(way.transform.matrix[:2, :2], best.transform.matrix[:2, :2]) < 0]
    if turned and (known := form[best.index].print):  # a grid, which only its few words tell from one upside down
        same = [
            way for way in (best, turned[-1]) if not len(known.wording.changed(target.ink, way.transform, way.warp))
        ]
        return same if len(same) == 1 else []
    tied = {way.index: way for way in close if way.similarity > best.similarity - TIE}
    return [tied[index] for index in sorted(tied)]


def extent(form: Sequence[ReferencePage], alignment: Alignment) -> Box:
    """The bounds of a reference page's print in the copy."""
    return alignment.transform.box(form[alignment.index].extent)


def _by_print(form: Sequence[ReferencePage], target: Target) -> list[Alignment]:
    prints = {index: page.print for index, page in enumerate(form) if page.print}
    ways: list[Alignment] = []
    for guesses in _guesses(form, prints, target) if prints else ():
        for index, transform in guesses:
            registration = prints[index].patches.register(target.ink, transform)
            if way := registration and _accepted(index, form[index].boxes, prints[index], registration, target):
                ways.append(way)
        plain = (way.boxes(form[way.index].boxes) for way in ways if way.similarity > PLAINLY_SAME)
        if not all(_may_have_slipped(expected, target.boxes) for expected in plain):
            break
    return ways


def _may_have_slipped(expected: Floats, found: Floats) -> bool:
    """A grid that is out by a row still matches nearly all of its print, but leaves boxes over on both pages."""
    paired = overlaps(expected, found) > SAME_BOX
    return bool(min((~paired.any(1)).sum(), (~paired.any(0)).sum()) >= MIN_SLIPPED)


def _guesses(
    form: Sequence[ReferencePage], prints: dict[int, Print], target: Target
) -> Iterator[list[tuple[int, Transform]]]:
    """Rounds of pages of the form, each with a rough map to the copy. The likelier rounds come first."""
    landmarks = Landmarks(target.ink)
    for scales in SCALES:
        guesses = [(guess, at) for at, known in prints.items() for guess in known.landmarks.guesses(landmarks, scales)]
        guesses.sort(key=lambda entry: -entry[0].votes)
        rivals = [(at, guess.transform) for guess, at in guesses if guess.votes >= RIVAL_VOTES * guesses[0][0].votes]
        yield rivals[:MAX_TRIED]
    by_boxes = []
    for at in prints:
        if fits := fits_by_boxes(boxes := form[at].boxes, form[at].size, target.boxes, target.size)[:2]:
            half_turn = Transform.scaling(-1).then(Transform.shift(*boxes[:, :2].min(0) + boxes[:, 2:].max(0)))
            by_boxes += [(at, fit.transform) for fit in fits] + [(at, half_turn.then(fits[0].transform))]
    yield by_boxes


def _accepted(index: int, boxes: Floats, known: Print, registration: Registration, target: Target) -> Alignment | None:
    """None where too little of the print is the same."""
    transform, warp = registration.to_frame.then(registration.to_copy), registration.points
    alignment = Alignment(index, transform, warp, registration.similarity)
    near, is_many = registration.agreement_near(centres(boxes)), len(boxes) >= FEW_BOXES
    max_changed = max(FEW_BOXES, MAX_CHANGED * len(boxes))
    print_agrees = registration.agreement >= (
        MIN_AGREEMENT_WITH_SUPPORT if is_many and near.mean() >= SAME_AT_BOXES else MIN_AGREEMENT
    )
    if print_agrees and (near < CHANGED).sum() <= max_changed:
        return alignment
    if not len(boxes) or registration.agreement < (MIN_AGREEMENT_WITH_BOXES if is_many else MIN_AGREEMENT_WITH_SUPPORT):
        return None
    if (overlaps(alignment.boxes(boxes), target.boxes) > SAME_BOX).any(1).mean() < MIN_BOXES_FOUND:
        return None
    return alignment if len(known.wording.changed(target.ink, transform, warp)) <= max_changed else None


def _by_boxes(form: Sequence[ReferencePage], target: Target) -> list[Alignment]:
    alignments = []
    for index, known in enumerate(form):
        if known.print:
            continue
        if not len(known.boxes) and not len(target.boxes):
            alignments.append(Alignment(index, same := Transform.scaling(1), same.points, similarity=0))
        elif fit := align_by_boxes(known.boxes, known.size, target.boxes, target.size):
            transform, similarity = fit
            alignments.append(Alignment(index, transform, transform.points, similarity))
    return alignments
