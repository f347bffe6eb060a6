"""Distribution-focal heads: at each anchor, a score a class and a distribution over each side's distance."""

import math
from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from omrkit.training.backends.yolo_nas.blocks import Conv

PRIOR = 0.01  # every score at the start, so that the many empty anchors don't swamp the first steps


@dataclass(frozen=True)
class Bins:
    """The distances that a head chooses between: `count` whole numbers of strides, from `first`."""

    first: int
    count: int

    def expectation(self, logits: Tensor) -> Tensor:
        """Logits [..., 4 * count] to distances [..., 4] in strides: left, top, right, bottom."""
        # A softmax over so few bins is slow in torch and onnxruntime alike: one product gives all its sums.
        index = torch.arange(4 * self.count, device=logits.device)[:, None]
        of_side = (index // self.count == torch.arange(4, device=logits.device)).to(logits.dtype)
        summing = torch.cat([of_side * (index % self.count + self.first), of_side], dim=1)
        sides = logits.reshape(*logits.shape[:-1], 4, self.count)
        sums = (sides - sides.detach().amax(-1, keepdim=True)).exp().reshape(logits.shape) @ summing
        return sums[..., :4] / sums[..., 4:]

    def boxes(self, logits: Tensor, anchors: Tensor) -> Tensor:
        """Boxes [..., 4] in pixels, from logits [..., 4 * count] at anchors [..., 3]."""
        reach = self.expectation(logits) * anchors[..., 2:]
        return torch.cat([anchors[..., :2] - reach[..., :2], anchors[..., :2] + reach[..., 2:]], dim=-1)


@dataclass
class YoloOutputs:
    """The heads' outputs, level after level."""

    classes: Tensor  # logits [B, 2, A]
    sides: Tensor  # logits [B, 4 * bins, A]
    anchors: Tensor  # [A, 3]: x, y and stride, in pixels


def gather_levels(levels: list[tuple[Tensor, Tensor]], strides: tuple[int, ...]) -> YoloOutputs:
    """Flatten each level's class and side maps, and place an anchor at the centre of each cell."""
    anchors = []
    for (classes, _), stride in zip(levels, strides, strict=True):
        rows, columns = (torch.arange(side, device=classes.device).float() + 0.5 for side in classes.shape[2:])
        y, x = torch.meshgrid(rows, columns, indexing="ij")
        anchors.append(torch.stack([x, y, torch.ones_like(x)], dim=-1).reshape(-1, 3) * stride)
    return YoloOutputs(
        classes=_joined([classes.flatten(2) for classes, _ in levels], dim=2),
        sides=_joined([sides.flatten(2) for _, sides in levels], dim=2),
        anchors=_joined(anchors, dim=0),
    )


def _joined(parts: list[Tensor], dim: int) -> Tensor:
    return torch.cat(parts, dim) if len(parts) > 1 else parts[0]  # joining one part would still copy it


def class_predictor(channels: int) -> nn.Conv2d:
    conv = nn.Conv2d(channels, 2, 1)
    assert conv.bias is not None
    nn.init.constant_(conv.bias, math.log(PRIOR / (1 - PRIOR)))
    return conv


def side_predictor(channels: int, bins: Bins) -> nn.Conv2d:
    """Starts with a guess of about one stride to each side, which is a checkbox's size."""
    conv = nn.Conv2d(channels, 4 * bins.count, 1)
    assert conv.bias is not None
    with torch.no_grad():
        conv.bias.copy_(-(torch.arange(bins.count) + bins.first - 1).abs().clamp(max=5).repeat(4))
    return conv


def _wrapped(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(OrderedDict(seq=Conv(inputs, outputs, kernel)))


class Head(nn.Module):
    """One level of sizes s, m and l."""

    def __init__(self, inputs: int, hidden: int, bins: Bins) -> None:
        super().__init__()
        self.stem = _wrapped(inputs, hidden, 1)
        self.cls_convs = nn.Sequential(_wrapped(hidden, hidden, 3))
        self.reg_convs = nn.Sequential(_wrapped(hidden, hidden, 3))
        self.cls_pred = class_predictor(hidden)
        self.reg_pred = side_predictor(hidden, bins)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(x)
        return self.cls_pred(self.cls_convs(x)), self.reg_pred(self.reg_convs(x))
