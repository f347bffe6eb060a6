"""The endless stream of pages to train on: the user's, generated layouts and blank forms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.marks import mark_boxes
from omrkit.datasets.synth.pages import filled_in, new_form
from omrkit.datasets.synth.pen import Pen
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.geometry import Floats, sizes
from omrkit.inference.prepare import working_scale

PART = (1240, 1160)  # px of a generated sheet: small, so that a style is not seen too often
SHEET_LONG_SIDE = 2270  # px: between Letter and A4
FORM_SHARE = 0.3  # of the generated sheets, where there are blank forms
ROUGHNESS = 0.65  # real pages have fewer mishaps than those that `synth` tests a model with
MAX_HARD_PLACES = 12  # that add to how often a page is drawn: more are all of one kind
PAGES_KEPT = 48  # decoded


@dataclass(frozen=True)
class TrainingPage:
    image: LabelledImage
    scale: float  # working pixels for each of its own
    real: bool
    decoys: Sequence[tuple[float, float]] = ()  # the centres of its look-alikes or hard places, where they are known


def page_stream(
    pages: Sequence[DatasetPage],
    hard_places: Sequence[Floats],
    long_side: int,
    generated_share: float,
    forms: Path | None,
    rng: Rng,
) -> Iterator[TrainingPage]:
    """With no pages, all are generated. Pages with hard places come more often. `forms` holds blank fillable PDFs."""
    hard_places = hard_places or [np.empty((0, 2))] * len(pages)
    weights = [(0.4 + min(len(places), MAX_HARD_PLACES)) ** 0.5 for places in hard_places]
    blank_forms = None if forms is None else BlankForms(Path(forms))
    load: Callable[[DatasetPage], LabelledImage] = lru_cache(PAGES_KEPT)(DatasetPage.load)
    while True:
        if not pages or rng.chance(generated_share):
            sheet, scale = filled_in(blank_part(blank_forms, rng), rng, ROUGHNESS)
            yield TrainingPage(sheet.labelled(), long_side / SHEET_LONG_SIDE / scale, False, sheet.decoys)
        else:
            (index,) = rng.choices(range(len(pages)), weights)
            image = _marked_further(load(pages[index]), rng)
            height, width = image.pixels.shape
            decoys = (hard_places[index] * [width, height]).tolist()
            yield TrainingPage(image, working_scale(width, height, long_side), True, decoys)


def blank_part(forms: BlankForms | None, rng: Rng, size: tuple[int, int] = PART) -> Sheet:
    """A part of a new layout or of a blank form."""
    width, height = size
    if forms is None or not rng.chance(FORM_SHARE):
        return new_form(rng, width, height, margin=rng.uniform(15, 110))
    sheet = forms.sheet(rng)
    x, y = (
        rng.choice(sheet.spots).centre if sheet.spots else (rng.uniform(0, sheet.width), rng.uniform(0, sheet.height))
    )
    left = max(0, min(x - rng.uniform(0.1, 0.9) * width, sheet.width - width))
    top = max(0, min(y - rng.uniform(0.1, 0.9) * height, sheet.height - height))
    return sheet.part(int(left), int(top), width, height)


def _marked_further(page: LabelledImage, rng: Rng) -> LabelledImage:
    """Now and then, the page with some of its empty boxes marked: a few real pages hold few marks."""
    if not rng.chance(0.2) or not len(page.boxes) or sizes(page.boxes).min() < 10:
        return page
    sheet = Sheet.of(page)
    mark_boxes(sheet, rng, Pen.random(rng), min(0.25, 40 / len(page.boxes)))
    return sheet.labelled()
