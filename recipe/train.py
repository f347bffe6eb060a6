"""Train the bundled model from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/train.py DATA WORK --start CHECKPOINT [--longer N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

import omrkit
from omrkit.datasets.coco import Dataset, read_dataset
from omrkit.datasets.synth import capture
from omrkit.datasets.synth.pages import generated_page
from omrkit.training.calibration import calibrate
from omrkit.training.checkpoint import Checkpoint, read_checkpoint
from omrkit.training.exporter import FIRST_SEED, at_working_scale
from omrkit.training.model import Refiner

ALL = "all stages"
PROPOSALS = "the proposals"
SECOND_STAGE = "the second stage"
FINE_TUNING = "the second stage, as fine-tuning trains it"
# What learns, crops, their size, batch size, peak rate and generated share. Each round starts from the last one's
# weights, mines its hard places anew, and has its own warm-up and cosine decay.
ROUNDS = (
    (ALL, 4_000, 320, 4, 1.5e-3, 0.7),
    (ALL, 8_000, 288, 6, 1e-3, 0.65),
    (SECOND_STAGE, 11_000, 416, 14, 3e-3, 0.68),
    (SECOND_STAGE, 58_000, 416, 16, 2.2e-3, 0.58),
    (PROPOSALS, 18_000, 256, 10, 8e-4, 0.55),
    (SECOND_STAGE, 23_000, 416, 20, 1.1e-3, 0.55),
    (SECOND_STAGE, 18_000, 416, 28, 8e-4, 0.65),
    (PROPOSALS, 40_000, 256, 20, 1.5e-3, 0.65),
    (PROPOSALS, 20_000, 256, 24, 7e-4, 0.7),
    (SECOND_STAGE, 54_000, 416, 20, 2e-3, 0.66),
    (SECOND_STAGE, 12_000, 416, 32, 1.1e-3, 0.62),
    (SECOND_STAGE, 30_000, 448, 28, 8e-4, 0.6),
    (SECOND_STAGE, 90_000, 448, 24, 1.4e-3, 0.62),
    (SECOND_STAGE, 110_000, 448, 24, 1.2e-3, 0.66),
    (FINE_TUNING, 14_000, 1024, 8, 1.5e-4, 0.7),  # only a large crop shows a long column, or a far neighbour
    (FINE_TUNING, 8_000, 896, 10, 1.5e-4, 0.75),
    (FINE_TUNING, 2_400, 896, 8, 1.2e-4, 0.7),
    (PROPOSALS, 380_000, 256, 32, 3e-3, 0.75),
    (SECOND_STAGE, 56_000, 512, 24, 8e-4, 0.68),
    (FINE_TUNING, 14_000, 960, 10, 1.5e-4, 0.72),
    (FINE_TUNING, 12_000, 768, 10, 1.5e-4, 0.72),
    (SECOND_STAGE, 46_000, 512, 24, 6e-4, 0.5),
    (SECOND_STAGE, 40_000, 448, 24, 6e-4, 0.45),
    (SECOND_STAGE, 21_000, 448, 24, 3.5e-4, 0.6),
    (FINE_TUNING, 6_500, 512, 20, 1e-4, 0.65),
)
FIRST_CASCADE_ROUND = 14
FIRST_MANUALS_ROUND = 22
# After each of these rounds, the second stage is averaged with that of an earlier one, whose proposals are kept too.
# Those of round 18 do worse on real pages, but their candidates teach the second stage something new.
AVERAGED_WITH = {20: 17, 22: 21, 24: 23, 25: 23}
REPEATS = {"pages": 10, "manuals": 1, "screenshots": 2}  # each dataset is drawn from this many times as often
# The manuals also teach it to refuse the small boxes of heavy photocopies, so one round shows more of those.
PHOTOCOPY_ROUND = 24
PHOTOCOPY_REPEATS = REPEATS | {"pages": 20}
PHOTOCOPY_KINDS = capture.KINDS | {"archive": 32}
GENERATED_PAGES = 40  # to calibrate on too: the real ones hold too few boxes that are weakly proposed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets each round's files, and the two for omrkit/weights")
    parser.add_argument("--start", type=Path, required=True, help="a checkpoint of version 0.1.0, for both networks")
    parser.add_argument("--longer", type=float, default=1, metavar="N", help="train on N times as much")
    args = parser.parse_args()
    datasets = {name: read_dataset(args.data / name) for name in REPEATS}
    kinds = capture.KINDS
    torch.manual_seed(0)
    released = read_checkpoint(args.start)
    model = replace(released, judge=None, refiner=Refiner(cascade=False).state_dict())
    for number, (learning, crops, crop_size, batch_size, rate, generated_share) in enumerate(ROUNDS, 1):
        if number == FIRST_CASCADE_ROUND:
            model = with_cascade(model, released)
        repeats = REPEATS if number >= FIRST_MANUALS_ROUND else {"pages": 1}
        repeats, capture.KINDS = (PHOTOCOPY_REPEATS, PHOTOCOPY_KINDS) if number == PHOTOCOPY_ROUND else (repeats, kinds)
        pages = tuple(page for name, count in repeats.items() for page in datasets[name].train * count)
        start = args.work / f"start-{number}.pt"
        (replace(model, refiner=None) if learning == PROPOSALS else model).save(start)
        run = omrkit.train(
            replace(datasets["pages"], train=pages),
            args.work / f"round-{number}",
            init=start,
            retrain=learning != FINE_TUNING,
            freeze_proposals=learning in (SECOND_STAGE, FINE_TUNING),
            epochs=1,
            epoch_size=round(crops * args.longer),
            crop_size=crop_size,
            batch_size=batch_size,
            learning_rate=rate,
            generated_share=generated_share,
            forms=args.data / "forms",
            validations=0,
            seed=number,
            resume=True,
        )
        trained = read_checkpoint(run)
        model = replace(trained, refiner=trained.refiner or model.refiner)
        if number in AVERAGED_WITH:
            model = averaged(read_checkpoint(args.work / f"round-{AVERAGED_WITH[number]}"), model)
    finish(model, datasets["pages"], args.work)


def with_cascade(trained: Checkpoint, released: Checkpoint) -> Checkpoint:
    """Its large classifier starts from the released one."""
    stage = Refiner()
    stage.load_state_dict(trained.refiner, strict=False)
    stage.cascade.classifier.load_state_dict(released.judge)
    return trained.with_second_stage(stage)


def averaged(kept: Checkpoint, latest: Checkpoint) -> Checkpoint:
    """`kept`, with the mean of the two second stages (a model soup: Wortsman et al., 2022)."""
    means = {name: ((own + latest.refiner[name]) / 2).to(own.dtype) for name, own in kept.refiner.items()}
    return replace(kept, refiner=means)


def finish(trained: Checkpoint, dataset: Dataset, work: Path) -> None:
    """Calibrate on the pages that were held aside, and write the two files."""
    model = trained.model().eval()
    contract = trained.contract(model.backend)
    pages = [
        *(page.load() for page in dataset.val),
        *map(generated_page, range(FIRST_SEED, FIRST_SEED + GENERATED_PAGES)),
    ]
    calibrate(model, contract, (at_working_scale(page, contract) for page in pages), len(dataset.val))
    replace(trained.with_second_stage(model.second_stage), trained_on=()).save(checkpoint := work / "yolo-nas-n.pt")
    omrkit.export(checkpoint, checkpoint.with_suffix(".onnx"), int8=True)


if __name__ == "__main__":
    main()
