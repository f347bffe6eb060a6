"""Detection on labelled pages, as they are or as another scan of them might be, compared with the labels."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from omrkit import Detector, Page
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import Comparison, ErrorCounts, compare_boxes
from omrkit.geometry import Floats, Transform, as_boxes

Change = Callable[[Image.Image], tuple[Image.Image, Transform]]
"""The changed picture, and the map from the old one to it."""

LONG_SIDE_AT_100_DPI = 1100  # px, of a Letter page
CROPS_A_PAGE = 4


def turned(degrees: float) -> Change:
    def change(picture: Image.Image) -> tuple[Image.Image, Transform]:
        result = picture.rotate(-degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
        about_middle = Transform.shift(-picture.width / 2, -picture.height / 2).then(Transform.rotation(degrees))
        return result, about_middle.then(Transform.shift(result.width / 2, result.height / 2))

    return change


def coarse(picture: Image.Image) -> tuple[Image.Image, Transform]:
    result = picture.copy()
    result.thumbnail((LONG_SIDE_AT_100_DPI,) * 2, Image.Resampling.LANCZOS)
    return result, Transform.scaling(result.width / picture.width, result.height / picture.height)


def on_ground(size: tuple[int, int], tone: int) -> Change:
    """The page fills a tenth of a larger picture."""

    def change(picture: Image.Image) -> tuple[Image.Image, Transform]:
        scale = (size[0] * size[1] / 10 / (picture.width * picture.height)) ** 0.5
        small = picture.resize((round(picture.width * scale), round(picture.height * scale)))
        ground, corner = Image.new("L", size, tone), (size[0] // 3, size[1] // 7)
        ground.paste(small, corner)
        return ground, Transform.scaling(scale).then(Transform.shift(*corner))

    return change


def toned(black: int, white: int) -> Change:
    return lambda picture: (picture.point(lambda tone: black + (white - black) * tone / 255), Transform.scaling(1))


CHANGES = {
    **{f"Turned by {degrees}°": turned(degrees) for degrees in (90, 180)},
    **{f"Skewed by {degrees}°": turned(degrees) for degrees in (5, 25)},
    "At 100 dpi": coarse,
    "A tenth of a 12-megapixel photo": on_ground((4032, 3024), 90),
    "A tenth of a 4K screenshot": on_ground((3840, 2160), 230),
    "Ink at 15%": toned(217, 255),
    "Very dark": toned(0, 30),
    "Dark mode": toned(230, 25),
}


@dataclass(frozen=True)
class ReadPage:
    labels: DatasetPage
    result: Page
    true_boxes: Floats
    found_boxes: Floats
    compared: Comparison


def test_pages(folder: Path) -> list[DatasetPage]:
    return [page for page in read_scored_pages(folder) if page.split in (None, "test")]


def test_files(folder: Path) -> list[Path]:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as manifest:
        return [folder / row["file"] for row in csv.DictReader(manifest) if row["split"] == "test"]


def tally(page: DatasetPage, detector: Detector, change: Change | None = None) -> ReadPage:
    source: Path | np.ndarray = page.path
    true_boxes = page.boxes
    if change:
        with Image.open(page.path) as picture:
            changed, transform = change(ImageOps.exif_transpose(picture).convert("L"))
        source, true_boxes = np.asarray(changed), transform.boxes(page.boxes)
    result = detector.detect(source).pages[0]
    found = as_boxes([box.bbox for box in result.checkboxes])
    states = [CHECKED if box.checked else UNCHECKED for box in result.checkboxes]
    return ReadPage(
        page, result, true_boxes, found, compare_boxes(true_boxes, page.states, found, states, page.complete)
    )


def crop_errors(page: DatasetPage, detector: Detector) -> ErrorCounts:
    """Of a few boxes of a page, each cut out with a quarter of its size round it."""
    image, counts = page.load(), ErrorCounts()
    known = image.boxes[image.states != IGNORED]
    for box in known[:: len(known) // CROPS_A_PAGE + 1]:
        crop = image.within(*np.rint(box + np.outer([-0.25, 0.25], box[2:] - box[:2]).ravel()).clip(0).astype(int))
        found = detector.detect(crop.pixels).checkboxes
        states = [CHECKED if one.checked else UNCHECKED for one in found]
        counts += compare_boxes(crop.boxes, crop.states, [one.bbox for one in found], states).counts
    return counts
