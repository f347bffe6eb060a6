"""Which page of the reference a page shows, and where on it that page's boxes are to be expected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from omrkit.geometry import Floats, Transform, as_boxes, carried, centres
from omrkit.reading.page import Raster, SourcePage
from omrkit.results import Page
from omrkit.template.constellation import FEW_BOXES, fits_by_boxes, place_by_boxes
from omrkit.template.ink import Ink
from omrkit.template.landmarks import Landmarks
from omrkit.template.patches import Overlay, Patches
from omrkit.template.views import Blank, blanks

REFERENCE_SIDE = 700  # px; letters are just told apart
COPY_SIDE = 900  # px; more, since a photographed page does not fill its picture
SCALES = ((1.0, 0.88), (0.77, 0.67, 0.58, 1.14), (0.5, 1.3, 1.5, 1.75))  # of a copy's print, in the order tried
SAME_FORM = 0.6  # the share of the reference's print that a copy must show
# Less will do where the print at the boxes agrees, since a reference may show handwriting or a desk as well.
SAME_FORM_AT_LEAST, SAME_AT_BOXES = 0.35, 0.68
CHANGED = 0.35  # the share of the print around a box under which its words may be others
MOST_CHANGED = 0.4  # of the boxes on a page of this form
PLAINLY_SAME = 0.65  # the likeness from which no other scale is tried
BEYOND_DOUBT = 0.85  # and from which no other way of laying the same page is
RIVAL_VOTES = 0.45  # of the best guess's, from which another page is looked at too
MOST_TRIED = 6
FEWEST_PATCHES = 6
TIE = 0.01  # in likeness, between pages of the reference that look the same


@dataclass(frozen=True, eq=False)
class ReferencePage:
    """A page of the reference."""

    boxes: Floats
    size: tuple[float, float]
    to_ink: Transform | None = None
    landmarks: Landmarks | None = None
    patches: Patches | None = None
    blanks: Sequence[Blank] = ()

    @classmethod
    def of(cls, page: Page, shown: SourcePage | None = None, raster: Raster | None = None) -> Self:
        """`page` is the result for `shown`, and `raster` its whole picture. Both may be lost."""
        boxes, size = as_boxes([box.bbox for box in page.checkboxes]), (page.width, page.height)
        if shown and raster:
            ink = Ink.of(raster, REFERENCE_SIDE)
            if len(patches := Patches(ink)) >= FEWEST_PATCHES:
                empty = blanks(shown, boxes, [box.checked for box in page.checkboxes]) if len(boxes) else ()
                return cls(boxes, size, ink.to_page.inverse(), Landmarks(ink), patches, empty)
        return cls(boxes, size)


@dataclass(frozen=True, eq=False)
class Placing:
    index: int
    """Of the reference's page."""
    boxes: Floats
    """Where its boxes are expected, in the copy's page coordinates."""
    transform: Transform
    """From its page coordinates to the copy's, for a sheet that lies flat."""
    likeness: float
    changed: tuple[int, ...] = ()
    """The boxes around which the print is not the reference's."""


def place(form: Sequence[ReferencePage], page: Page, ink: Ink) -> list[Placing]:
    """The page of the form that a page shows; several where the form repeats a page; none for a page of another."""
    placings = _by_print(form, page, ink) or _by_boxes(form, page)
    best = max((placing.likeness for placing in placings), default=0)
    return sorted((placing for placing in placings if placing.likeness > best - TIE), key=lambda placing: placing.index)


def _by_print(form: Sequence[ReferencePage], page: Page, ink: Ink) -> list[Placing]:
    placings: dict[int, Placing] = {}
    for guesses in _guesses(form, page, ink):
        for index, transform in guesses:
            known, patches = placings.get(index), form[index].patches
            overlay = (
                patches.overlay(ink, transform) if patches and not (known and known.likeness > BEYOND_DOUBT) else None
            )
            placing = _placing(index, form[index], overlay, ink) if overlay else None
            if placing and not (known and known.likeness > placing.likeness):
                placings[index] = placing
        if any(placing.likeness > PLAINLY_SAME for placing in placings.values()):
            break
    return list(placings.values())


def _guesses(form: Sequence[ReferencePage], page: Page, ink: Ink) -> Iterator[list[tuple[int, Transform]]]:
    """Rounds of pages of the form, each with a rough map from its ink to the copy's. The likelier rounds come first."""
    pictured = [
        (index, known, known.landmarks, known.to_ink)
        for index, known in enumerate(form)
        if known.landmarks and known.to_ink
    ]
    if not pictured:
        return
    landmarks = Landmarks(ink)
    for scales in SCALES:
        guesses = [(guess, index) for index, _, mine, _ in pictured for guess in mine.guesses(landmarks, scales)]
        guesses.sort(key=lambda entry: -entry[0].votes)
        rivals = [
            (index, guess.transform) for guess, index in guesses if guess.votes >= RIVAL_VOTES * guesses[0][0].votes
        ]
        yield rivals[:MOST_TRIED]
    found = as_boxes([box.bbox for box in page.checkboxes])
    yield [
        (index, to_ink.inverse().then(fit.transform).then(ink.to_page.inverse()))
        for index, known, _, to_ink in pictured
        for fit in fits_by_boxes(known.boxes, known.size, found, (page.width, page.height))[:2]
    ]


def _placing(index: int, page: ReferencePage, overlay: Overlay, ink: Ink) -> Placing | None:
    """None where too little of the print is the same."""
    assert page.to_ink
    middles = page.to_ink.points(centres(page.boxes))
    near = overlay.agreement_near(middles)
    changed = tuple(np.flatnonzero(near < CHANGED).tolist())
    same_at_boxes = len(near) >= FEW_BOXES and near.mean() >= SAME_AT_BOXES
    least = SAME_FORM_AT_LEAST if same_at_boxes else SAME_FORM
    if overlay.agreement < least or len(changed) > max(FEW_BOXES, MOST_CHANGED * len(near)):
        return None
    transform = page.to_ink.then(overlay.transform).then(ink.to_page)
    flat, bent = carried(page.boxes, transform), ink.to_page.points(overlay.points(middles))
    return Placing(index, flat + np.tile(bent - centres(flat), 2), transform, overlay.likeness, changed)


def _by_boxes(form: Sequence[ReferencePage], page: Page) -> list[Placing]:
    found = as_boxes([box.bbox for box in page.checkboxes])
    placings = []
    for index, known in enumerate(form):
        if known.patches:
            continue
        if not len(known.boxes) and not len(found):
            placings.append(Placing(index, found, Transform.scaling(1), likeness=0))
        elif placed := place_by_boxes(known.boxes, known.size, found, (page.width, page.height)):
            placings.append(Placing(index, carried(known.boxes, placed[0]), *placed))
    return placings
