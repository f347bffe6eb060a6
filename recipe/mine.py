"""Mine what the judge learns from: portraits of the places that a model's first look gets wrong or doubts."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.sheet import PAPER
from omrkit.datasets.hard_places import hard_places
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.stream import TrainingPage, page_stream, worn
from omrkit.files import written_aside
from omrkit.geometry import Transform, centres
from omrkit.inference.looks import look_at_page
from omrkit.inference.model import Model
from omrkit.inference.portraits import PORTRAIT, portraits
from omrkit.reading import open_source

ROW = np.dtype([("portrait", np.uint8, (1, PORTRAIT, PORTRAIT)), ("verdict", np.int8)])
SHARD = 20_000  # rows: 330 MB
GENERATED_SHARE = 0.88
A_PAGE = 24  # portraits: more of one style would teach less than a new page does
REAL_PART = 700  # working px a side


def mine(data: Path, model_file: Path, out: Path, shards: int) -> None:
    """Write each shard that is not there yet."""
    cv2.setNumThreads(1)
    model, real = Model(model_file, threads=1), read_scored_pages(data / "pages")
    out.mkdir(parents=True, exist_ok=True)
    for number in range(shards):
        if not (path := out / f"{number:03}.npy").exists():
            dice = Dice(f"portraits {number}")
            pages = page_stream(real, model.contract.long_side, GENERATED_SHARE, data / "forms", dice)
            rows = np.fromiter((row for page in pages for row in _rows(page, model, dice)), ROW, SHARD)
            with written_aside(path) as file:
                np.save(file, rows)


def _rows(page: TrainingPage, model: Model, dice: Dice) -> Iterator[tuple[np.ndarray, int]]:
    image = worn(_part(page, dice), dice) if page.real else page.image
    with open_source(image.pixels) as file, file.page(1) as opened:
        found, _ = look_at_page(opened, model, page.scale * dice.spread(0.75, 1.25))
        places, right = hard_places(found, image, dice.arrays)
        yield from zip(portraits(opened, places[:A_PAGE]), right[:A_PAGE], strict=True)


def _part(page: TrainingPage, dice: Dice) -> LabelledImage:
    """A real page's few boxes must look a little different each time."""
    image, side = page.image, round(REAL_PART / page.scale)
    middle = dice.arrays.uniform(0.2, 0.8, 2) * image.pixels.shape[::-1]
    if len(image.boxes) and dice.chance(0.6):
        middle = dice.choice(centres(image.boxes)) + dice.arrays.uniform(-0.3, 0.3, 2) * side
    view = Transform.shift(*-middle).then(Transform.rotation(dice.gauss(0, 2.5)))
    view = view.then(Transform.scaling(dice.spread(0.88, 1.14), 1)).then(Transform.shift(side / 2, side / 2))
    pixels = cv2.warpAffine(image.pixels, view.between_centres().matrix[:2], (side, side), borderValue=(PAPER,))
    return LabelledImage(pixels, view.boxes(image.boxes), image.states).cut_to_picture()
