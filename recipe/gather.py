"""Gather what the bundled model may train on: only pages and forms whose split is `tune`.

python recipe/gather.py OUT --labelled DIR... --no-boxes DIR --forms DIR --manuals DIR --web NODE_MODULES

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

from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.geometry import as_boxes
from omrkit.inference.prepare import page_scale
from omrkit.reading import open_source

LONG_SIDE = 1900  # px: a little over the working scale
HELD_ASIDE = 7  # one in this many
SCREENSHOTS = 10  # their icons outnumber those of real forms, and more of them cost marks
# Pages and screenshots of software manuals on which a model saw boxes, rightly or not. It proposed the outlines
# (x, y, width, height), and they are model-labelled. The split is by package.
MANUALS = Path(__file__).with_name("manuals.jsonl")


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


def add(writer: CocoWriter, path: Path, boxes: list, states: list[int], number: int = 1) -> None:
    with open_source(path) as source, source.page(number) as page:
        scale = page_scale(page, LONG_SIDE)
        raster = page.render(min(scale, 1) if page.unit == "px" else scale)
    corners = as_boxes(boxes)
    corners[:, 2:] += corners[:, :2]
    picture = Image.fromarray(raster.pixels)
    writer.add(f"{path.stem}.jpg", picture, raster.to_page.inverse().boxes(corners), np.array(states, int))


def add_manuals(out: Path, share: Path) -> None:
    """Two more datasets, so that a round can weigh them against the forms."""
    rows = list(map(json.loads, MANUALS.read_bytes().splitlines()))
    for name, are_pages in (("manuals", True), ("screenshots", False)):
        for split in ("train", "val"):
            with CocoWriter(out / name, f"{split}.json") as writer:
                for row in (row for row in rows if row["split"] == split and ("page" in row) == are_pages):
                    add(writer, share / row["file"], row.get("boxes", []), row.get("states", []), row.get("page", 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--labelled", type=Path, nargs="+", required=True, help="COCO folders whose images have a split"
    )
    parser.add_argument("--no-boxes", type=Path, required=True, help="pages with no checkbox, and their manifest.csv")
    parser.add_argument("--forms", type=Path, required=True, help="blank fillable PDFs, and their manifest.csv")
    parser.add_argument("--manuals", type=Path, required=True, help="usr/share of the model card's Debian packages")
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
        for number, shot in enumerate(screenshots(args.web.resolve(), SCREENSHOTS)):
            train.add(f"web-{number}.png", Image.fromarray(shot.pixels), shot.boxes, shot.states)
    add_manuals(args.out, args.manuals)
    (args.out / "forms").mkdir()
    for path in tune_files(args.forms):
        shutil.copyfile(path, args.out / "forms" / path.name)


if __name__ == "__main__":
    main()
