"""The endless stream of training crops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.sheet import PAPER
from omrkit.datasets.labelled import CHECKED, IGNORED, LabelledImage
from omrkit.datasets.stream import TrainingPage, page_stream, worn
from omrkit.geometry import Transform, as_boxes, centres, sizes

CROPS_A_SHEET = 18  # of 256 px; making a sheet costs far more than cutting a crop
SHUFFLED = 1000  # crops held back, so that a batch comes from many pages
SMALLEST_BOX, LARGEST_BOX = 5, 110  # px in a crop: others count neither way
AIMS = {"box": 55, "decoy": 28, "anywhere": 17}  # look-alikes are few, and chance alone would seldom show one
QUARTER_AIMS = {"box": 38, "mark": 25, "decoy": 24, "anywhere": 13}  # marked boxes vary the most, and are the fewer
LEAST_MARGIN = 13  # px between a crop's edge and what it aims at


@dataclass(frozen=True)
class CropSettings:
    size: int = 256  # px
    long_side: int = 1400  # px: the working scale, as the long side of a Letter or A4 page
    generated_share: float = 0.5
    mosaic_share: float = 0.0  # of the crops: four small ones in one, which show more boxes and less round each
    forms: Path | None = None  # a folder of blank fillable PDFs


def crop_stream(pages: Sequence[DatasetPage], settings: CropSettings, seed: int) -> Iterator[LabelledImage]:
    """Square, augmented crops in a shuffled order. With no pages, all are generated."""
    dice = Dice(f"mosaics {seed}")
    whole = _single_crops(pages, settings, seed, AIMS)
    quarters = _single_crops(pages, replace(settings, size=settings.size // 2), seed + 1, QUARTER_AIMS)
    while True:
        yield _mosaic(list(islice(quarters, 4))) if dice.chance(settings.mosaic_share) else next(whole)


def _mosaic(quarters: list[LabelledImage]) -> LabelledImage:
    side = len(quarters[0].pixels)
    boxes = [part.boxes + side * np.tile([n % 2, n // 2], 2) for n, part in enumerate(quarters)]
    pixels = np.block([[part.pixels for part in row] for row in (quarters[:2], quarters[2:])])
    return LabelledImage(pixels, np.concatenate(boxes), np.concatenate([part.states for part in quarters]))


def _single_crops(
    pages: Sequence[DatasetPage], settings: CropSettings, seed: int, aims: dict[str, int]
) -> Iterator[LabelledImage]:
    dice = Dice(seed)
    count = int(np.clip(CROPS_A_SHEET * 256 / settings.size, 4, 32))
    waiting: list[LabelledImage] = []
    for page in page_stream(pages, settings.long_side, settings.generated_share, settings.forms, dice):
        crops = (_crop(page, settings.size, dice.pick(aims), dice) for _ in range(count))
        waiting += [worn(crop, dice) if page.real else crop for crop in crops]
        # Half of the new crops go out until the store is full, so that the first batch need not wait for it.
        for _ in range(count if len(waiting) > SHUFFLED else count // 2):
            yield waiting.pop(dice.randrange(len(waiting)))


def _crop(source: TrainingPage, size: int, aim: str, dice: Dice) -> LabelledImage:
    """A crop near the working scale, or enlarged as for a second look, turned any way up."""
    page, scale = source.image, source.scale
    height, width = page.pixels.shape
    scale *= dice.spread(*dice.pick({(0.85, 1.25): 58, (0.6, 0.85): 9, (1.25, 2): 29, (2, 3): 4}))
    scales = scale * np.array([dice.spread(0.88, 1.14) if dice.chance(0.3) else 1, 1])
    reach = np.maximum(np.round(size / scales), 2).astype(int)
    if aim in ("box", "mark"):
        targets = _box_to_aim_at(page, aim == "mark", reach, dice)
    else:
        targets = np.array(source.decoys if aim == "decoy" else [])
    if len(targets):
        play = min(0.42, 0.5 - LEAST_MARGIN / size)
        middle = targets[dice.randrange(len(targets))] + dice.arrays.uniform(-play, play, 2) * reach
    else:  # of two places, the one with more on it
        places = dice.arrays.uniform(0.05, 0.95, (2, 2)) * [width, height]
        middle = max(places, key=lambda place: _busyness(page, place, reach))
    view = Transform.shift(*-np.round(middle))
    if source.real and dice.chance(0.4):
        view = view.then(Transform.rotation(dice.gauss(0, 2.5)))
    view = view.then(Transform.shift(*reach // 2))
    matrix = view.between_centres().matrix[:2]
    window = cv2.warpAffine(page.pixels, matrix, reach.tolist(), borderValue=(PAPER,))
    smoothing = cv2.INTER_AREA if scale < 1 and (scale < 0.6 or dice.chance(0.7)) else cv2.INTER_LINEAR
    pixels = cv2.resize(window, (size, size), interpolation=smoothing)
    view = view.then(Transform.scaling(*size / reach))
    turns = dice.pick({0: 55, 1: 15, 2: 15, 3: 15})
    view = view.then(Transform.shift(-size / 2, -size / 2)).then(Transform.rotation(-90 * turns))
    boxes = as_boxes(view.then(Transform.shift(size / 2, size / 2)).boxes(page.boxes))
    learnable = (sizes(boxes).min(1) >= SMALLEST_BOX) & (sizes(boxes).max(1) <= LARGEST_BOX)
    turned = np.ascontiguousarray(np.rot90(pixels, turns), np.uint8)
    return LabelledImage(turned, boxes, np.where(learnable, page.states, IGNORED)).cut_to_picture()


def _box_to_aim_at(page: LabelledImage, marked: bool, reach: np.ndarray, dice: Dice) -> np.ndarray:
    """The centre of one box, or none, with a leaning to lonely ones.

    One grid would otherwise take all of a page's crops.
    """
    middles = centres(page.boxes[page.states == CHECKED if marked else page.states != IGNORED])
    if not len(middles):
        return middles
    drawn = middles[dice.choices(range(len(middles)), k=dice.choice((1, 3)))]
    return drawn[(np.abs(drawn[:, None] - middles) < reach / 2).all(2).sum(1).argmin(keepdims=True)]


def _busyness(page: LabelledImage, place: np.ndarray, reach: np.ndarray) -> float:
    (left, top), (right, bottom) = np.maximum(place - reach / 2, 0).astype(int), (place + reach / 2).astype(int) + 1
    return float(page.pixels[top:bottom:5, left:right:5].std())
