"""The endless stream of training crops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.augmentation import relit, rippled, worn
from omrkit.datasets.coco_file import DatasetPage
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED, LabelledImage
from omrkit.datasets.stream import TrainingPage, page_stream
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import PAPER
from omrkit.geometry import Floats, Transform, as_boxes, centres, sizes

CROPS_A_SHEET = 18  # of 256 px; making a sheet costs far more than cutting a crop
SHUFFLED_SHEETS = 40  # whose crops are held back, so that a batch comes from many pages
# In px of a crop. Other boxes count neither way.
SMALLEST_BOX = 5
LARGEST_BOX = 110
AIMS = {"box": 32, "mark": 28, "decoy": 20, "anywhere": 15, "alone": 7}  # chance alone would seldom show a look-alike
QUARTER_AIMS = {"box": 38, "mark": 25, "decoy": 24, "anywhere": 13}  # marked boxes vary the most, and are the fewer
ALONE_STATES = {CHECKED: 2, UNCHECKED: 1}  # a filled box that is shown alone must seldom be a cancelled one
HARD_AIM = 160  # in the place of "decoy", on a real page whose hard places are known
ZOOMS = {(0.85, 1.25): 62, (0.6, 0.85): 12, (1.25, 2): 21, (2, 3): 4, (0.45, 0.6): 1}  # of the working scale
CROWDED_AREA = 6000  # px a box: crops with less are thinned out, as their boxes cost time and are all alike
MIN_MARGIN = 13  # px between a crop's edge and what it aims at
COLLAGE_SHARE = 0.1  # of the crops: halves of two, so that a page's look alone never says whether it has boxes


@dataclass(frozen=True)
class CropSettings:
    size: int = 256  # px
    long_side: int = 1400  # px: the working scale, as the long side of a Letter or A4 page
    generated_share: float = 0.5
    mosaic_share: float = 0.0  # of the crops: four small ones in one, which show more boxes and less round each
    forms: Path | None = None  # a folder of blank fillable PDFs
    hard_places: Sequence[Floats] = ()  # for each page, centres [N, 2] as shares of its size


def crop_stream(pages: Sequence[DatasetPage], settings: CropSettings, seed: int) -> Iterator[LabelledImage]:
    """Square, augmented crops in a shuffled order. With no pages, all are generated."""
    rng = Rng(f"mosaics {seed}")
    whole = _single_crops(pages, settings, seed, AIMS)
    quarters = _single_crops(pages, replace(settings, size=settings.size // 2), seed + 1, QUARTER_AIMS)
    while True:
        if rng.chance(settings.mosaic_share):
            yield _mosaic(list(islice(quarters, 4)))
        else:
            yield _collage(next(whole), next(whole)) if rng.chance(COLLAGE_SHARE) else next(whole)


def _collage(upper: LabelledImage, lower: LabelledImage) -> LabelledImage:
    side = len(upper.pixels)
    top, bottom = (crop.within(0, side // 4, side, side // 4 + side // 2) for crop in (upper, lower))
    boxes = np.concatenate([top.boxes, bottom.boxes + np.array([0, side // 2] * 2)])
    states = np.concatenate([top.states, bottom.states])
    return LabelledImage(np.vstack([top.pixels, bottom.pixels]), boxes, states, upper.generated and lower.generated)


def _mosaic(quarters: list[LabelledImage]) -> LabelledImage:
    side = len(quarters[0].pixels)
    boxes = [part.boxes + side * np.tile([n % 2, n // 2], 2) for n, part in enumerate(quarters)]
    pixels = np.block([[part.pixels for part in row] for row in (quarters[:2], quarters[2:])])
    return LabelledImage(pixels, np.concatenate(boxes), np.concatenate([part.states for part in quarters]))


def _single_crops(
    pages: Sequence[DatasetPage], settings: CropSettings, seed: int, aims: dict[str, int]
) -> Iterator[LabelledImage]:
    rng = Rng(seed)
    count = int(np.clip(CROPS_A_SHEET * (256 / settings.size) ** 1.5, 2, 32))
    crowd = settings.size**2 / CROWDED_AREA
    waiting: list[LabelledImage] = []
    stream = page_stream(
        pages, settings.hard_places, settings.long_side, settings.size, settings.generated_share, settings.forms, rng
    )
    for page in stream:
        shares = aims | {"decoy": HARD_AIM} if page.real and len(page.decoys) else aims
        crops = (_crop(page, settings.size, rng.pick(shares), rng) for _ in range(count))
        kept = [crop for crop in crops if rng.chance((crowd / max(crowd, len(crop.boxes))) ** 0.6)]
        kept = [worn(crop, rng) for crop in kept] if page.real and not page.worn else kept
        waiting += [replace(relit(rippled(crop, rng), rng), generated=not page.real) for crop in kept]
        # Half of the new crops go out until the store is full, so that the first batch need not wait for it.
        for _ in range(len(kept) if len(waiting) > SHUFFLED_SHEETS * count else len(kept) // 2):
            yield waiting.pop(rng.randrange(len(waiting)))


def _crop(source: TrainingPage, size: int, aim: str, rng: Rng) -> LabelledImage:
    """A crop near the working scale, turned any way up."""
    page, scale = source.image, source.scale * rng.spread(*rng.pick(ZOOMS))
    if aim == "alone" and len(targets := page.boxes[page.states == rng.pick(ALONE_STATES)]):
        page, scale = _cut_out(page, rng.choice(targets), rng)
    extent = np.array(page.pixels.shape[::-1])
    scales = scale * np.array([rng.spread(*rng.pick({(1, 1): 68, (0.86, 1.16): 30, (0.62, 1.6): 2})), 1])
    reach = np.maximum(np.round(size / scales), 2).astype(int)
    if aim in ("box", "mark"):
        targets = _box_to_aim_at(page, aim == "mark", reach, rng)
    else:
        targets = np.array(source.decoys if aim == "decoy" else [])
    if len(targets):
        play = min(0.42, 0.5 - MIN_MARGIN / size)
        middle = targets[rng.randrange(len(targets))] + rng.arrays.uniform(-play, play, 2) * reach
    else:  # of two places, the one with more on it
        middle = max(rng.arrays.uniform(0, extent, (2, 2)), key=lambda place: _busyness(page, place, reach))
    overhang = rng.uniform(0, 0.08) * reach  # a crop is seldom wasted on what lies beyond the page
    middle = middle.clip(*np.sort([reach / 2 - overhang, extent - reach / 2 + overhang], axis=0))
    view = Transform.shift(*-np.round(middle))
    if source.real and rng.chance(0.5):
        view = view.then(Transform.rotation(rng.gauss(0, rng.choice((1, 3, 6)))))
    view = view.then(Transform.shift(*reach // 2))
    matrix = view.between_centres().matrix[:2]
    window = cv2.warpAffine(page.pixels, matrix, reach.tolist(), borderValue=(PAPER,))
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(
        window, (size, size), interpolation=smoothing if scale < 0.6 or rng.chance(0.75) else cv2.INTER_LINEAR
    )
    view = view.then(Transform.scaling(*size / reach)).then(Transform.shift(-size / 2, -size / 2))
    if source.real and rng.chance(0.3):  # a mirror makes a known page new
        pixels, view = pixels[:, ::-1], view.then(Transform.scaling(-1, 1))
    turns = rng.pick({0: 56, 1: 17, 2: 10, 3: 17})
    view = view.then(Transform.rotation(-90 * turns))
    boxes = as_boxes(view.then(Transform.shift(size / 2, size / 2)).boxes(page.boxes))
    learnable = (sizes(boxes).min(1) >= SMALLEST_BOX) & (sizes(boxes).max(1) <= LARGEST_BOX)
    turned = np.ascontiguousarray(np.rot90(pixels, turns), np.uint8)
    return LabelledImage(turned, boxes, np.where(learnable, page.states, IGNORED)).cut_to_picture()


def _cut_out(page: LabelledImage, box: np.ndarray, rng: Rng) -> tuple[LabelledImage, float]:
    """One box with little round it, as people crop it, and a scale at which it might be read."""
    side = float(np.sqrt((box[2:] - box[:2]).prod()))
    margins = side * rng.spread(0.06, 1.2) * rng.arrays.uniform(0.6, 1.4, 4) * [-1, -1, 1, 1]
    return page.within(*np.rint(box + margins).clip(0).astype(int).tolist()), rng.spread(14, 50) / side


def _box_to_aim_at(page: LabelledImage, marked: bool, reach: np.ndarray, rng: Rng) -> np.ndarray:
    """The centre of one box, or none, with a leaning to lonely ones.

    One grid would otherwise take all of a page's crops.
    """
    middles = centres(page.boxes[page.states == CHECKED if marked else page.states != IGNORED])
    if not len(middles):
        return middles
    drawn = middles[rng.choices(range(len(middles)), k=rng.choice((1, 3)))]
    return drawn[(np.abs(drawn[:, None] - middles) < reach / 2).all(2).sum(1).argmin(keepdims=True)]


def _busyness(page: LabelledImage, place: np.ndarray, reach: np.ndarray) -> float:
    (left, top), (right, bottom) = np.maximum(place - reach / 2, 0).astype(int), (place + reach / 2).astype(int) + 1
    return float(page.pixels[top:bottom:5, left:right:5].std())
