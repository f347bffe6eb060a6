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
    """Of the reference's page `known`."""
    known: ReferencePage
    transform: Transform
    """From its page coordinates to the copy's, for a sheet that lies flat."""
    warp: Callable[[Floats], Floats]
    """The same for points [N, 2], following the sheet's bends."""
    similarity: float

    def boxes(self, reference_boxes: Floats) -> Floats:
        """Where boxes [N, 4] of the reference's page are in the copy."""
        flat = carried(reference_boxes, self.transform)
        return flat + np.tile(self.warp(centres(reference_boxes)) - centres(flat), 2)

    @property
    def extent(self) -> Box:
        """The bounds of that page's print in the copy."""
        return self.transform.box(self.known.extent)

    def changed(self, copy: Ink) -> list[int]:
        """The boxes beside which the copy has other words."""
        return self.known.print.wording.changed(copy, self.transform, self.warp) if self.known.print else []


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
    are_here = holds(as_boxes(best.extent), centres(as_boxes([way.extent for way in ways])))[0]
    close = [way for way in compress(ways, are_here) if way.similarity > best.similarity - MIN_LEAD]
    if turned := [way for way in close if np.vdot(way.transform.matrix[:2, :2], best.transform.matrix[:2, :2]) < 0]:
        same = [way for way in (best, turned[-1]) if not way.changed(target.ink)]  # only words tell a grid's way up
        return same if len(same) == 1 else []
    tied = {way.index: way for way in close if way.similarity > best.similarity - TIE}
    return [tied[index] for index in sorted(tied)]


def _by_print(form: Sequence[ReferencePage], target: Target) -> list[Alignment]:
    prints = {index: page.print for index, page in enumerate(form) if page.print}
    ways: list[Alignment] = []
    for guesses in _guesses(form, prints, target) if prints else ():
        for index, transform in guesses:
            registration = prints[index].patches.register(target.ink, transform)
            if way := registration and _accepted(index, form[index], registration, target):
                ways.append(way)
        if any(way.similarity > PLAINLY_SAME and not _may_have_slipped(way, target.boxes) for way in ways):
            break
    return ways


def _may_have_slipped(way: Alignment, found: Floats) -> bool:
    """A grid that is out by a row still matches nearly all of its print, but leaves boxes over on both pages."""
    paired = overlaps(way.boxes(way.known.boxes), found) > SAME_BOX
    return bool(min((~paired.any(1)).sum(), (~paired.any(0)).sum()) >= MIN_SLIPPED)


def _guesses(
    form: Sequence[ReferencePage], prints: dict[int, Print], target: Target
) -> Iterator[list[tuple[int, Transform]]]:
    """Rounds of pages of the form, each with a rough map to the copy. The likelier rounds come first."""
    landmarks = Landmarks(target.ink)
    for scales in SCALES:
        guesses = [(*guess, at) for at, known in prints.items() for guess in known.landmarks.guesses(landmarks, scales)]
        guesses.sort(key=lambda guess: -guess[0])
        yield [(at, rough) for votes, rough, at in guesses[:MAX_TRIED] if votes >= RIVAL_VOTES * guesses[0][0]]
    by_boxes = []
    for at in prints:
        if fits := fits_by_boxes(boxes := form[at].boxes, form[at].size, target.boxes, target.size)[:2]:
            half_turn = Transform.scaling(-1).then(Transform.shift(*boxes[:, :2].min(0) + boxes[:, 2:].max(0)))
            by_boxes += [(at, fit.transform) for fit in fits] + [(at, half_turn.then(fits[0].transform))]
    yield by_boxes


def _accepted(index: int, known: ReferencePage, registration: Registration, target: Target) -> Alignment | None:
    """None where too little of the print is the same."""
    transform, boxes = registration.to_frame.then(registration.to_copy), known.boxes
    alignment = Alignment(index, known, transform, registration.points, registration.similarity)
    near, is_many = registration.agreement_near(centres(boxes)), len(boxes) >= FEW_BOXES
    max_changed = max(FEW_BOXES, MAX_CHANGED * len(boxes))
    print_agrees = registration.agreement >= (
        MIN_AGREEMENT_WITH_SUPPORT if is_many and near.mean() >= SAME_AT_BOXES else MIN_AGREEMENT
    )
    if print_agrees and (near < CHANGED).sum() <= max_changed:
        return alignment
    if not len(boxes) or registration.agreement < (MIN_AGREEMENT_WITH_BOXES if is_many else MIN_AGREEMENT_WITH_SUPPORT):
        return None
    in_sight = min(len(boxes), max(len(target.boxes), FEW_BOXES))  # fields and added boxes may never be detected
    if (overlaps(alignment.boxes(boxes), target.boxes) > SAME_BOX).any(1).sum() < MIN_BOXES_FOUND * in_sight:
        return None
    return alignment if len(alignment.changed(target.ink)) <= max_changed else None


def _by_boxes(form: Sequence[ReferencePage], target: Target) -> list[Alignment]:
    alignments = []
    for index, known in enumerate(form):
        if known.print:
            continue
        if not len(known.boxes) and not len(target.boxes):
            alignments.append(Alignment(index, known, same := Transform.scaling(1), same.points, similarity=0))
        elif fit := align_by_boxes(known.boxes, known.size, target.boxes, target.size):
            alignments.append(Alignment(index, known, fit.transform, fit.transform.points, fit.score))
    return alignments
