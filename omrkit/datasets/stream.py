"""The endless stream of pages to train on: the user's, generated layouts and blank forms."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.capture import capture
from omrkit.datasets.synth.handling import handle
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.insertion import insert_boxes
from omrkit.datasets.synth.marks import mark_boxes
from omrkit.datasets.synth.pages import PAPER_SIZES, filled_in, new_form
from omrkit.datasets.synth.pen import Pen
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.geometry import Floats, sizes
from omrkit.inference.prepare import working_scale

PART = (1240, 1160)  # px of a generated sheet, unless a crop needs more: small, so that a style is not seen too often
SHEET_LONG_SIDE = 2270  # px: between Letter and A4
FORM_SHARE = 0.3  # of the generated sheets, where there are blank forms
RESTYLED_SHARE = 0.4  # of those, and of the real pages that are marked: boxes of any style replace their own
ROUGHNESS = 0.65  # real pages have fewer mishaps than those that `synth` tests a model with
MAX_HARD_PLACES = 12  # that add to how often a page is drawn: more are all of one kind
PAGES_KEPT = 48  # decoded
PRINTS_KEPT = 96
USES_A_PRINT = 2.5
MARKED_SHARE = 0.5  # of the real pages
INSERTED_SHARE = 0.3  # of those that have boxes already; the others all get some
MAX_RESTYLED_BOXES = 80  # of a real page: an answer sheet has no room for another style
TYPEWRITTEN_SHARE = 0.25  # of the real pages that are marked
COPIED_SHARE = 0.5  # of the real pages that have the detail for it
MIN_COPIED_SIDE = 13  # px
MAX_COPIED_SCALE = 0.95


@dataclass(frozen=True)
class TrainingPage:
    image: LabelledImage
    scale: float  # working pixels for each of its own
    real: bool
    decoys: Sequence[tuple[float, float]] = ()  # the centres of its look-alikes or hard places, where they are known
    worn: bool = False  # whether a real page has had all the damage that it can take


def page_stream(
    pages: Sequence[DatasetPage],
    hard_places: Sequence[Floats],
    long_side: int,
    crop_size: int,
    generated_share: float,
    forms: Path | None,
    rng: Rng,
) -> Iterator[TrainingPage]:
    """With no pages, all are generated. Pages with hard places come more often. `forms` holds blank fillable PDFs."""
    hard_places = hard_places or [np.empty((0, 2))] * len(pages)
    weights = [(0.4 + min(len(places), MAX_HARD_PLACES)) ** 0.5 for places in hard_places]
    blank_forms = None if forms is None else BlankForms(Path(forms))
    load: Callable[[DatasetPage], LabelledImage] = lru_cache(PAGES_KEPT)(DatasetPage.load)
    width, height = np.clip(round(crop_size * SHEET_LONG_SIDE / long_side), PART, PAPER_SIZES[0]).tolist()
    printed = _printed_parts(blank_forms, rng, (width, height))
    while True:
        if not pages or rng.chance(generated_share):
            sheet, scale = filled_in(next(printed), rng, ROUGHNESS)
            yield TrainingPage(sheet.labelled(), long_side / SHEET_LONG_SIDE / scale, False, sheet.decoys)
        else:
            (index,) = rng.choices(range(len(pages)), weights)
            yield _varied(load(pages[index]), hard_places[index], long_side, (width, height), rng)


def blank_part(forms: BlankForms | None, rng: Rng, size: tuple[int, int]) -> Sheet:
    """A part of a new layout or of a blank form."""
    if forms is None or not rng.chance(FORM_SHARE):
        return new_form(rng, *size, margin=rng.uniform(15, 110))
    return _part_with_boxes(forms.sheet(rng, RESTYLED_SHARE), rng, *size)


def _printed_parts(forms: BlankForms | None, rng: Rng, size: tuple[int, int]) -> Iterator[Sheet]:
    """Once there are enough to draw from, each serves several times: printing costs as much as all that follows."""
    kept: list[Sheet] = []
    while True:
        if len(kept) < PRINTS_KEPT or rng.chance(1 / USES_A_PRINT):
            kept = [*kept[1 - PRINTS_KEPT :], sheet := blank_part(forms, rng, size)]
        else:
            sheet = rng.choice(kept)
        yield replace(sheet, pixels=sheet.pixels.copy(), spots=[*map(copy, sheet.spots)], decoys=[*sheet.decoys])


def _part_with_boxes(sheet: Sheet, rng: Rng, width: int, height: int) -> Sheet:
    x, y = rng.choice(sheet.spots).centre if sheet.spots else rng.arrays.uniform(0, [sheet.width, sheet.height])
    left = max(0, min(x - rng.uniform(0.1, 0.9) * width, sheet.width - width))
    top = max(0, min(y - rng.uniform(0.1, 0.9) * height, sheet.height - height))
    return sheet.part(int(left), int(top), width, height)


def _varied(page: LabelledImage, hard_places: Floats, long_side: int, part: tuple[int, int], rng: Rng) -> TrainingPage:
    """A few real pages hold few marks and few kinds of damage, so some are marked further, and some copied again."""
    height, width = page.pixels.shape
    scale, sheet = working_scale(width, height, long_side), Sheet.of(page)
    sheet.decoys = (hard_places * [width, height]).tolist()
    smallest = sizes(page.boxes).min(initial=np.inf)
    if rng.chance(MARKED_SHARE):
        zoom = scale * SHEET_LONG_SIDE / long_side  # pens and type have their size at the generator's resolution
        sheet = _marked_further(sheet.resized(zoom), rng).resized(1 / zoom)
    if rng.chance(COPIED_SHARE) and scale < MAX_COPIED_SCALE and smallest >= MIN_COPIED_SIDE:
        handle(sheet := _part_with_boxes(sheet, rng, *part), rng, Hand.random(rng), ROUGHNESS)
        sheet, shrinking = capture(sheet, rng)
        return TrainingPage(sheet.labelled(), scale / shrinking, True, sheet.decoys, worn=True)
    return TrainingPage(sheet.labelled(), scale, True, sheet.decoys)


def _marked_further(sheet: Sheet, rng: Rng) -> Sheet:
    """Some get boxes of another style first, or all that is odd on real paper would be a look-alike."""
    if len(sheet.spots) <= MAX_RESTYLED_BOXES and rng.chance(RESTYLED_SHARE):
        BoxStyle.random(rng, 24).draw_into(sheet, sheet.rub_out_empty_boxes(), rng)
    if not sheet.spots or rng.chance(INSERTED_SHARE):
        insert_boxes(sheet, rng)
    if sheet.spots:
        mark_boxes(sheet, rng, Pen.random(rng), min(0.3, 40 / len(sheet.spots)), rng.chance(TYPEWRITTEN_SHARE))
    return sheet
