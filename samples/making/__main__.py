"""Writes every sample file, and the right results for them in expected.json."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.geometry import Transform, as_boxes, carried
from omrkit.reading import open_source
from samples.making.capture import as_jpeg, photographed, scanned, scans_as_pdf
from samples.making.form import Truth, print_form

SCAN_DPI, DATASET_DPI = 200, 130
PHOTO_SIZE = (1800, 2400)  # px
QUALITY = 60  # low, for files that stay in the repository for ever
COPIES = {"train.json": (11, 12, 13), "val.json": (14,)}  # the seed of each filled copy in the dataset


def main(folder: Path) -> None:
    chance = np.random.default_rng(0)
    expected = {
        "scan.pdf": write_scan(folder / "scan.pdf", chance),
        "photo.jpg": write_photo(folder / "photo.jpg", chance),
    }
    for name, filling in (("filled.pdf", "fields"), ("blank.pdf", "blank")):
        pdf, expected[name] = print_form(filling, seed=3)
        (folder / name).write_bytes(pdf)
    write_dataset(folder / "dataset", chance)
    files = (
        f'"{name}": [\n' + ",\n".join(json.dumps(asdict(box)) for box in boxes) + "\n]"
        for name, boxes in expected.items()
    )
    (folder / "expected.json").write_text("{\n" + ",\n".join(files) + "\n}\n", encoding="utf-8")


def moved(boxes: list[Truth], page: int, transform: Transform) -> list[Truth]:
    return [
        replace(box, bbox=tuple(carried(as_boxes(box.bbox), transform)[0].round(2).tolist()))
        for box in boxes
        if box.page == page
    ]


def write_scan(path: Path, chance: np.random.Generator) -> list[Truth]:
    pdf, boxes = print_form("pen", seed=1)
    jpegs, truths = [], []
    with open_source(pdf) as form:
        for page in form.pages():
            scan, to_scan = scanned(page, SCAN_DPI, chance)
            jpegs.append(as_jpeg(scan, QUALITY))
            truths += moved(boxes, page.number, to_scan.then(Transform.scaling(72 / SCAN_DPI)))
    path.write_bytes(scans_as_pdf(jpegs, SCAN_DPI))
    return truths


def write_photo(path: Path, chance: np.random.Generator) -> list[Truth]:
    """The first page, stored on its side with an EXIF orientation, as phones do."""
    pdf, boxes = print_form("pen", seed=2)
    with open_source(pdf) as form, form.page(1) as page:
        photo, to_photo = photographed(page, PHOTO_SIZE, chance)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(path, quality=QUALITY, exif=exif)
    return moved(boxes, 1, to_photo)


def write_dataset(folder: Path, chance: np.random.Generator) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, seeds in COPIES.items():
        with CocoWriter(folder, name) as writer:
            for seed in seeds:
                pdf, boxes = print_form("pen", seed)
                with open_source(pdf) as form:
                    for page in form.pages():
                        scan, to_scan = scanned(page, DATASET_DPI, chance)
                        truths = moved(boxes, page.number, to_scan)
                        states = [CHECKED if box.checked else UNCHECKED for box in truths]
                        path = writer.add(f"copy-{seed}-{page.number}.jpg", scan, [box.bbox for box in truths], states)
                        path.write_bytes(as_jpeg(scan.convert("L"), QUALITY))


if __name__ == "__main__":
    main(Path(__file__).parents[1])
