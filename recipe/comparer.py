"""Train the pair classifier of --like from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/comparer.py DATA WORK
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from copies import compared_boxes
from shards import write_shards
from teach import teach
from torch import Tensor, nn

from omrkit.datasets.generated import capture
from omrkit.datasets.generated.blank_forms import BlankForms
from omrkit.datasets.generated.dice import Dice
from omrkit.geometry import Pixels
from omrkit.template.pair_crops import VIEW
from omrkit.training.backends.yolo_nas.blocks import Bottleneck, Conv
from omrkit.training.graph import trace_judge
from omrkit.training.judge.network import standardised

SHAPE = (2, VIEW, VIEW)
SHARDS = 12  # files of generated pairs
PAIRS = 1_120_000  # drawn from them in training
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
        return self.layers(standardised(pairs.float()).contiguous(memory_format=torch.channels_last)).flatten(1).float()


def varied(pair: Pixels, dice: Dice) -> Pixels:
    """Both are seen in the reference's frame, which is mostly upright."""
    pair = np.stack([capture.toned(view, dice) if dice.chance(0.3) else view for view in pair])
    pair = np.rot90(pair, dice.pick({0: 76, 1: 8, 2: 8, 3: 8}), axes=(1, 2))
    return pair[..., ::-1] if dice.chance(0.15) else pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets the pairs, and comparer.onnx for omrkit/weights")
    args = parser.parse_args()
    write_shards(args.work / "pairs", SHARDS, SHAPE, partial(compared_boxes, BlankForms(args.data / "forms")))
    torch.manual_seed(0)
    comparer = PairClassifier()
    teach(comparer, varied, args.work / "pairs", args.work / "comparer.pt", PAIRS, RATE)
    (args.work / "comparer.onnx").write_bytes(trace_judge(comparer, SHAPE).SerializeToString())


if __name__ == "__main__":
    main()
