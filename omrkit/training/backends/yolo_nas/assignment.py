"""Task-aligned assignment: each true box goes to the anchors that already score and place it best.

All of a batch's boxes are handled at once, as [G, A] tables, and nothing here waits for the device.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from omrkit.datasets.labelled import IGNORED
from omrkit.training.backends.protocol import Targets

ANCHORS_A_BOX = 5
OVERLAP_POWER = 2  # how much more the fit counts than the score; at the usual 6, a pixel of a small box decides
MIN_REACH = 6.0  # px from a box's centre; anchors are 8 px apart, so even the smallest box has one
MIN_QUALITY = 0.9  # the target of a box's best anchor, however badly it fits: small boxes must be sure too


@dataclass
class Assignment:
    anchors: Tensor  # int64 [G, k]: the anchors chosen for each box
    quality: Tensor  # [G, k]: the score that each should give; 0 where the choice is void
    ignored: Tensor  # bool [B, A]: anchors on a box that counts neither way


def area(boxes: Tensor) -> Tensor:
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def shared_and_union(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Areas for boxes [..., 4] that broadcast against each other."""
    shared = area(torch.cat([torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])], dim=-1))
    return shared, (area(a) + area(b) - shared).clamp(min=1e-6)


@torch.no_grad()
def assign(classes: Tensor, boxes: Tensor, points: Tensor, targets: Targets) -> Assignment:
    """From class logits [B, 2, A], predicted boxes [B, A, 4] and anchor points [A, 2]."""
    batch, _, count = classes.shape
    truth, images = targets.boxes[:, None], targets.images
    offsets = (points - (truth[..., :2] + truth[..., 2:]) / 2).abs()  # [G, A, 2]
    near = (offsets <= ((truth[..., 2:] - truth[..., :2]) / 2).clamp(min=MIN_REACH)).all(-1)
    doubtful = (targets.states == IGNORED)[:, None]
    ignored = classes.new_zeros(batch, count).index_add_(0, images, (near & doubtful).float()) > 0

    # Checkboxes don't overlap, so an anchor within reach of two belongs to the nearer.
    distance = torch.where(near & ~doubtful, offsets.sum(-1), torch.inf)
    rows = images[:, None].expand_as(distance)
    nearest = classes.new_full((batch, count), torch.inf).scatter_reduce_(0, rows, distance, "amin")
    candidate = distance.isfinite() & (distance == nearest[images])

    shared, union = shared_and_union(boxes[images], truth)
    overlap = shared / union
    # In logarithms, as an untrained network's overlaps vanish under the power.
    alignment = functional.logsigmoid(classes[images, targets.states.clamp(min=0)])
    alignment = alignment + OVERLAP_POWER * overlap.clamp(min=1e-3).log()
    alignment, anchors = torch.where(candidate, alignment, -1e9).topk(min(ANCHORS_A_BOX, count))
    valid = candidate.gather(1, anchors)
    best_overlap = (overlap.gather(1, anchors) * valid).amax(1, keepdim=True)
    peak = MIN_QUALITY + (1 - MIN_QUALITY) * best_overlap
    return Assignment(anchors, (alignment - alignment[:, :1]).exp() * peak * valid, ignored)
