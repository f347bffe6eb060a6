"""Fine-tune the bundled model on ten copies of a form that it reads badly, and print its errors before and after.

    python -m benchmarks.fine_tuning WORK [--minutes M] [--real FOLDER ...]

The form is drawn here, with boxes of two shapes that the generator never prints: triangles and open trays. Each copy
is marked by another hand and damaged in another way. Training and export use their defaults, as a user's would.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageDraw

import omrkit
from benchmarks.tables import print_table
from omrkit.datasets.coco import DatasetPage, read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.generated.dataset import synth
from omrkit.datasets.generated.pages import generated_page
from omrkit.datasets.generated.sheet import Sheet, Spot
from omrkit.evaluation.scoring import score_pages

TRAINING_COPIES, SCORED_COPIES = 10, 20
OTHER_PAGES, OTHER_SEED = 50, 1000
SIDE = 36  # px at 200 dpi: a box of 13 pt
TRIANGLE, TRAY = [(0, 1), (0.5, 0), (1, 1), (0, 1)], [(0, 0.1), (0.15, 1), (0.85, 1), (1, 0.1)]
PARTS = ("Brakes", "Tyres", "Lights", "Mirrors", "Wipers", "Horn", "Seat belts", "Steering", "Exhaust", "Coolant")
SECTIONS = (("Before the shift", TRIANGLE, ("Good", "Worn", "Faulty")), ("After the shift", TRAY, ("Same", "Worse")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument(
        "--real", nargs="+", type=Path, default=[], metavar="FOLDER", help="COCO folders: `split` test is scored"
    )
    args = parser.parse_args()

    labelled = _write_copies(args.work / "labelled", range(TRAINING_COPIES))
    unseen = _write_copies(args.work / "unseen", range(TRAINING_COPIES, TRAINING_COPIES + SCORED_COPIES))
    others = synth(args.work / "others", pages=OTHER_PAGES, seed=OTHER_SEED)
    real = ([page for page in read_scored_pages(folder) if page.split == "test"] for folder in args.real)
    groups = {
        "Other copies of the form": [read_scored_pages(unseen)],
        "Other forms, generated": [read_scored_pages(others / "train.json") + read_scored_pages(others)],
        "Other forms, real (mean over sources)": [pages for pages in real if pages],
    }

    clock, cpu = time.monotonic(), time.process_time()
    run = omrkit.train(labelled, args.work / "run", minutes=args.minutes)
    clock, cpu = time.monotonic() - clock, time.process_time() - cpu
    detectors = omrkit.Detector(), omrkit.Detector(omrkit.export(run, args.work / "tuned.onnx"))

    rows = (
        [name, sum(map(len, sources)), *(_errors(sources, detector) for detector in detectors)]
        for name, sources in groups.items()
        if sources
    )
    print_table(["Scored on", "Pages", "Errors per 100 boxes, before", "After"], rows)
    print(f"\nTraining took {clock / 60:.1f} min by the clock, and {cpu / 60:.1f} min of CPU in its main process.")


def _blank_form() -> Sheet:
    picture = Image.new("L", (1700, 2200), 255)
    draw, spots = ImageDraw.Draw(picture), []
    draw.text((150, 110), "Vehicle inspection", fill=0, font_size=60)
    for section, (heading, outline, answers) in enumerate(SECTIONS):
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


def _write_copies(folder: Path, numbers: range) -> Path:
    with CocoWriter(folder) as writer:
        for number in numbers:
            copy = generated_page(f"inspection {number}", _blank_form())
            writer.add(f"copy-{number}.jpg", Image.fromarray(copy.pixels), copy.boxes, copy.states)
    return folder


def _errors(sources: list[list[DatasetPage]], detector: omrkit.Detector) -> float:
    return mean(score_pages(pages, detector, with_ap=False).errors_per_100 for pages in sources)


if __name__ == "__main__":
    main()
