"""YOLO-NAS's blocks, assignment and loss, against values known beforehand."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec, Targets
from omrkit.training.backends.yolo_nas.assignment import assign
from omrkit.training.backends.yolo_nas.blocks import QARepVGG
from omrkit.training.backends.yolo_nas.heads import Bins, gather_levels
from omrkit.training.backends.yolo_nas.loss import ppyoloe_loss

BINS = Bins(first=-1, count=10)


def targets(boxes, states):
    states = torch.tensor(states, dtype=torch.int64)
    return Targets(torch.tensor(boxes).reshape(-1, 4).float(), states, torch.zeros_like(states))


def grid(score=-2.0):
    """YoloOutputs on 8 x 8 cells, each for a box that reaches one stride to every side."""
    sides = torch.zeros(1, 4, BINS.count, 8, 8)
    sides[:, :, 2] = 30
    return gather_levels([(torch.full((1, 2, 8, 8), score), sides.flatten(1, 2))], (8,))


@pytest.mark.parametrize(("inputs", "outputs", "stride"), [(16, 16, 1), (16, 32, 2), (4, 32, 2)])
def test_a_fused_block_gives_the_same_outputs(inputs, outputs, stride):
    torch.manual_seed(0)
    block, x = QARepVGG(inputs, outputs, stride), torch.randn(2, inputs, 9, 12)
    block(5 * x + 3)  # moves the statistics
    before = block.eval()(x)
    block.fuse()
    assert torch.allclose(block(x), before, atol=1e-5)


def test_the_stems_gradient_is_safe_in_channels_last():
    """As a strided 1x1 convolution, this shape ended the process."""
    block = QARepVGG(4, 32, stride=2).to(memory_format=torch.channels_last)
    for batch in (16, 32):
        block(torch.rand(batch, 4, 128, 128).contiguous(memory_format=torch.channels_last)).sum().backward()
    assert block.branch_1x1.weight.grad.isfinite().all()


def test_distances_decode_to_a_box_round_the_anchor():
    raw = grid()
    assert BINS.boxes(raw.sides.transpose(1, 2), raw.anchors)[0, 10].tolist() == pytest.approx([12, 4, 28, 20])


@given(st.floats(0, 40), st.floats(0, 40), st.floats(3, 24))
def test_every_box_gets_an_anchor_however_small(x, y, side):
    raw = grid()
    boxes = BINS.boxes(raw.sides.transpose(1, 2), raw.anchors)
    chosen = assign(raw.classes, boxes, raw.anchors[:, :2], targets([x, y, x + side, y + side], [CHECKED]))
    assert chosen.quality.max() >= 0.5
    reach = (raw.anchors[chosen.anchors[chosen.quality > 0], :2] - torch.tensor([x, y]) - side / 2).abs()
    assert reach.max() <= max(6, side / 2) + 1e-3


def test_a_batch_with_no_box_still_teaches_the_classes():
    losses = ppyoloe_loss(grid(), targets([], []), BINS)
    assert losses["class"] > 0
    assert losses["overlap"] == losses["sides"] == 0


def test_an_ignored_box_is_neither_an_object_nor_background():
    raw = grid()
    raw.classes.requires_grad_()
    ppyoloe_loss(raw, targets([16, 16, 32, 32], [IGNORED]), BINS)["class"].backward()
    untouched = (raw.classes.grad.view(2, 8, 8) == 0).nonzero().tolist()
    assert untouched == [[kind, row, column] for kind in (0, 1) for row in (2, 3) for column in (2, 3)]


def test_a_box_raises_its_own_class_and_lowers_the_other():
    raw = grid()
    raw.classes.requires_grad_()
    ppyoloe_loss(raw, targets([12, 4, 28, 20], [UNCHECKED]), BINS)["class"].backward()
    assert raw.classes.grad[0, UNCHECKED, 10] < 0 < raw.classes.grad[0, CHECKED, 10]


def test_size_n_takes_grey_pixels_of_any_size():
    backend = build_backend(NetworkSpec("yolo-nas-n")).eval()
    boxes, scores = backend.decode(backend(torch.full((2, 1, 32, 96), 255, dtype=torch.uint8)))
    assert (boxes.shape, scores.shape) == ((2, 48, 4), (2, 48, 2))
