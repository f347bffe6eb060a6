"""Fine-tune the bundled model on one page of each form that it reads badly, and score the form's other pages.

    python -m benchmarks.fine_tuning WORK [--minutes M] [--real FOLDER ...] [--start CHECKPOINT]

Some forms are drawn here, with boxes of shapes that the generator never prints. The others are the real `test`
layouts (by each image's `form`) with two or more pages on which the model makes the most errors.
A model from `--start` must have trained on none of the pages, so `tune` layouts count too.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageDraw

import omrkit
from benchmarks.tables import print_table
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.synth.pages import generated_page
from omrkit.datasets.synth.sheet import Sheet, Spot
from omrkit.evaluation.errors import ErrorCounts
from omrkit.evaluation.scoring import score_pages

COPIES = 11
REAL_FORMS = 3
HEADINGS = ("Form", "Boxes on its other pages", "Errors, before", "After", "Other forms, before", "After", "Seconds")
SIDE = 36  # px at 200 dpi: a box of 13 pt
TRIANGLE, TRAY = [(0, 1), (0.5, 0), (1, 1), (0, 1)], [(0, 0.1), (0.15, 1), (0.85, 1), (1, 0.1)]
PARTS = ("Brakes", "Tyres", "Lights", "Mirrors", "Wipers", "Horn", "Seat belts", "Steering", "Exhaust", "Coolant")
HOUSE = [(0.15, 1), (0.15, 0.5), (0, 0.5), (0.5, 0), (1, 0.5), (0.85, 0.5), (0.85, 1), (0.15, 1)]
FLAG = [(0, 1), (0, 0), (1, 0), (0.7, 0.35), (1, 0.7), (0, 0.7)]
BOW_TIE = [(0, 0), (1, 1), (1, 0), (0, 1), (0, 0)]
SHIELD = [(0, 0), (0.5, 0.2), (1, 0), (0.9, 0.65), (0.5, 1), (0.1, 0.65), (0, 0)]
SECTIONS = (("Before the shift", ("Good", "Worn", "Faulty")), ("After the shift", ("Same", "Worse")))
DRAWN = {  # an outline for each section
    "triangles and trays": (TRIANGLE, TRAY),
    "houses and flags": (HOUSE, FLAG),
    "bow ties and shields": (BOW_TIE, SHIELD),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, default=0.5)
    parser.add_argument("--real", nargs="+", type=Path, default=[], metavar="FOLDER", help="COCO folders")
    parser.add_argument("--start", type=Path, metavar="CHECKPOINT", help="in place of the bundled model")
    args = parser.parse_args()
    print_table(HEADINGS, _rows(args.work, args.minutes, args.real, args.start))


def _rows(work: Path, minutes: float, folders: list[Path], start: Path | None) -> Iterator[list[object]]:
    unseen = [[page for page in read_scored_pages(folder) if start or page.split == "test"] for folder in folders]
    sources = [[page for page in pages if page.split == "test"] for pages in unseen]
    drawn = {name: read_scored_pages(_write_copies(work / name / "copies", shapes)) for name, shapes in DRAWN.items()}
    real = {name: pages for name, pages in _layouts(folders, unseen).items() if len(pages) > 1}
    detector = omrkit.Detector(omrkit.export(start, work / "start.onnx") if start else None)
    before = _counts([*dict.fromkeys(chain(*drawn.values(), *sources, *real.values()))], detector)
    worst = sorted(real, key=lambda name: -min(before[page].errors for page in real[name]))[:REAL_FORMS]
    for name, (labelled, *rest) in (drawn | {name: real[name] for name in worst}).items():
        model, seconds = _fine_tune(labelled, work / name, minutes, start)
        others = [[page for page in pages if page is not labelled and page not in rest] for pages in sources]
        after = _counts([*rest, *(page for pages in others for page in pages)], omrkit.Detector(model))
        own = [sum((counts[page] for page in rest), ErrorCounts()) for counts in (before, after)]
        elsewhere = [_mean_rate(others, counts) for counts in (before, after)]
        yield [name, own[0].boxes, own[0].errors, own[1].errors, *elsewhere, round(seconds)]


def _layouts(folders: list[Path], sources: list[list[DatasetPage]]) -> dict[str, list[DatasetPage]]:
    layouts = defaultdict(list)
    for folder, pages in zip(folders, sources, strict=True):
        images = json.loads((folder / "annotations.json").read_bytes())["images"]
        forms = {image["file_name"]: image.get("form", folder.name) for image in images}
        for page in pages:
            layouts[forms[page.path.name]].append(page)
    return layouts


def _fine_tune(page: DatasetPage, folder: Path, minutes: float, start: Path | None) -> tuple[Path, float]:
    """The model, and the seconds that the two commands took."""
    with CocoWriter(folder / "dataset") as writer:
        image = page.load()
        writer.add("page.png", Image.fromarray(image.pixels), image.boxes, image.states)
    options = [f"--minutes={minutes}", *([f"--init={start.resolve()}"] if start else [])]
    began = time.monotonic()
    for command in (["train", "dataset", "-o", "run", *options], ["export", "run", "-o", "model.onnx"]):
        subprocess.run([sys.executable, "-m", "omrkit", *command], cwd=folder, check=True)
    return folder / "model.onnx", time.monotonic() - began


def _counts(pages: list[DatasetPage], detector: omrkit.Detector) -> dict[DatasetPage, ErrorCounts]:
    return {page.truth: page.comparison.counts for page in score_pages(pages, detector).pages}


def _mean_rate(sources: list[list[DatasetPage]], counts: dict[DatasetPage, ErrorCounts]) -> float:
    totals = [sum((counts[page] for page in pages), ErrorCounts()) for pages in sources]
    return mean(total.errors_per_100 for total in totals) if totals else np.nan


def _blank_form(outlines: tuple[list, list]) -> Sheet:
    picture = Image.new("L", (1700, 2200), 255)
    draw, spots = ImageDraw.Draw(picture), []
    draw.text((150, 110), "Vehicle inspection", fill=0, font_size=60)
    for section, ((heading, answers), outline) in enumerate(zip(SECTIONS, outlines, strict=True)):
        draw.text((150, 260 + 900 * section), heading, fill=0, font_size=42)
        for row, part in enumerate(PARTS):
            top = 350 + 900 * section + 76 * row
            draw.text((150, top), part, fill=0, font_size=30)
            for column, answer in enumerate(answers):
                left = 560 + 320 * column
                corners = np.array(outline) * SIDE + [left, top]
                draw.line(corners.ravel().tolist(), fill=0, width=3, joint="curve")
                draw.text((left + SIDE + 22, top), answer, fill=0, font_size=30)
                spots.append(Spot((*(corners.min(0) - 1).tolist(), *(corners.max(0) + 2).tolist())))
    return Sheet(np.array(picture), spots)


def _write_copies(folder: Path, outlines: tuple[list, list]) -> Path:
    with CocoWriter(folder) as writer:
        for number in range(COPIES):
            copy = generated_page(f"inspection {number}", _blank_form(outlines))
            writer.add(f"copy-{number}.jpg", Image.fromarray(copy.pixels), copy.boxes, copy.states)
    return folder


if __name__ == "__main__":
    main()
