"""Gather what the bundled model may train on: only pages and forms whose split is `tune`.

python recipe/gather.py OUT --labelled DIR... --no-boxes DIR --forms DIR
"""

import argparse
import csv
import shutil
from pathlib import Path

from PIL import Image

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.inference.prepare import page_scale
from omrkit.reading import open_source

LONG_SIDE = 2200  # px: a box-free page is kept at about 200 dpi


def tune_files(folder: Path) -> list[Path]:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as manifest:
        return [folder / row["file"] for row in csv.DictReader(manifest) if row["split"] == "tune"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--labelled", type=Path, nargs="+", required=True, help="COCO folders whose images have a split"
    )
    parser.add_argument("--no-boxes", type=Path, required=True, help="pages with no checkbox, and their manifest.csv")
    parser.add_argument("--forms", type=Path, required=True, help="blank fillable PDFs, and their manifest.csv")
    args = parser.parse_args()
    with CocoWriter(args.out / "pages", "train.json") as train:
        for page in (page for folder in args.labelled for page in read_scored_pages(folder) if page.split == "tune"):
            image = page.load()
            train.add(page.path.name, Image.fromarray(image.pixels), image.boxes, image.states)
        for path in tune_files(args.no_boxes):
            with open_source(path) as source:
                first = source.page(1)
                train.add(
                    f"{path.stem}.png", Image.fromarray(first.render(page_scale(first, LONG_SIDE)).pixels), [], []
                )
    (args.out / "forms").mkdir()
    for path in tune_files(args.forms):
        shutil.copyfile(path, args.out / "forms" / path.name)


if __name__ == "__main__":
    main()
