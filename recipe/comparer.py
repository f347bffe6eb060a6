"""Train the pair classifier of --like from what gather.py wrote. Run it again after a stop, and it goes on.

python recipe/comparer.py DATA WORK --start omrkit/weights/comparer.onnx

It learns from generated copies, and from the boxes of the labelled pages. Run again with more shards and steps, it
trains on from where it ended.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from copies import compared_boxes, real_boxes
from pair_training import train_pairs
from shards import read_shards, write_shards
from torch import Tensor, nn

from omrkit.datasets.coco import read_dataset
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.template.pair_crops import VIEW
from omrkit.training.backends.yolo_nas.blocks import Bottleneck, Conv, settle_norms
from omrkit.training.classifier import standardise
from omrkit.training.graph import trace_network
from omrkit.training.int8 import quantised
from omrkit.training.machine import choose_device, choose_precision

SHARDS = 28
REAL_SHARDS = 1
STEPS = 14_000
SAMPLE = 1000  # pairs, on which the norms and the ranges of int8 are measured
RATE = 2e-3  # the peak learning rate
NEW_BLOCK_GAIN = 0.03  # of a residual block that the starting classifier lacks, so that it changes little at first
MIN_SPREAD = 8  # tones
EMBEDDING = 96
STYLE = 32  # features by which a box is compared with the others of its page
CLASSES = 3  # checked, unchecked, nothing
PRIOR_BOXES = 0.3  # added to a class's count, so that a class with no box has a mean style of zero


class PairClassifier(nn.Module):
    """A CNN on each pair, and a context stage: a filled box is a mark among filled ones, but cancelled among ticks."""

    def __init__(self, in_bfloat16: bool = False) -> None:
        """`in_bfloat16` holds for the convolutions, while they are trained."""
        super().__init__()
        self.in_bfloat16 = in_bfloat16
        residual = partial(Bottleneck, block=partial(Conv, kernel=3), weighted_shortcut=False)
        self.layers = nn.Sequential(
            *(Conv(2, 32, 5, 2), Conv(32, 48, 3, 2), Conv(48, 48, 3)),
            *(Conv(48, 64, 3, 2), residual(64), residual(64), Conv(64, 96, 3, 2), residual(96)),
            *(nn.Conv2d(96, EMBEDDING, VIEW // 16, bias=False), nn.BatchNorm2d(EMBEDDING), nn.ReLU()),
        )
        self.alone = nn.Conv2d(EMBEDDING, CLASSES, 1)
        self.style = nn.Sequential(nn.Linear(EMBEDDING, STYLE), nn.Tanh())
        self.context = nn.Sequential(
            *(nn.Linear(EMBEDDING + 4 * STYLE, 96), nn.ReLU(), nn.Linear(96, 48), nn.ReLU(), nn.Linear(48, CLASSES))
        )

    def forward(self, pairs: Tensor) -> Tensor:
        """From the pairs of one page [N, 2, VIEW, VIEW] to logits [N, CLASSES]."""
        return self.logits(pairs, torch.ones_like(pairs[:, :1, 0, 0], dtype=torch.float32))[1]

    def logits(self, pairs: Tensor, on_page: Tensor) -> tuple[Tensor, Tensor]:
        """Of each pair alone, and in context. `on_page` [N, pages] is 1 at the page that a pair is from."""
        tones = standardise(pairs.float(), MIN_SPREAD)[0].contiguous(memory_format=torch.channels_last)
        with torch.autocast(pairs.device.type, torch.bfloat16, enabled=self.training and self.in_bfloat16):
            features = self.layers(tones).float()
        alone, embeddings = self.alone(features).flatten(1), features.flatten(1)
        style, chances = self.style(embeddings), alone.detach().softmax(1)

        def others(values: Tensor) -> Tensor:
            return on_page @ (on_page.T @ values) - values

        checked, unchecked = (
            others(chance * style) / (others(chance) + PRIOR_BOXES) for chance in (chances[:, :1], chances[:, 1:2])
        )
        context = torch.cat([embeddings, checked, checked * style, unchecked, unchecked * style], dim=1)
        return alone, alone + self.context(context)


def start_from(network: PairClassifier, exported: Path, pairs: Tensor) -> None:
    """Take the convolutions of an exported classifier, into which its batch norms were folded.

    A block that it lacks starts near nothing. Each other norm is set to give back what it takes from `pairs`, plus
    the folded bias.
    """
    graph = onnx.load(exported).graph
    arrays = {array.name: torch.tensor(onnx.numpy_helper.to_array(array)) for array in graph.initializer}
    for node in (node for node in graph.node if node.op_type == "DequantizeLinear" and node.input[0] in arrays):
        steps, scales = (arrays[name] for name in node.input[:2])  # symmetric, by output channel
        arrays[node.output[0]] = steps * scales.reshape(-1, *[1] * (steps.ndim - 1))
    *folded, head = ([arrays[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv")
    network.alone.load_state_dict(dict(zip(("weight", "bias"), head, strict=True)))
    convolutions, norms = (
        [module for module in network.layers.modules() if isinstance(module, kind)]
        for kind in (nn.Conv2d, nn.BatchNorm2d)
    )
    biases = {}
    for convolution, norm in zip(convolutions, norms, strict=True):
        if folded[0][0].shape == convolution.weight.shape:
            convolution.weight.data, biases[norm] = folded.pop(0)
        else:
            nn.init.constant_(norm.weight, NEW_BLOCK_GAIN)
    settle_norms(network, pairs, biases)
    network.train().layers[0].requires_grad_(False).eval()  # it would be a quarter of the work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="gets the pairs, and comparer.onnx for omrkit/weights")
    parser.add_argument("--start", type=Path, help="an exported pair classifier, in place of random convolutions")
    parser.add_argument("--shards", type=int, default=SHARDS, help="of a thousand generated copies each")
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    write_shards(args.work / "pairs", args.shards, partial(compared_boxes, BlankForms(args.data / "forms")))
    marked = [page for page in read_dataset(args.data / "pages").train if len(page.boxes)]
    write_shards(args.work / "real pairs", REAL_SHARDS, partial(real_boxes, marked))
    torch.manual_seed(0)
    network = PairClassifier(choose_precision(choose_device(None, 1)) == "bfloat16")
    copies = read_shards(args.work / "pairs") + read_shards(args.work / "real pairs")
    sample = np.stack([rows["pair"][0] for rows in copies[:: len(copies) // SAMPLE]])
    if args.start:
        start_from(network, args.start, torch.from_numpy(sample))
    train_pairs(network, copies, args.work / "comparer.pt", args.steps, RATE)
    exported = trace_network(network, (2, VIEW, VIEW), {"pairs": {0: "boxes"}, "logits": {0: "boxes"}})
    (args.work / "comparer.onnx").write_bytes(quantised(exported, np.array_split(sample, 8)).SerializeToString())


if __name__ == "__main__":
    main()
