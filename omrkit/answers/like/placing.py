"""Which page of the reference a page shows, and where on it that page's boxes are to be expected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from omrkit.answers.like.added_ink import blank_views
from omrkit.answers.like.constellation import place_by_boxes
from omrkit.answers.like.ink import Ink
from omrkit.answers.like.landmarks import Landmarks
from omrkit.answers.like.patches import Overlay, Patches
from omrkit.answers.order import carried
from omrkit.geometry import Floats, Pixels, Transform, as_boxes, centres
from omrkit.reading.page import Raster
from omrkit.results import Page

REFERENCE_SIDE = 700  # px; letters are just told apart
COPY_SIDE = 900  # px; more, since a photographed page does not fill its picture
SCALES = ((1.0, 0.88), (0.77, 0.67, 0.58, 1.14), (0.5, 1.3, 1.5, 1.75))  # of a copy's print, in the order tried
SAME_FORM = 0.6  # the share of the reference's print that a copy must show
PLAINLY_SAME = 0.85  # from here, no other scale is tried
RIVAL_VOTES = 0.45  # of the best guess's, from which another page is looked at too
MOST_TRIED = 6
FEWEST_PATCHES = 6
TIE = 0.01  # in likeness, between pages of the reference that look the same


@dataclass(frozen=True, eq=False)
class FormPage:
    """A page of the reference."""

    boxes: Floats
    size: tuple[float, float]
    to_ink: Transform | None = None
    landmarks: Landmarks | None = None
    patches: Patches | None = None
    blanks: Pixels | None = None
    """How each box looks when it is empty."""

    @classmethod
    def of(cls, page: Page, raster: Raster | None) -> Self:
        boxes, size = as_boxes([box.bbox for box in page.checkboxes]), (page.width, page.height)
        if raster:
            ink = Ink.of(raster, REFERENCE_SIDE)
            if len(patches := Patches(ink)) >= FEWEST_PATCHES:
                blanks = blank_views(raster, boxes, [box.checked for box in page.checkboxes])
                return cls(boxes, size, ink.to_page.inverse(), Landmarks(ink), patches, blanks)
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


def place(form: Sequence[FormPage], page: Page, ink: Ink) -> list[Placing]:
    """The page of the form that a page shows; several where the form repeats a page; none for a page of another."""
    placings = _by_print(form, ink) or _by_boxes(form, page)
    best = max((placing.likeness for placing in placings), default=0)
    return sorted((placing for placing in placings if placing.likeness > best - TIE), key=lambda placing: placing.index)


def _by_print(form: Sequence[FormPage], ink: Ink) -> list[Placing]:
    pictured = [
        (index, page.landmarks, page.patches) for index, page in enumerate(form) if page.landmarks and page.patches
    ]
    if not pictured:
        return []
    landmarks = Landmarks(ink)
    overlays: dict[int, Overlay] = {}
    for scales in SCALES:
        guesses = [
            (guess, index, patches) for index, mine, patches in pictured for guess in mine.guesses(landmarks, scales)
        ]
        guesses.sort(key=lambda entry: -entry[0].votes)
        for guess, index, patches in guesses[:MOST_TRIED]:
            known = overlays.get(index)
            if guess.votes < RIVAL_VOTES * guesses[0][0].votes or (known and known.agreement > 0.97):
                continue
            overlay = patches.overlay(ink, guess.transform)
            if overlay and overlay.agreement >= SAME_FORM and not (known and known.likeness > overlay.likeness):
                overlays[index] = overlay
        if any(overlay.agreement > PLAINLY_SAME for overlay in overlays.values()):
            break
    return [_placing(index, form[index], overlay, ink) for index, overlay in overlays.items()]


def _placing(index: int, page: FormPage, overlay: Overlay, ink: Ink) -> Placing:
    assert page.to_ink
    transform = page.to_ink.then(overlay.transform).then(ink.to_page)
    flat = carried(page.boxes, transform)
    bent = ink.to_page.points(overlay.points(page.to_ink.points(centres(page.boxes))))
    return Placing(index, flat + np.tile(bent - centres(flat), 2), transform, overlay.likeness)


def _by_boxes(form: Sequence[FormPage], page: Page) -> list[Placing]:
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
