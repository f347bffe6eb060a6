"""Train the bundled model from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/train.py DATA WORK [--longer N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import omrkit
from omrkit.datasets.coco import Dataset, read_scored_pages
from omrkit.training.checkpoint import read_checkpoint

# Each round starts from the last one's weights, with a new warm-up and cosine decay.
ROUNDS = (
    {"crops": 120_000, "crop_size": 160, "batch_size": 16, "learning_rate": 4e-3, "generated_share": 0.88},
    {"crops": 330_000, "crop_size": 192, "batch_size": 16, "learning_rate": 3e-3, "generated_share": 0.8},
    {"crops": 360_000, "crop_size": 192, "batch_size": 16, "learning_rate": 2.5e-3, "generated_share": 0.85},
    {"crops": 670_000, "crop_size": 192, "batch_size": 20, "learning_rate": 2e-3, "generated_share": 0.87},
)
EARLIER_SHARE = 0.3  # of the last round but one in the final weights: the two err on different pages
CALIBRATION_PAGES = 40  # generated: every real page has been trained on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets a folder a round, and the two files for omrkit/weights")
    parser.add_argument("--longer", type=float, default=1, metavar="N", help="train on N times as many crops")
    args = parser.parse_args()
    dataset = Dataset(train=tuple(read_scored_pages(args.data / "pages")), val=())
    start = {"scratch": True}
    for number, plan in enumerate(ROUNDS, 1):
        settings = {**plan, **start, "forms": args.data / "forms", "seed": number, "validations": 0}
        crops = round(settings.pop("crops") * args.longer)
        run = omrkit.train(dataset, args.work / f"round-{number}", epochs=1, epoch_size=crops, resume=True, **settings)
        start = {"init": run.checkpoint}
    earlier, last = (read_checkpoint(args.work / f"round-{number}", None) for number in (len(ROUNDS) - 1, len(ROUNDS)))
    blend = {
        name: tensor.lerp(earlier.weights[name], EARLIER_SHARE) if tensor.is_floating_point() else tensor
        for name, tensor in last.weights.items()
    }
    checkpoint = args.work / "yolo-nas-n.pt"
    replace(last, weights=blend).save(checkpoint)
    omrkit.export(checkpoint, args.work / "yolo-nas-n.onnx", int8=True, calibration_pages=CALIBRATION_PAGES)


if __name__ == "__main__":
    main()
