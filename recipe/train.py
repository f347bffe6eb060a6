"""Train the bundled model from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/train.py DATA WORK [--longer N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from mine import mine
from teach_judge import teach_judge

import omrkit
from omrkit.datasets.coco import Dataset, read_scored_pages
from omrkit.training.checkpoint import Checkpoint, read_checkpoint

# The first network. Each round starts from the last one's weights, with a new warm-up and cosine decay.
ROUNDS = (
    {"crops": 120_000, "crop_size": 160, "batch_size": 16, "learning_rate": 4e-3, "generated_share": 0.88},
    {"crops": 330_000, "crop_size": 192, "batch_size": 16, "learning_rate": 3e-3, "generated_share": 0.8},
    {"crops": 360_000, "crop_size": 192, "batch_size": 16, "learning_rate": 2.5e-3, "generated_share": 0.85},
    {"crops": 670_000, "crop_size": 192, "batch_size": 20, "learning_rate": 2e-3, "generated_share": 0.87},
    {"crops": 240_000, "crop_size": 192, "batch_size": 20, "learning_rate": 1e-3, "generated_share": 0.88},
)
SHARDS = 51  # of mined portraits
JUDGE_ROUNDS = ((480_000, 1.5e-3), (1_408_000, 1.2e-3), (544_000, 4e-4))  # portraits, and the peak rate
CALIBRATION_PAGES = 40  # generated: every real page has been trained on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets each round's files, and the two for omrkit/weights")
    parser.add_argument("--longer", type=float, default=1, metavar="N", help="train on N times as much")
    args = parser.parse_args()
    first = first_network(args.data, args.work, args.longer)
    first.save(args.work / "first.pt")
    finder = omrkit.export(args.work / "first.pt", args.work / "first.onnx", int8=True)
    mine(args.data, finder, args.work / "mined", round(SHARDS * args.longer))
    judge = None
    for number, (portraits, rate) in enumerate(JUDGE_ROUNDS, 1):
        state = args.work / f"judge-{number}.pt"
        judge = teach_judge(args.work / "mined", state, round(portraits * args.longer), rate, judge)
    checkpoint = args.work / "yolo-nas-n.pt"
    replace(first, judge=judge).save(checkpoint)
    omrkit.export(checkpoint, checkpoint.with_suffix(".onnx"), int8=True, calibration_pages=CALIBRATION_PAGES)


def first_network(data: Path, work: Path, longer: float) -> Checkpoint:
    dataset = Dataset(train=tuple(read_scored_pages(data / "pages")), val=())
    start = {"scratch": True}
    for number, plan in enumerate(ROUNDS, 1):
        settings = {**plan, **start, "forms": data / "forms", "seed": number, "validations": 0}
        crops = round(settings.pop("crops") * longer)
        run = omrkit.train(dataset, work / f"round-{number}", epochs=1, epoch_size=crops, resume=True, **settings)
        start = {"init": run.checkpoint}
    return read_checkpoint(run)


if __name__ == "__main__":
    main()
