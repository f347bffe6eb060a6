"""Train each backend from its own start, score it on real pages, and print one Markdown table.

    python -m benchmarks.backends WORK --real FOLDER... [--dataset DIR] [--longer N] [--arch A...]

Everything is kept under WORK. Run it again to go on after a stop, or to add a backend.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import omrkit
from benchmarks.tables import print_table
from omrkit.datasets.coco import Dataset, DatasetPage, read_dataset, read_scored_pages
from omrkit.evaluation.errors import ErrorCounts
from omrkit.training.backends.yolo_nas.standard import SIZES
from omrkit.training.checkpoint import read_checkpoint
from omrkit.training.machine import choose_device
from omrkit.training.validation import LiveModel, count_errors

# To train on. The first three start as good as the bundled model, and need few.
CROPS = {"yolo-nas-s": 1600, "yolo-nas-m": 400, "yolo-nas-l": 400, "retinanet": 12_000, "detr": 44_000}
GENERATED_SHARE = 0.7  # of the training crops


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--real", nargs="+", type=Path, required=True, help="COCO folders: split test is scored")
    parser.add_argument("--dataset", type=Path, help="to train on (default: split tune of the same folders)")
    parser.add_argument("--arch", nargs="+", choices=CROPS, default=CROPS)
    parser.add_argument("--longer", type=float, default=1, metavar="N", help="train on N times as many crops")
    args = parser.parse_args()
    sources = [read_scored_pages(folder) for folder in args.real]
    tune = tuple(page for pages in sources for page in pages if page.split == "tune" and page.complete)
    dataset = read_dataset(args.dataset) if args.dataset else Dataset(tune, ())
    tests = [[page for page in pages if page.split == "test"] for pages in sources]
    rows = []
    for arch in args.arch:
        crops = round(CROPS[arch] * args.longer)
        if not (scores := args.work / f"{arch}-{crops}" / "scores.json").exists():
            train(arch, dataset, scores.parent, crops)
            scores.write_text(json.dumps(score(scores.parent, tests)), encoding="utf-8")
        rows.append([f"`{arch}`", f"{crops:,}", *json.loads(scores.read_bytes())])
    print_table(("Backend", "Training crops", "Errors per 100", "Clean pages"), rows)


def train(arch: str, dataset: Dataset, run: Path, crops: int) -> None:
    """With no validation, so that the time all goes to learning and no scored page has a say in the weights."""
    omrkit.train(
        dataset,
        run,
        arch=arch,
        epochs=1,
        epoch_size=crops,
        freeze_proposals=False if arch in SIZES else None,
        resume=True,
        validations=0,
        generated_share=GENERATED_SHARE,
    )


def score(run: Path, sources: Sequence[Sequence[DatasetPage]]) -> list[str]:
    """In torch, so that a GPU can serve. An exported file gives the same boxes."""
    checkpoint = read_checkpoint(run)
    network = checkpoint.model().eval().to(choose_device(None, 1))
    network.backend.fuse()
    model = LiveModel(network, checkpoint.contract(network.backend))
    counts = [[count_errors(model, page) for page in pages] for pages in sources]
    totals = [sum(pages, ErrorCounts()) for pages in counts]
    clean = [not page.errors for pages in counts for page in pages]
    return [f"{mean(total.errors_per_100 for total in totals if total.boxes):.1f}", f"{sum(clean)} of {len(clean)}"]


if __name__ == "__main__":
    main()
