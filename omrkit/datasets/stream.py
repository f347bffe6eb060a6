"""The endless stream of pages to train on: the user's, generated layouts and blank forms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.generated import capture
from omrkit.datasets.generated.blank_forms import BlankForms
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.marks import mark_boxes
from omrkit.datasets.generated.pages import filled_in, new_form
from omrkit.datasets.generated.pen import Pen
from omrkit.datasets.generated.sheet import Sheet
from omrkit.datasets.labelled import LabelledImage
from omrkit.geometry import sizes
from omrkit.inference.prepare import working_scale

PART = (1200, 1000)  # px of a generated sheet: small, so that a style is not seen too often
SHEET_LONG_SIDE = 2270  # px: between Letter and A4
FORM_SHARE = 0.35  # of the generated sheets, where there are blank forms
PAGES_KEPT = 48  # decoded


@dataclass(frozen=True)
class TrainingPage:
    image: LabelledImage
    scale: float  # working pixels for each of its own
    real: bool
    decoys: Sequence[tuple[float, float]] = ()  # the centres of its look-alikes, where they are known


def page_stream(
    pages: Sequence[DatasetPage], long_side: int, generated_share: float, forms: Path | None, dice: Dice
) -> Iterator[TrainingPage]:
    """With no pages, all are generated. `forms` is a folder of blank fillable PDFs."""
    blank_forms = None if forms is None else BlankForms(Path(forms))
    load: Callable[[DatasetPage], LabelledImage] = lru_cache(PAGES_KEPT)(DatasetPage.load)
    while True:
        if not pages or dice.chance(generated_share):
            sheet, scale = filled_in(blank_part(blank_forms, dice), dice)
            yield TrainingPage(sheet.labelled(), long_side / SHEET_LONG_SIDE / scale, False, sheet.decoys)
        else:
            image = _marked_further(load(dice.choice(pages)), dice)
            yield TrainingPage(image, working_scale(image.pixels.shape[1], image.pixels.shape[0], long_side), True)


def worn(image: LabelledImage, dice: Dice) -> LabelledImage:
    """A real page, or a part of one, as another scanner might have given it."""
    pixels = image.pixels
    if dice.chance(0.3):
        pixels = capture.softened(pixels, dice, 0.7)
    for damage, chance in ((capture.toned, 0.6), (capture.noisy, 0.3), (capture.compressed, 0.2)):
        if dice.chance(chance):
            pixels = damage(pixels, dice)
    return LabelledImage(pixels, image.boxes, image.states)


def blank_part(forms: BlankForms | None, dice: Dice, size: tuple[int, int] = PART) -> Sheet:
    """A part of a new layout or of a blank form."""
    width, height = size
    if forms is None or not dice.chance(FORM_SHARE):
        return new_form(dice, width, height, margin=dice.uniform(15, 110))
    sheet = forms.sheet(dice)
    x, y = (
        dice.choice(sheet.spots).centre
        if sheet.spots
        else (dice.uniform(0, sheet.width), dice.uniform(0, sheet.height))
    )
    left = max(0, min(x - dice.uniform(0.1, 0.9) * width, sheet.width - width))
    top = max(0, min(y - dice.uniform(0.1, 0.9) * height, sheet.height - height))
    return sheet.part(int(left), int(top), width, height)


def _marked_further(page: LabelledImage, dice: Dice) -> LabelledImage:
    """Now and then, the page with some of its empty boxes marked: a few real pages hold few marks."""
    if not dice.chance(0.25) or not len(page.boxes) or sizes(page.boxes).min() < 10:
        return page
    sheet = Sheet.of(page)
    mark_boxes(sheet, dice, Pen.random(dice), 0.25)
    return sheet.labelled()
