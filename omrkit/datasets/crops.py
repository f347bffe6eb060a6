"""The endless stream of training crops: from the user's pages, generated layouts and blank forms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.generated import capture
from omrkit.datasets.generated.blank_forms import BlankForms
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.marks import mark_boxes
from omrkit.datasets.generated.pages import filled_in, new_form
from omrkit.datasets.generated.pen import Pen
from omrkit.datasets.generated.sheet import PAPER, Sheet
from omrkit.datasets.labelled import IGNORED, LabelledImage
from omrkit.geometry import Transform, as_boxes, centres, sizes
from omrkit.inference.prepare import working_scale

PART = (1200, 1000)  # px of a generated sheet: small, so that a style is not seen too often
SHEET_LONG_SIDE = 2270  # px: between Letter and A4
CROPS_A_SHEET = 18  # of 256 px; making a sheet costs far more than cutting a crop
FORM_SHARE = 0.35  # of the generated sheets, where there are blank forms
SHUFFLED = 1000  # crops held back, so that a batch comes from many pages
PAGES_KEPT = 48  # decoded
SMALLEST_BOX, LARGEST_BOX = 5, 110  # px in a crop: others count neither way
AIMS = {"box": 55, "decoy": 28, "anywhere": 17}  # look-alikes are few, and chance alone would seldom show one


@dataclass(frozen=True)
class CropSettings:
    size: int = 256  # px
    long_side: int = 1400  # px: the working scale, as the long side of a Letter or A4 page
    generated_share: float = 0.5
    forms: Path | None = None  # a folder of blank fillable PDFs


def crop_stream(pages: Sequence[DatasetPage], settings: CropSettings, seed: int) -> Iterator[LabelledImage]:
    """Square, augmented crops in a shuffled order. With no pages, all are generated."""
    dice = Dice(seed)
    forms = None if settings.forms is None else BlankForms(Path(settings.forms))
    load: Callable[[DatasetPage], LabelledImage] = lru_cache(PAGES_KEPT)(DatasetPage.load)
    count = int(np.clip(CROPS_A_SHEET * 256 / settings.size, 4, 32))
    waiting: list[LabelledImage] = []
    while True:
        if not pages or dice.chance(settings.generated_share):
            sheet, scale = filled_in(_blank_part(forms, dice), dice)
            page, scale = sheet.labelled(), settings.long_side / SHEET_LONG_SIDE / scale
            waiting += [_crop(page, scale, settings.size, dice, sheet.decoys) for _ in range(count)]
        else:
            page = _marked_further(load(dice.choice(pages)), dice)
            scale = working_scale(page.pixels.shape[1], page.pixels.shape[0], settings.long_side)
            waiting += [_worn(_crop(page, scale, settings.size, dice, askew=True), dice) for _ in range(count)]
        # Half of the new crops go out until the store is full, so that the first batch need not wait for it.
        for _ in range(count if len(waiting) > SHUFFLED else count // 2):
            yield waiting.pop(dice.randrange(len(waiting)))


def _blank_part(forms: BlankForms | None, dice: Dice) -> Sheet:
    width, height = PART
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


def _crop(
    page: LabelledImage,
    scale: float,
    size: int,
    dice: Dice,
    decoys: Sequence[tuple[float, float]] = (),
    askew: bool = False,
) -> LabelledImage:
    """A crop near the working `scale`, or enlarged as for a second look, turned any way up."""
    height, width = page.pixels.shape
    scale *= dice.spread(*dice.pick({(0.85, 1.25): 58, (0.6, 0.85): 9, (1.25, 2): 29, (2, 3): 4}))
    scales = scale * np.array([dice.spread(0.88, 1.14) if dice.chance(0.3) else 1, 1])
    reach = np.maximum(np.round(size / scales), 2).astype(int)
    aim = dice.pick(AIMS)
    targets = _box_to_aim_at(page, reach, dice) if aim == "box" else np.array(decoys if aim == "decoy" else [])
    if len(targets):
        middle = targets[dice.randrange(len(targets))] + dice.arrays.uniform(-0.42, 0.42, 2) * reach
    else:  # of two places, the one with more on it
        places = dice.arrays.uniform(0.05, 0.95, (2, 2)) * [width, height]
        middle = max(places, key=lambda place: _busyness(page, place, reach))
    view = Transform.shift(*-np.round(middle))
    if askew and dice.chance(0.4):
        view = view.then(Transform.rotation(dice.gauss(0, 2.5)))
    view = view.then(Transform.shift(*reach // 2))
    matrix = view.between_centres().matrix[:2]
    window = cv2.warpAffine(page.pixels, matrix, reach.tolist(), borderValue=(PAPER,))
    smoothing = cv2.INTER_AREA if scale < 1 and (scale < 0.6 or dice.chance(0.7)) else cv2.INTER_LINEAR
    pixels = cv2.resize(window, (size, size), interpolation=smoothing)
    view = view.then(Transform.scaling(*size / reach))
    turns = dice.pick({0: 76, 1: 8, 2: 8, 3: 8})
    view = view.then(Transform.shift(-size / 2, -size / 2)).then(Transform.rotation(-90 * turns))
    boxes = as_boxes(view.then(Transform.shift(size / 2, size / 2)).boxes(page.boxes))
    learnable = (sizes(boxes).min(1) >= SMALLEST_BOX) & (sizes(boxes).max(1) <= LARGEST_BOX)
    turned = np.ascontiguousarray(np.rot90(pixels, turns), np.uint8)
    return LabelledImage(turned, boxes, np.where(learnable, page.states, IGNORED)).cut_to_picture()


def _box_to_aim_at(page: LabelledImage, reach: np.ndarray, dice: Dice) -> np.ndarray:
    """The centre of one box, or none, with a leaning to lonely ones.

    One grid would otherwise take all of a page's crops.
    """
    middles = centres(page.boxes[page.states != IGNORED])
    if not len(middles):
        return middles
    drawn = middles[dice.choices(range(len(middles)), k=dice.choice((1, 3)))]
    return drawn[(np.abs(drawn[:, None] - middles) < reach / 2).all(2).sum(1).argmin(keepdims=True)]


def _busyness(page: LabelledImage, place: np.ndarray, reach: np.ndarray) -> float:
    (left, top), (right, bottom) = np.maximum(place - reach / 2, 0).astype(int), (place + reach / 2).astype(int) + 1
    return float(page.pixels[top:bottom:5, left:right:5].std())


def _worn(crop: LabelledImage, dice: Dice) -> LabelledImage:
    """A real page's crop as another scanner might have given it."""
    pixels = crop.pixels
    if dice.chance(0.3):
        pixels = capture.softened(pixels, dice, 0.7)
    for damage, chance in ((capture.toned, 0.6), (capture.noisy, 0.3), (capture.compressed, 0.2)):
        if dice.chance(chance):
            pixels = damage(pixels, dice)
    return LabelledImage(pixels, crop.boxes, crop.states)
