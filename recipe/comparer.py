"""Train the pair classifier of --like from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/comparer.py DATA WORK
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from copies import compared_boxes
from pair_training import train_pairs
from shards import write_shards
from torch import Tensor, nn

from omrkit.datasets.synth import capture
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.rng import Rng
from omrkit.geometry import Pixels
from omrkit.inference.contract import PORTRAITS, VERDICTS
from omrkit.template.pair_crops import VIEW
from omrkit.training.backends.yolo_nas.blocks import Bottleneck, Conv
from omrkit.training.classifier import standardise
from omrkit.training.graph import trace_network

SHAPE = (2, VIEW, VIEW)
SHARDS = 12  # files of generated pairs
PAIRS = 1_120_000  # drawn from them in training
MIN_SPREAD = 8  # tones
RATE = 6e-3  # the peak learning rate


class PairClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        block = partial(Conv, kernel=3)
        self.layers = nn.Sequential(
            *(Conv(2, 32, 5, 2), Conv(32, 48, 3, 2), Conv(48, 48, 3)),
            *(Conv(48, 64, 3, 2), Bottleneck(64, block, weighted_shortcut=False), Conv(64, 96, 3, 2)),
            *(nn.Conv2d(96, 96, VIEW // 16, bias=False), nn.BatchNorm2d(96), nn.ReLU(), nn.Conv2d(96, 3, 1)),
        )

    def forward(self, pairs: Tensor) -> Tensor:
        """From [N, 2, VIEW, VIEW] to logits [N, 3]: checked, unchecked, nothing."""
        return (
            self.layers(standardise(pairs.float(), MIN_SPREAD)[0].contiguous(memory_format=torch.channels_last))
            .flatten(1)
            .float()
        )


def varied(pair: Pixels, rng: Rng) -> Pixels:
    """Both are seen in the reference's frame, which is mostly upright."""
    pair = np.stack([capture.toned(view, rng) if rng.chance(0.3) else view for view in pair])
    pair = np.rot90(pair, rng.pick({0: 76, 1: 8, 2: 8, 3: 8}), axes=(1, 2))
    return pair[..., ::-1] if rng.chance(0.15) else pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets the pairs, and comparer.onnx for omrkit/weights")
    args = parser.parse_args()
    write_shards(args.work / "pairs", SHARDS, SHAPE, partial(compared_boxes, BlankForms(args.data / "forms")))
    torch.manual_seed(0)
    comparer = PairClassifier()
    train_pairs(comparer, varied, args.work / "pairs", args.work / "comparer.pt", PAIRS, RATE)
    (args.work / "comparer.onnx").write_bytes(
        trace_network(comparer, SHAPE, {PORTRAITS: {0: "batch"}, VERDICTS: {0: "batch"}}).SerializeToString()
    )


if __name__ == "__main__":
    main()
