"""Mine what the judge learns from: portraits of the places that a model's first look gets wrong or doubts."""

from pathlib import Path

import cv2
from shards import Rows, write_shards

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.sheet import PAPER
from omrkit.datasets.hard_places import hard_places
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.stream import TrainingPage, page_stream, worn
from omrkit.geometry import Transform, centres
from omrkit.inference.looks import look_at_page
from omrkit.inference.model import Model
from omrkit.inference.portraits import PORTRAIT, portraits
from omrkit.reading import open_source

GENERATED_SHARE = 0.88
A_PAGE = 24  # portraits: more of one style would teach less than a new page does
REAL_PART = 700  # working px a side


def mine(data: Path, model_file: Path, out: Path, shards: int) -> None:
    model, real = Model(model_file, threads=1), read_scored_pages(data / "pages")

    def rows(dice: Dice) -> Rows:
        for page in page_stream(real, model.contract.long_side, GENERATED_SHARE, data / "forms", dice):
            yield from _rows(page, model, dice)

    write_shards(out, shards, (1, PORTRAIT, PORTRAIT), rows)


def _rows(page: TrainingPage, model: Model, dice: Dice) -> Rows:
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
