"""Gather what the bundled model may train on: only pages and forms whose split is `tune`.

python recipe/gather.py OUT --labelled DIR... --no-boxes DIR --forms DIR --documents PDF... --web NODE_MODULES

The pages of about one layout in seven are held aside, in val.json, to choose and calibrate on.
"""

import argparse
import csv
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
from PIL import Image
from web_forms import screenshots

from omrkit import Detector
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.geometry import as_boxes
from omrkit.inference.prepare import page_scale
from omrkit.reading import open_source

LONG_SIDE = 1900  # px: a little over the working scale
HELD_ASIDE = 7  # one in this many
PAGES_READ = 40  # of a document, evenly spaced
PAGES_TAKEN = 7  # of those
SCREENSHOTS = 10  # their icons outnumber those of real forms, and more of them cost marks
MIN_LIKENESS = 0.02  # the probability from which a look-alike is worth learning


def tune_files(folder: Path) -> list[Path]:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as manifest:
        return [folder / row["file"] for row in csv.DictReader(manifest) if row["split"] == "tune"]


def is_held_aside(image: dict) -> bool:
    """By layout. A page whose layout has no name could be like any other, so it is trained on."""
    return "form" in image and zlib.crc32(image["form"].encode()) % HELD_ASIDE == 0


def state(note: dict, names: dict[int, str]) -> int:
    if note.get("iscrowd"):
        return UNCHECKED if note.get("kind") == "cancelled" else IGNORED
    return CHECKED if names[note["category_id"]] == "checked" else UNCHECKED


def misleading_pages(document: Path, detector: Detector) -> list[int]:
    """Pages on which the bundled model sees a box, though the document has none."""
    with open_source(document) as source:
        numbers = source.select(None)
    sampled = numbers[:: -(-len(numbers) // PAGES_READ)]
    return [page.number for page in detector.detect(document, pages=sampled).pages if page.checkboxes][-PAGES_TAKEN:]


def add(writer: CocoWriter, path: Path, boxes: list, states: list[int], number: int = 1) -> None:
    with open_source(path) as source, source.page(number) as page:
        scale = page_scale(page, LONG_SIDE)
        raster = page.render(min(scale, 1) if page.unit == "px" else scale)
    corners = as_boxes(boxes)
    corners[:, 2:] += corners[:, :2]
    picture = Image.fromarray(raster.pixels)
    writer.add(f"{path.stem}.jpg", picture, raster.to_page.inverse().boxes(corners), np.array(states, int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--labelled", type=Path, nargs="+", required=True, help="COCO folders whose images have a split"
    )
    parser.add_argument("--no-boxes", type=Path, required=True, help="pages with no checkbox, and their manifest.csv")
    parser.add_argument("--forms", type=Path, required=True, help="blank fillable PDFs, and their manifest.csv")
    parser.add_argument("--documents", type=Path, nargs="*", default=[], help="illustrated PDFs with no checkbox")
    parser.add_argument("--web", type=Path, required=True, help="the packages that web_forms.py names")
    args = parser.parse_args()
    with CocoWriter(args.out / "pages", "train.json") as train, CocoWriter(args.out / "pages", "val.json") as val:
        for folder in args.labelled:
            coco = json.loads((folder / "annotations.json").read_bytes())
            names = {category["id"]: category["name"] for category in coco["categories"]}
            for image in (image for image in coco["images"] if image["split"] == "tune"):
                notes = [note for note in coco["annotations"] if note["image_id"] == image["id"]]
                labels = [note["bbox"] for note in notes], [state(note, names) for note in notes]
                add(val if is_held_aside(image) else train, folder / "images" / image["file_name"], *labels)
        for path in tune_files(args.no_boxes):
            add(train, path, [], [])
        detector = Detector(threshold=MIN_LIKENESS)
        for path in args.documents:
            for number in misleading_pages(path, detector):
                add(train, path, [], [], number)
        for number, shot in enumerate(screenshots(args.web.resolve(), SCREENSHOTS)):
            train.add(f"web-{number}.png", Image.fromarray(shot.pixels), shot.boxes, shot.states)
    (args.out / "forms").mkdir()
    for path in tune_files(args.forms):
        shutil.copyfile(path, args.out / "forms" / path.name)


if __name__ == "__main__":
    main()
